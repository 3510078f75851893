"""Against a server that the tests run themselves."""

import errno
import io
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import ctc
from ctc import InputError
from ctc.challenge import download

NAME = "Fluo-N2DL-HeLa"


def archive(*names, text="training"):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as packed:
        for name in names or [f"{NAME}/01/t000.tif", "__MACOSX/._junk"]:
            packed.writestr(name, text)
    return data.getvalue()


@pytest.fixture
def site(monkeypatch):
    site = SimpleNamespace(training=archive(), test=archive(text="test"), sent=None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.endswith(f"-datasets/{NAME}.zip"):
                return self.send_error(404)
            data = getattr(site, self.path[1:].partition("-")[0])
            self.send_response(200)
            self.send_header("Content-Length", len(data))
            self.end_headers()
            self.wfile.write(data[: site.sent])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "SITE", f"http://127.0.0.1:{server.server_port}")
        yield site
        server.shutdown()


def test_both_kinds_go_where_the_scripts_look(cli, site, tmp_path, monkeypatch):
    (tmp_path / "SW").mkdir()
    (tmp_path / "SW" / "run-sequence.sh").touch()
    monkeypatch.chdir(tmp_path / "SW")
    code, out, err = cli("download", NAME.lower())
    assert (code, out, "Conditions of use" in err) == (0, f"{tmp_path / NAME}\n", True)
    assert cli("download", NAME, "--test")[0] == 0
    assert (tmp_path / NAME / "01" / "t000.tif").read_text() == "training"
    assert (tmp_path / "test" / NAME / "01" / "t000.tif").read_text() == "test"
    assert sorted(path.name for path in tmp_path.iterdir()) == [NAME, "SW", "test"]
    assert "is already there" in cli("download", NAME)[2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sent": 100}, "ended after 100"),
        ({"training": b"<html>"}, "not a sound zip"),
        ({"training": archive().replace(b"training", b"trainin_")}, "not a sound zip"),
        ({"training": archive(f"{NAME}/01/t0.tif", f"{NAME}/../x")}, "outside"),
        ({"training": archive("/x")}, "outside"),
        ({"training": archive(f"{NAME}/readme")}, "holds no"),
    ],
)
def test_a_bad_download_leaves_nothing(site, tmp_path, change, message):
    vars(site).update(change)
    with pytest.raises(InputError, match=message):
        ctc.download(NAME, tmp_path / "data")
    assert [*tmp_path.iterdir()] == []


def test_refusals(site, tmp_path, monkeypatch):
    def refused(message, name=NAME):
        with pytest.raises(InputError, match=message):
            ctc.download(name, tmp_path)
        assert [*tmp_path.iterdir()] == []

    refused(f"not one of .*{NAME}", "HeLa")
    refused("404", "PhC-C2DL-PSC")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1))
    refused("more than the disk has free")
    monkeypatch.setattr(download, "MAX_BYTES", 10)
    refused("over the limit")


@pytest.mark.parametrize("made", [True, False])
def test_a_linked_folder_is_filled(site, tmp_path, made):
    (tmp_path / NAME).symlink_to(elsewhere := tmp_path / "large disk")
    if made:
        elsewhere.mkdir()
    assert ctc.download(NAME, tmp_path).is_symlink()
    assert sorted(path.name for path in elsewhere.rglob("*")) == ["01", "t000.tif"]


def test_a_full_disk_is_not_the_sites_fault(site, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(download, "_check_room", full)
    with pytest.raises(OSError, match=f"No space left on device: .*{NAME}'"):
        ctc.download(NAME, tmp_path)
