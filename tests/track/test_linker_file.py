import hashlib
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import ctc
from ctc.track.costs import SHIPPED_LINKER, LearnedCosts, read_linker
from ctc.track.features import Features
from ctc.track.linker_file import feature_names
from ctc.track.pairs import Pairs
from ctc.train.linker import widened

VERSION_1 = Path(__file__).parents[1] / "released/model/linker.safetensors"


def shipped_features():
    with safe_open(SHIPPED_LINKER, "numpy") as file:
        return file.metadata()["features"]


def test_features_have_distinct_names_which_the_shipped_file_holds():
    lines = shipped_features().splitlines()
    assert lines[:2] == ["step: predicted_iou", "step: log_gap"]
    assert len(set(lines)) == sum(map(len, feature_names().values()))


def test_the_features_are_still_those_of_version_1():
    """A file of version 1 names none, so any change to them needs a migration for it."""
    names = {owner: [*own] for owner, own in feature_names(1).items()}
    assert hashlib.sha256(repr(names).encode()).hexdigest()[:16] == "26ee4ea4fcc384c2"


def test_version_1_is_widened_without_changing_its_scores():
    old, rng = read_linker(VERSION_1), np.random.default_rng(0)
    wide = LearnedCosts(widened(old), 2)
    names = feature_names()["step"]
    pairs = Pairs(None, None, Features(names, rng.normal(size=(9, len(names)))))
    assert wide.level1(pairs) == pytest.approx(old.level1(pairs))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("step: log_gap", "step: gap", "'step: gap' in place of 'step: log_gap'"),
        (
            "predicted_iou\nstep: log_gap",
            "log_gap\nstep: predicted_iou",
            "'step: log_gap' in place",
        ),
        ("\nconfidence: near_certainty", "", "'nothing' in place"),
    ],
)
def test_other_features_are_refused(tmp_path, old, new, message):
    metadata = {"features": shipped_features().replace(old, new)}
    save_file(load_file(SHIPPED_LINKER), tmp_path / "w", metadata)
    with pytest.raises(ctc.InputError, match=message):
        read_linker(tmp_path / "w")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("version", np.array([3]), "not version 1 or 2"),
        ("version", None, "not version 1 or 2"),
        ("version", np.array([2]), "other features"),
        ("link.1.bias", None, "link weights are incomplete"),
        ("step.mean", np.zeros(3), "step weights are incomplete"),
        ("division.2.bias", np.array([np.nan]), "division weights are incomplete"),
    ],
)
def test_damaged_files_are_refused(tmp_path, key, value, message):
    arrays = load_file(VERSION_1) | {key: value}
    save_file({key: array for key, array in arrays.items() if array is not None}, tmp_path / "w")
    with pytest.raises(ctc.InputError, match=message):
        read_linker(tmp_path / "w")


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(ctc.InputError, match="not a readable"):
        read_linker(tmp_path / "w")
