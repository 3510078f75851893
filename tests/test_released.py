"""What users stored with a release opens whole."""

import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import ctc
from ctc.recipe import read_recipe
from ctc.segment.segmenter import Segmenter
from ctc.shipped import WEIGHTS

RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def cells(tmp_path):
    return shutil.copytree(RELEASED / "cells", tmp_path / "cells")


def assert_has_columns_of(table, name, ignored=()):
    expected = pd.read_csv(RELEASED / name).drop(columns=[*ignored])
    pd.testing.assert_frame_equal(table[expected.columns], expected, check_dtype=False, atol=1e-3)


def test_a_result(cells, tmp_path):
    result = ctc.load(cells / "01_RES")
    assert_has_columns_of(result.table, "table.csv")
    assert ctc.validate(result.folder) == []
    assert ctc.write_report(result).stat().st_size > 10_000


@pytest.mark.parametrize("name", ["recipe.toml", "model/general.toml"])
def test_a_recipe(name):
    stored = tomllib.loads((RELEASED / name).read_text())
    recipe = read_recipe(RELEASED / name).model_dump(mode="json")
    assert recipe["network"] == "lean"
    for table in ("segment", "track", "train"):
        stored[table].pop("weights", None)
        assert stored[table].items() <= recipe[table].items()


@pytest.mark.parametrize("name", ["general", "Fluo-N2DL-HeLa"])
def test_a_copy_of_a_shipped_recipe(cells, tmp_path, name):
    copy = tmp_path / "mine.toml"
    copy.write_text(f"version = 1\nnetwork = 'lean'\nweights = '{WEIGHTS / name}.safetensors'")
    assert ctc.score(ctc.run(cells / "01", model=copy, overwrite=True).folder)["DET"] > 0.95


def test_a_lean_model_still_finds_the_scale():
    recipe = read_recipe(RELEASED / "model" / "general.toml")
    frames = ctc.simulate(1, (220, 220), 3, diameter=70).frames
    assert 22 < 70 * Segmenter(recipe, "cpu").fit_scale(frames) < 36


def test_a_model_gives_the_cells_and_links_that_it_gave(cells, tmp_path):
    result = ctc.run(cells / "01", tmp_path / "again", model=RELEASED / "model", device="cpu")
    assert_has_columns_of(result.table, "model_table.csv", ignored=["confidence"])
