import errno
import os
import stat
from pathlib import Path

import pytest

from ctc import InputError, atomic
from ctc.atomic import claim_output, new_file, scratch_for, write_file


@pytest.mark.parametrize("parent_is_writable", [True, False])
def test_a_claim_holds_under_any_name_and_leaves_nothing(tmp_path, monkeypatch, parent_is_writable):
    monkeypatch.setattr(os, "access", lambda *_: parent_is_writable)
    (folder := tmp_path / "out").mkdir()
    (alias := tmp_path / "alias").symlink_to(folder)
    with claim_output(folder), pytest.raises(InputError, match="alias: another run is writing"):
        claim_output(alias).__enter__()
    with claim_output(alias), claim_output(tmp_path / "other"):
        assert any(folder.iterdir()) != parent_is_writable
    assert sorted(tmp_path.rglob("*")) == [alias, folder]


def test_two_writers_of_one_file(tmp_path):
    with new_file(tmp_path / "a.csv", overwrite=False) as path:
        path.write_text("first")
        with pytest.raises(InputError, match="another run"):
            new_file(tmp_path / "a.csv", overwrite=True).__enter__()
    assert (tmp_path / "a.csv").read_text() == "first"


@pytest.mark.parametrize("failing", ["write_bytes", "mkdir"])
def test_a_failed_write_names_the_users_path(tmp_path, monkeypatch, failing):
    def fail(path, *_):
        if failing == "mkdir":
            raise OSError(errno.EROFS, "Read-only file system", str(path))
        raise OSError(errno.ENOSPC, "No space left on device")

    write_file(path := tmp_path / "weights", b"old")
    monkeypatch.setattr(Path, failing, fail)
    with pytest.raises(OSError) as caught:
        write_file(path, b"new")
    assert caught.value.filename == str(path)
    assert ([*tmp_path.iterdir()], path.read_bytes()) == ([path], b"old")


def test_a_short_write_is_explained(tmp_path):
    with pytest.raises(OSError, match="is the disk full"), new_file(tmp_path / "a.tif", False):
        raise OSError("65536 requested and 320 written")


def test_an_error_about_another_file_keeps_its_name(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"), new_file(tmp_path / "a.csv", False):
        (tmp_path / "absent").read_text()


def test_scratch_folders_are_not_private(tmp_path):
    (plain := tmp_path / "plain").mkdir()
    with scratch_for(plain, tmp_path) as scratch:
        assert stat.S_IMODE(scratch.stat().st_mode) == stat.S_IMODE(plain.stat().st_mode)


def test_a_folder_is_replaced_where_the_disk_cannot_exchange(tmp_path, monkeypatch):
    monkeypatch.setattr(atomic, "exchange", lambda *_: False)
    for name in ("old", "new"):
        with new_file(tmp_path / "a.geff", overwrite=True, folder=True) as path:
            (path / name).mkdir(parents=True)
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["a.geff", "new"]
