import re
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import load_file

import ctc
from ctc import InputError
from ctc.recipe import find_recipe, read_recipe
from ctc.results.truth import write_sequence
from ctc.segment.network import DMNet
from ctc.shipped import WEIGHTS
from ctc.train.examples import example_of
from ctc.train.imagenet import load_imagenet
from ctc.train.patches import Patches
from ctc.train.pool import DataOptions, read_pool
from tests.cases import save


def test_a_trained_folder_stands_alone(train, sequence, tmp_path):
    model = train(only=None, settings={"learning_rate": 1e-4}).rename(tmp_path / "moved")
    for own, shipped in ("network", "general"), ("linker", "linker"):
        assert (model / f"{own}.safetensors").read_bytes() != (
            WEIGHTS / f"{shipped}.safetensors"
        ).read_bytes()
    assert ctc.score(ctc.run(sequence, model=model).folder)["OP_CTB"] > 0.85


def test_the_loss_falls_from_a_random_start(train):
    losses = torch.load(
        train(start="random", epochs=25, settings={"learning_rate": 3e-3}) / "checkpoint.pt"
    )["losses"]
    assert np.mean(losses[-10:]) < 0.7 * np.mean(losses[:5])


def test_the_linker_learns_from_nothing(train, sequence):
    model = train(only="linker", start="random", settings={"linker_steps": 150})
    result = ctc.link(
        sequence.with_name("01_GT") / "TRA", sequence.with_name("01_RES"), model=model
    )
    assert ctc.score(result.folder)["LNK"] > 0.95


