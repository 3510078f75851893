import pytest

import ctc
from ctc.recipe import find_recipe, read_recipe, write_recipe
from ctc.train import loop


@pytest.fixture(autouse=True)
def few_range_patches(monkeypatch):
    monkeypatch.setattr(loop, "RANGE_PATCHES", 4)


@pytest.fixture
def train(sequence, tmp_path, monkeypatch):
    """Trains a recipe on small patches, two steps to the epoch."""
    monkeypatch.setattr(loop, "EPOCH", 4)

    def call(output="model", recipe="general", settings=None, data=sequence.parent, **options):
        base = read_recipe(find_recipe(recipe))
        small = base.train.model_copy(
            update={"patch": 64, "batch": 2, "linker_steps": 20, **(settings or {})}
        )
        write_recipe(base.model_copy(update={"train": small}), tmp_path / "small.toml")
        options = {"epochs": 1, "only": "network", "device": "cpu"} | options
        return ctc.train_model(data, tmp_path / output, model=tmp_path / "small.toml", **options)

    return call
