import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ctc.datasets import BORDERS
from ctc.results.truth import write_sequence
from evaluation.challenge.oracle import oracle_scores
from tests.cases import load

ROOT = Path(__file__).parents[2]


@pytest.fixture
def clone(tmp_path):
    top = tmp_path / "my clone"
    shutil.copytree(ROOT / "SW", top / "SW")
    for script in ROOT.glob("*.sh"):
        shutil.copy(script, top)
    (top / "ctc").symlink_to(ROOT / "ctc")
    for name in ("models", "weights"):
        (top / name).symlink_to(ROOT / name)
    return top


def call(script, python=sys.executable):
    environment = os.environ | {"PYTHON": python}
    return subprocess.run([script], cwd="/", env=environment, capture_output=True, text=True)


def test_each_script_says_where_its_data_goes(clone):
    names = [f"SW/{name}-0{n}" for name in BORDERS for n in (1, 2)]
    assert len(names) == 30
    for name in [*names, "BF-C2DL-HSC-01", "Fluo-N2DL-HeLa-01"]:
        done = call(clone / f"{name}.sh")
        assert done.returncode == 1
        assert str(clone / Path(name).name[:-3] / name[-2:]) in done.stderr


def test_a_linked_sequence_gives_a_valid_result_within_the_field(clone, movie, tmp_path):
    write_sequence(movie, tmp_path / "data" / "01")
    (clone / "Fluo-N2DL-HeLa").mkdir()
    (clone / "Fluo-N2DL-HeLa" / "01").symlink_to(tmp_path / "data" / "01")
    assert "pip install" in call(clone / "Fluo-N2DL-HeLa-01.sh", python="false").stderr
    done = call(clone / "Fluo-N2DL-HeLa-01.sh")
    assert done.returncode == 0, done.stderr
    result = clone / "Fluo-N2DL-HeLa" / "01_RES"
    assert oracle_scores(result, tmp_path / "data" / "01_GT")["Valid"] == 1
    for mask in load(result):
        assert set(mask.ravel()) == set(mask[25:-25, 25:-25].ravel())