def test_a_pool_gets_a_recipe_for_each_dataset_and_curves(train, sequence, tmp_path, cli):
    train("first")
    write_sequence(ctc.simulate(2, (200, 200), 3, diameter=58), tmp_path / "large" / "01")
    shutil.rmtree(tmp_path / "large" / "01_GT" / "TRA")
    model, options = tmp_path / "m", ["--model", tmp_path / "small.toml", "--only", "network"]
    code, _, err = cli(
        "train", sequence.parent, tmp_path / "large", "-o", model, *options, "--epochs", 1
    )
    assert code == 0
    assert re.search("cells: F1 .* held-out cells\n(.*\n)?large: F1 .* too few to hold out", err)
    sizes = [read_recipe(find_recipe(model, n)).segment.resize for n in ("cells", "large", "other")]
    assert sizes == [1, pytest.approx(0.5, abs=0.07), None]
    assert (model / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert [*torch.load(model / "checkpoint.pt")["held_out_losses"]] == [0, 2]


def test_two_processes_under_torchrun(train, sequence, tmp_path):
    alone = torch.load(train("alone", settings={"batch": 2}) / "checkpoint.pt")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", str(port), "-m", "ctc", "train"]
    options = ["--model", tmp_path / "small.toml", "--only", "network", "--device", "cpu"]
    done = subprocess.run(
        [*torchrun, sequence.parent, "-o", tmp_path / "team", *options, "--minutes", "0.02"],
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("held-out cells") == 1
    team = torch.load(tmp_path / "team" / "checkpoint.pt")
    # The leader's first patches are those of a lone process, so the other's must have counted.
    assert team["losses"][0] != pytest.approx(alone["losses"][0], rel=1e-3)
    assert ctc.score(ctc.run(sequence, model=tmp_path / "team").folder)["DET"] > 0.7


def test_batch_norm_is_frozen_for_the_finish(train):
    name, shipped = "trunks.0.0.model.bn1.running_mean", load_file(WEIGHTS / "general.safetensors")
    for finish in (0, 1):
        own = load_file(train(f"m{finish}", settings={"finish": finish}) / "network.safetensors")
        assert torch.equal(own[name], shipped[name]) == finish


def test_minutes_end_the_run(train):
    assert torch.load(train(epochs=None, minutes=1e-6) / "checkpoint.pt")["losses"][1:] == []


@pytest.mark.parametrize(
    ("name", "resize", "patch"),
    [("PhC-C2DL-PSC", 3, 256), ("BF-C2DL-HSC", 0.75, 512), ("DIC-C2DH-HeLa", 1, 256)],
)
def test_the_papers_recipe_has_each_datasets_sizes(sequence, name, resize, patch):
    dataset = sequence.parent.rename(sequence.parent.with_name(name))
    (own,) = read_pool([dataset], "paper", {}, DataOptions(only="network"), "cpu")
    assert (own.recipe.segment.resize, own.recipe.train.patch) == (resize, patch)


def test_each_set_of_a_pool_can_have_its_own_patch_size(sequence, tmp_path):
    (own,) = read_pool([sequence.parent], None, {}, DataOptions(only="network"), "cpu")
    examples = [example_of(own.training[0], 1, 0, tmp_path)]
    patches = Patches([examples] * 2, [1, 1], own.recipe.train.model_copy(update={"batch": 1}))
    patches, rng = replace(patches, own_sizes=(64, 96)), np.random.default_rng(0)
    assert {patches.batch(rng).patches.shape[-1] for _ in range(12)} == {64, 96}


def test_the_papers_recipe_builds_and_trains(train):
    paper = read_recipe(find_recipe("paper")).train
    assert (paper.epochs, paper.learning_rate, paper.weight_decay) == (300, 1e-3, 0)
    model = train(recipe="paper")
    weights = load_file(model / "network.safetensors")
    for stream in (0, 1):
        assert (
            weights[f"trunks.{stream}.0.model.stage4.2.branches.3.3.conv1.weight"].shape[0] == 256
        )
    assert np.isfinite(torch.load(model / "checkpoint.pt")["losses"]).all()
    shutil.rmtree(model)  # a gigabyte


def test_the_imagenet_start(monkeypatch):
    network, source = DMNet("lean"), timm.create_model("hrnet_w18", in_chans=1)
    monkeypatch.setattr(timm, "create_model", lambda *_, **__: source)
    load_imagenet(network)
    assert torch.equal(network.trunks[0][0].model.conv2.weight, source.conv2.weight[:, :32])
    monkeypatch.setattr(timm, "create_model", lambda *_, **__: 1 / 0)
    with pytest.raises(InputError, match="could not download"):
        load_imagenet(network)


def test_bad_requests_are_refused_before_training(train, sequence, movie, tmp_path):
    def refused(message, **options):
        with pytest.raises(InputError, match=message):
            train(**options)
        assert not (tmp_path / "model").exists()

    seg = sequence.with_name("01_GT") / "SEG"
    refused("above 0", epochs=0)
    refused("not both", minutes=1)
    refused("is not empty", output="cells")
    refused("is a file", output="small.toml")
    refused("must be one of", annotation="gold")
    refused("no man_seg.*01_ST/SEG$", annotation="ST")
    with pytest.raises(InputError, match="the same name"):
        ctc.train_model([sequence.parent] * 2, tmp_path / "model")
    refused("has no 02_GT", sequences=["2"])
    (seg.with_name("TRA") / "man_track.txt").write_text("1 0 0 0")
    refused("which the track table lacks", only=None)
    shutil.rmtree(seg.with_name("TRA"))
    refused("the linker needs", only="linker")
    save(seg, movie.masks * 0, "man_seg{:03}.tif")
    refused("every annotation is blank")
    save(seg, movie.masks[:1, 1:], "man_seg{:03}.tif")
    refused("man_seg000.tif: is 127×160")
    (seg / "man_seg000.tif").rename(seg / "man_seg_000_001.tif")
    refused("has no slice 1")
    (seg / "man_seg_000_001.tif").rename(seg / "man_seg050.tif")
    refused("has no frame 50")
    shutil.rmtree(seg)
    refused("no man_seg")
    shutil.rmtree(seg.parent)
    refused("no annotation")
    shutil.rmtree(sequence.parent)
    refused("no such folder")


def test_the_resize_factor_comes_from_the_outlines(train, sequence):
    shutil.rmtree(sequence.parent)
    write_sequence(ctc.simulate(2, (200, 200), 3, diameter=58), sequence)
    assert read_recipe(find_recipe(train())).segment.resize == pytest.approx(0.75, abs=0.1)
