import os
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import ctc
from ctc import InputError
from ctc.challenge import submission
from ctc.results import writing
from ctc.results.truth import write_sequence
from ctc.shipped import WEIGHTS
from tests.cases import load, save, shuffled

NAME = "Fluo-N2DL-HeLa"


@pytest.fixture
def dataset(movie, tmp_path):
    write_sequence(movie, tmp_path / "data" / NAME / "01")
    return tmp_path / "data" / NAME


@pytest.fixture
def model(tmp_path):
    shutil.copy(WEIGHTS / f"{NAME}.safetensors", tmp_path / "mine.safetensors")
    (tmp_path / "mine.toml").write_text(
        'network = "sizing"\nweights = "mine.safetensors"\nsegment.mask_threshold = 0.8'
    )
    return tmp_path / "mine.toml"


def test_the_unpacked_scripts_make_the_same_results(cli, dataset, model, movie, tmp_path):
    ctc.write_report(ctc.run(dataset / "01"))
    ctc.run(dataset / "01", dataset / "01_RES-allGT+allST", model=model, repair=False)
    masks = save(dataset / "01_ERR_SEG", shuffled(movie.masks))
    ctc.link(masks, dataset / "01_RES-GT", images=dataset / "01")
    assert cli("package", dataset.parent, "-o", tmp_path / "entry.zip")[0] == 0
    model.with_suffix(".safetensors").unlink()

    top = tmp_path / "far away"
    with zipfile.ZipFile(tmp_path / "entry.zip") as archive:
        archive.extractall(top)
        assert archive.getinfo(f"SW/{NAME}-01.sh").external_attr >> 16 & 0o111
    assert sorted(path.name for path in (top / NAME).iterdir()) == [
        "01_RES",
        "01_RES-GT",
        "01_RES-allGT+allST",
    ]
    assert len([*(top / NAME / "01_RES").iterdir()]) == len(movie.frames) + 1
    assert "onnxruntime==" in (top / "SW" / "requirements.txt").read_text()
    bundled = (top / NAME).rename(top / "bundled")
    (top / NAME).mkdir()
    for name in ("01", "01_ERR_SEG"):
        shutil.copytree(dataset / name, top / NAME / name)

    def call(suffix, python=sys.executable):
        script, environment = top / "SW" / f"{NAME}-01{suffix}.sh", os.environ | {"PYTHON": python}
        return subprocess.run(
            ["bash", script], cwd="/", env=environment, capture_output=True, text=True
        )

    assert "setup.sh" in call("", python="").stderr
    for suffix in ("", "-allGT+allST", "-GT"):
        assert (done := call(suffix)).returncode == 0, done.stderr
        again, first = (folder / f"01_RES{suffix}" for folder in (top / NAME, bundled))
        assert np.array_equal(load(again), load(first))
        assert (again / "res_track.txt").read_bytes() == (first / "res_track.txt").read_bytes()


def test_what_cannot_be_entered_is_refused(dataset, model, tmp_path):
    def refused(message, *folders, name="entry.zip"):
        with pytest.raises(InputError, match=message):
            ctc.package(*folders or [dataset], output=tmp_path / name)
        assert not (tmp_path / name).exists()

    result = ctc.run(dataset / "01", model=model).folder
    refused("must end in .zip", name="entry")
    refused("the same dataset", dataset, shutil.copytree(dataset, tmp_path / "test" / NAME))
    refused("may end in", shutil.copytree(result, tmp_path / NAME / "01_RES-best"))
    refused("was not made by", shutil.copytree(result, tmp_path / NAME / "02_RES"))
    (result / "mask011.tif").unlink()
    refused("no mask for frame 11")
    model.with_suffix(".safetensors").write_bytes(b"trained further")
    refused("has changed since")


def test_packing_on_windows_and_without_torch(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert submission._unix_member("SW/setup.sh").create_system == 3
    monkeypatch.undo()
    assert submission._pinned("not-installed") == "not-installed\n"


def test_32_bit_masks_are_written_but_not_entered(dataset, movie, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "MAX_16_BIT_LABEL", 2)
    masks = save(dataset / "01_ERR_SEG", movie.masks)
    assert ctc.link(masks, dataset / "01_RES").masks.dtype == np.uint32
    assert ctc.link(masks, dataset / "01_RES").reused
    assert "only 16-bit" in ctc.validate(dataset / "01_RES")[0]
    with pytest.raises(InputError, match="only 16-bit"):
        ctc.package(dataset, output=tmp_path / "entry.zip")
