"""Replacing a result, when the program stops at any step of it."""

import itertools
import os
import shutil
from pathlib import Path

import pytest

import ctc
from ctc.atomic import exchange
from ctc.results import swap
from ctc.results.names import result_files
from tests.cases import save_result, strip

OWN = {"notes.txt": b"mine", "plots/a.svg": b"also mine"}


def visible(folder):
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {n: path.read_bytes() for n, path in files.items() if path.is_file() and n[0] != "."}


@pytest.fixture
def old(tmp_path):
    folder = save_result(tmp_path / "disk" / "out", strip("1.", "1.", "1."), [(1, 0, 2, 0)])
    (folder / "plots").mkdir()
    for name, content in OWN.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def new(tmp_path):
    return save_result(tmp_path / "new", strip(".2", ".2"), [(2, 0, 1, 0)])


def replace(old, new):
    with swap.new_result(old) as folder:
        for path in result_files(new):
            shutil.copy(path, folder)


def before_each_step(patch, action):
    def preceded(step):
        return lambda *arguments, **options: (action(), step(*arguments, **options))[1]

    for name in ("rename", "replace", "unlink", "rmdir"):
        patch.setattr(Path, name, preceded(getattr(Path, name)))
    patch.setattr(swap, "exchange", preceded(swap.exchange))


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_kill_leaves_the_old_result_or_the_new(old, new, tmp_path, monkeypatch, can_exchange):
    """A copy of the disk before a step is what a kill there would leave."""
    if not can_exchange:
        monkeypatch.setattr(swap, "exchange", lambda *_: False)
    elif not (exchange(old, new) and exchange(old, new)):
        pytest.skip("this disk cannot exchange two folders")
    whole, inode, kills = [visible(old), visible(new) | OWN], old.stat().st_ino, []
    with monkeypatch.context() as patch:
        before_each_step(
            patch, lambda: kills.append(shutil.copytree(old.parent, tmp_path / str(len(kills))))
        )
        replace(old, new)
    assert (visible(old), old.stat().st_ino, len(kills) > 8) == (whole[1], inode, True)
    assert [*old.parent.rglob(".*")] == []
    for folder in (disk / old.name for disk in kills):
        assert visible(folder) in whole or not can_exchange
        assert ctc.validate(folder) == []
        assert visible(folder) in whole


@pytest.mark.parametrize("step", [0, 2, 5, 8])
def test_an_interrupted_swap_leaves_a_whole_result(old, new, monkeypatch, step):
    whole, count = [visible(old), visible(new) | OWN], itertools.count()

    def interrupt():
        if next(count) == step:
            raise KeyboardInterrupt

    before_each_step(monkeypatch, interrupt)
    with pytest.raises(KeyboardInterrupt):
        replace(old, new)
    assert visible(old) in whole


def test_a_file_saved_during_the_swap_is_kept(old, new, monkeypatch):
    move = swap._move_files
    monkeypatch.setattr(swap, "_move_files", lambda f: ((old / "late").touch(), move(f)))
    replace(old, new)
    assert visible(old) == visible(new) | OWN | {"late": b""}


@pytest.mark.parametrize("obstacle", ["no hard links", "many files"])
def test_without_a_stand_in(old, new, monkeypatch, obstacle):
    def refuse(*_):
        raise PermissionError

    if obstacle == "no hard links":
        monkeypatch.setattr(os, "link", refuse)
    else:
        monkeypatch.setattr(swap, "MAX_OTHER_FILES", 1)
    monkeypatch.setattr(swap, "exchange", lambda *_: pytest.fail("the folder was moved"))
    replace(old, new)
    assert visible(old) == visible(new) | OWN
