"""The GPU's code runs here on torch's CPU device."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from ctc import InputError
from ctc.recipe import find_recipe, read_recipe
from ctc.segment import device
from ctc.segment.cpu import CpuNetwork
from ctc.segment.gpu import GpuNetwork
from ctc.segment.network import DMNet
from ctc.segment.predict import Predictor

WEIGHTS = read_recipe(find_recipe()).weights
PLANES = [
    np.random.default_rng(seed).normal(0, 5, (64, 64 + 32 * (seed % 4 == 0))).astype(np.float32)
    for seed in range(12)
]


def logits_of(weights, z):
    network = DMNet("lean").eval()
    network.load_weights(weights)
    return network(torch.from_numpy(z)[None, None])[0].detach().numpy()


def small_card(pixels):
    """A network that is slow enough for planes to gather, and holds only so many pixels."""
    gpu, batches = GpuNetwork("lean", WEIGHTS, "cpu"), []

    def check(_, inputs):
        if inputs[0].numel() > pixels:
            raise torch.OutOfMemoryError("CUDA out of memory")
        batches.append(len(inputs[0]))
        time.sleep(0.05)

    gpu.network.register_forward_pre_hook(check)
    return gpu, batches


def test_the_shipped_graph_and_the_folded_network_are_dmnet():
    expected = logits_of(WEIGHTS, PLANES[0])
    for network in CpuNetwork("lean", WEIGHTS), GpuNetwork("lean", WEIGHTS, "cpu"):
        assert network(PLANES[0]) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("room", [2, 100])
def test_waiting_planes_share_a_batch_that_fits(room):
    gpu, batches = small_card(room * 64 * 64)
    with ThreadPoolExecutor(len(PLANES)) as pool:
        found = list(pool.map(gpu, PLANES))
    assert sum(batches) == len(PLANES)
    assert 1 < max(batches) <= room
    cpu = CpuNetwork("lean", WEIGHTS)
    for z, logits in zip(PLANES, found, strict=True):
        assert logits == pytest.approx(cpu(z), abs=2e-3)


def test_a_plane_that_does_not_fit_is_tiled():
    z = np.tile(PLANES[1], (1, 14))
    predictor = Predictor(small_card(64 * 700)[0])
    assert predictor(z, 1) == pytest.approx(logits_of(WEIGHTS, z), abs=0.3)
    assert predictor.tile < 700
    with pytest.raises(InputError, match="too little free memory"):
        Predictor(small_card(100)[0])(z, 1)


def test_other_failures_are_not_taken_for_lack_of_memory():
    with pytest.raises(RuntimeError, match="size"):
        GpuNetwork("lean", WEIGHTS, "cpu")(np.zeros((33, 47), np.float32))


@pytest.mark.parametrize(
    ("cuda", "mps", "best"), [(2, True, "cuda:0"), (0, True, "mps"), (0, False, "cpu")]
)
def test_the_best_device_is_picked(monkeypatch, cuda, mps, best):
    monkeypatch.setattr(device, "_has_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert device.pick_device() == best
    assert device.pick_device("cpu") == "cpu"
    with pytest.raises(InputError, match="cuda:2 is not available"):
        device.pick_device("cuda:2")
