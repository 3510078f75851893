"""What a second run does with the folder of a first, and what is kept when one breaks down."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import ctc
from ctc import InputError
from ctc.recipe import find_recipe, read_recipe, with_weights, write_recipe
from ctc.track.costs import read_linker
from ctc.train import loop
from tests.cases import save
from tests.test_released import RELEASED


def losses(model):
    return torch.load(model / "checkpoint.pt")["losses"]


def network(model):
    return (model / "network.safetensors").read_bytes()


def test_a_resumed_run_equals_an_unbroken_one(train, tmp_path, monkeypatch):
    whole = train("whole", epochs=2)
    step = loop.Training._step

    def dies_half_way(self, network, batch, done):
        if done >= 0.5:
            raise KeyboardInterrupt
        return step(self, network, batch, done)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(loop.Training, "_step", dies_half_way)
        train(epochs=2)
    assert len(torch.load(tmp_path / "model" / "checkpoint.pt")["losses"]) == 2
    unfinished = load_file(tmp_path / "model" / "network.safetensors")
    resumed, expected = (load_file(f / "network.safetensors") for f in (train(epochs=2), whole))
    assert all(torch.equal(resumed[name], expected[name]) for name in expected)
    assert {name.partition(".")[0] for name in resumed.keys() - unfinished.keys()} == {"ranges"}

    torch.save({"version": 3, "plan": "{}"}, tmp_path / "model" / "checkpoint.pt")
    with pytest.raises(InputError, match="a later release"):
        train()
    (tmp_path / "model" / "checkpoint.pt").write_text("junk")
    with pytest.raises(InputError, match="not a readable checkpoint"):
        train()


def test_corrected_outlines_start_a_new_run_and_the_old_model_is_kept(train, sequence, movie):
    first = network(model := train())
    assert network(train()) == first and not (model / "earlier-1").exists()
    save(sequence.with_name("01_GT") / "SEG", np.roll(movie.masks, 1), "man_seg{:03}.tif")
    assert network(train()) != first
    assert read_recipe(find_recipe(model / "earlier-1")).weights.read_bytes() == first
    second = losses(model)
    assert losses(train(start="random")) != second
    assert losses(model / "earlier-2") == second
    assert not (model / ".examples").exists()


def test_a_model_can_go_on_in_its_own_folder(train, sequence, movie):
    first = network(model := train())
    save(sequence.with_name("01_GT") / "SEG", np.roll(movie.masks, 1), "man_seg{:03}.tif")
    for _ in range(2):
        ctc.train_model(sequence.parent, model, model=model, epochs=1, only="network")
    assert network(model / "earlier-1") == first != network(model)
    assert not (model / "earlier-2").exists()
    assert read_linker(read_recipe(find_recipe(model)).track.weights)


@pytest.mark.parametrize("epochs", [1, 2])
def test_the_releases_checkpoint_resumes_unless_finished(tmp_path, monkeypatch, epochs):
    monkeypatch.setattr(loop, "EPOCH", 4)
    model = shutil.copytree(RELEASED / "model", tmp_path / "model")
    before, start = losses(model), tmp_path / "start.toml"
    stored = read_recipe(RELEASED / "model" / "general.toml")
    write_recipe(with_weights(stored, stored.weights, None), start)
    ctc.train_model(RELEASED / "cells", model, model=start, epochs=epochs, only="network")
    kept = model if epochs == 2 else model / "earlier-1"
    assert (losses(kept)[:2], len(losses(model))) == (before, 2 * epochs)


@pytest.mark.parametrize("spoilt", ["loss", "weights"])
def test_a_breakdown_keeps_what_was_good(train, monkeypatch, spoilt):
    good, step = network(model := train()), loop.Training._step

    def breaks_down(self, *arguments):
        loss = step(self, *arguments)
        if spoilt == "weights":
            next(self.network.parameters()).data.fill_(1e6)  # beyond half precision
        return float("nan") if spoilt == "loss" else loss

    monkeypatch.setattr(loop.Training, "_step", breaks_down)
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0 if spoilt == "weights" else 60)
    with pytest.raises(InputError, match="broke down by step 3"):
        train(epochs=5)
    assert (network(model), len(losses(model))) == (good, 2)


def test_a_disk_that_fills_leaves_no_half_linker(train, tmp_path, monkeypatch):
    write = Path.write_bytes

    def fills_up(path, content):
        if "linker" in path.name:
            write(path, content[:100])
            raise OSError(28, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch, pytest.raises((OSError, InputError), match="space"):
        patch.setattr(Path, "write_bytes", fills_up)
        train()
    assert read_linker(read_recipe(find_recipe(train())).track.weights)
