import errno
import logging
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile

import ctc
from ctc.cli import main
from ctc.frames.spool import Spool
from ctc.pipeline import many, stages
from tests.cases import discs, photo, save

MASKS = [discs((40, 40), [(20, 20)])] * 2


@pytest.mark.parametrize(
    "line",
    [
        "run a --channel 1 --channel 2",
        "link a -o b --output=c",
        "link a --spacing 1 1 1 --spacing 2 1 1",
        "run a --repair --no-repair",
        "train a -o b --sequences 01 --sequences 02",
        "evaluate a --gt b --gt c",
    ],
)
def test_a_second_value_is_refused(cli, line):
    code, _, err = cli(*line.split())
    assert (code, "given 2 times" in err) == (2, True)


def test_a_switch_may_be_repeated(cli, tmp_path):
    assert cli("link", save(tmp_path / "a", MASKS), "--overwrite", "--overwrite")[0] == 0


def test_loose_frames_are_not_taken_for_movies(cli, tmp_path):
    for well in ("A1", "A2"):
        save(tmp_path / well, map(photo, MASKS), "t{}.tif")
    for pattern in ("A1/*.tif", "*/*.tif"):
        code, _, err = cli("run", *sorted(tmp_path.glob(pattern)))
        assert (code, f"give their folder, {tmp_path / 'A1'}," in err) == (1, True)
    assert [*tmp_path.rglob("*_RES")] == []


def test_a_second_run_to_one_output_is_refused(cli, tmp_path, monkeypatch):
    first, second = (save(tmp_path / name, MASKS * n) for name, n in (("a", 1), ("b", 2)))
    track, answers = stages.track_cells, []

    def meanwhile(*arguments):
        monkeypatch.setattr(stages, "track_cells", track)
        answers.append(cli("link", second, "-o", tmp_path / "out", "--overwrite"))
        return track(*arguments)

    monkeypatch.setattr(stages, "track_cells", meanwhile)
    assert len(ctc.link(first, tmp_path / "out").masks) == 2
    assert (answers[0][0], "out: another run is writing" in answers[0][2]) == (1, True)


@pytest.mark.parametrize("command", ["run", "link"])
def test_a_bug_leaves_its_traceback(cli, tmp_path, monkeypatch, command):
    def faulty(*_, **__):
        return 1 / 0

    monkeypatch.setattr(many, "run", faulty)
    monkeypatch.setattr(stages, "track_cells", faulty)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    code, _, err = cli(command, masks := save(tmp_path / "a", MASKS))
    assert (code, "ZeroDivisionError" in err, "Traceback" in err) == (1, True, False)
    assert "in faulty" in Path(err.split()[-1]).read_text()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    assert "Traceback" in cli("run", masks)[2]


@pytest.mark.parametrize("full", ["result", "spool"])
def test_a_full_disk_is_named(cli, tmp_path, monkeypatch, full):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    masks = save(tmp_path / "a", MASKS)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(*(tifffile, "imwrite") if full == "result" else (Spool, "append"), fail)
    place = tmp_path / "a_RES" if full == "result" else tmp_path
    assert cli("link", masks)[2].endswith(f"error: {place}: No space left on device\n")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_folder_whose_name_is_not_utf_8(tmp_path, capfdbinary, monkeypatch):
    # Without pytest's own handlers, as xdist cannot send such a log back.
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    images = save(folder / "01", map(photo, MASKS), "t{}.tif")
    result = ctc.link(save(folder / "masks", MASKS), images=images).folder
    assert ctc.link(folder / "masks", images=images).reused
    assert ctc.load(result).images.path == images
    with pytest.raises(SystemExit, match="0"):
        main(["report", str(result)])
    assert capfdbinary.readouterr().out == os.fsencode(result / "ctc_report.html") + b"\n"
    xml = ctc.write_export(result, folder / f"{folder.name}.xml")
    assert (folder / ElementTree.parse(xml).find("Settings/ImageData").get("filename")).is_file()
    assert ctc.write_export(result, folder / "a.geff").is_dir()


def test_without_torch_only_training_stops(tmp_path):
    np.save(tmp_path / "frames.npy", [photo(mask) for mask in MASKS])
    script = f"""
import sys

class NoTorch:
    def find_spec(name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, NoTorch)
import numpy
import ctc
from ctc.cli import main

frames = numpy.load({str(tmp_path / "frames.npy")!r})
assert len(ctc.run(frames, resize=1, device="cpu").lineage) == 1
assert "ctc.evaluate" not in sys.modules
from ctc import *
main(["train", "cells", "-o", "model"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("error: training needs PyTorch"), done.stderr
