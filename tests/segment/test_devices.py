"""The GPU's code runs here on torch's CPU device."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from ctc import InputError
from ctc.recipe import GENERAL_WEIGHTS
from ctc.segment import cpu, device
from ctc.segment.cpu import CpuNetwork
from ctc.segment.gpu import GpuNetwork
from ctc.segment.network import ARCHITECTURES, DMNet
from ctc.segment.normalise import z_score
from ctc.segment.predict import Predictor
from ctc.simulation.movie import simulate

WEIGHTS = (
    Path(__file__).parents[1] / "released" / "model" / "network.safetensors"
)  # lean, in floats
PLANES = [
    np.random.default_rng(seed).normal(0, 5, (64, 64 + 32 * (seed % 4 == 0))).astype(np.float32)
    for seed in range(12)
]


def logits_of(weights, z, architecture="lean"):
    network = DMNet(architecture).eval()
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


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_each_graph_and_each_folded_network_is_dmnet(name, tmp_path):
    torch.manual_seed(0)
    network = DMNet(name)
    with torch.no_grad():
        for module in network.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = 1
                module.weight.uniform_(0.2, 0.6)
                module.bias.normal_(0, 0.2)
        network(torch.from_numpy(np.stack(PLANES[1:4]))[:, None])
    (weights := tmp_path / "weights").write_bytes(network.weights_file())
    expected = logits_of(weights, PLANES[0], name)
    assert expected.std() > 0.05
    for other in CpuNetwork(name, weights), GpuNetwork(name, weights, "cpu"):
        assert other(PLANES[0]) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("other", ["sizing", "paper"])
def test_weights_of_another_network_do_not_fit(other):
    with pytest.raises(InputError, match="do not fit"):
        CpuNetwork(other, WEIGHTS)


@pytest.mark.parametrize(
    ("cause", "raised", "message"),
    [("std::bad_alloc", InputError, "free memory"), ("no such provider", RuntimeError, "provider")],
)
def test_a_failure_to_load_names_its_cause(monkeypatch, cause, raised, message):
    monkeypatch.setattr(cpu.onnxruntime, "InferenceSession", Mock(side_effect=RuntimeError(cause)))
    with pytest.raises(raised, match=message):
        CpuNetwork("lean", WEIGHTS)


def test_tiles_shrink_when_the_cpu_runs_out_of_memory():
    network = CpuNetwork("lean", WEIGHTS)
    run = network._session.run

    def small_memory(names, inputs):
        if inputs["z"].size > 64 * 700:
            raise RuntimeError("BFCArena Failed to allocate memory for requested buffer of size 9")
        return run(names, inputs)

    network._session = Mock(run=small_memory)
    z, predictor = np.tile(PLANES[1], (1, 14)), Predictor(network)
    assert predictor(z, 1) == pytest.approx(logits_of(WEIGHTS, z), abs=0.3)
    assert predictor.tile < 700


def test_logits_that_are_not_finite_are_not_read_as_no_cells():
    with pytest.raises(InputError, match="not finite"):
        Predictor(lambda z: np.full((2, *z.shape), np.nan))(PLANES[0], 1)


@pytest.mark.parametrize("room", [2, 100])
def test_waiting_planes_share_a_batch_that_fits(room):
    gpu, batches = small_card(room * 64 * 64)
    with ThreadPoolExecutor(len(PLANES)) as pool:
        found = list(pool.map(gpu, PLANES))
    assert sum(batches) == len(PLANES)
    assert 1 < max(batches) <= room
    on_cpu = CpuNetwork("lean", WEIGHTS)
    for z, logits in zip(PLANES, found, strict=True):
        assert logits == pytest.approx(on_cpu(z), abs=2e-3)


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
    monkeypatch.setattr(device, "_failure_on", lambda _: None)
    assert device.pick_device() == best
    assert device.pick_device("cpu") == "cpu"
    with pytest.raises(InputError, match="cuda:2 is not available"):
        device.pick_device("cuda:2")


@pytest.mark.parametrize("gpu", ["cuda:0", "mps"])
def test_a_card_that_torch_lists_but_cannot_use_is_passed_over(monkeypatch, caplog, gpu):
    monkeypatch.setattr(device, "_gpus", lambda: [gpu])
    monkeypatch.setattr(torch, "ones", Mock(side_effect=RuntimeError("driver is too old\nmore")))
    assert device.pick_device() == "cpu"
    assert caplog.messages == [
        f"{gpu} is not used, as it does not work with this torch (driver is too old)"
    ]
    with pytest.raises(InputError, match="driver is too old"):
        device.pick_device(gpu)


def test_the_trial_checks_the_sum(monkeypatch):
    assert device._failure_on("cpu") is None
    monkeypatch.setattr(torch, "conv2d", lambda *_: torch.zeros(1))
    assert device._failure_on("cpu") == "it computes wrong values"


def test_half_precision_finds_the_same_cells():
    """The z-scores near their limit, as in a frame without noise."""
    movie = simulate(1, (96, 128), 5, noise=0)
    z, gpu = z_score(movie.frames[0]), GpuNetwork("sizing", GENERAL_WEIGHTS, "cpu")
    exact = gpu(z)
    gpu.precision, gpu.network = torch.float16, gpu.network.half()
    found = gpu(z)
    assert z.max() > 80
    assert found.dtype == np.float32
    assert np.abs(found - exact)[np.abs(exact) < 5].max() < 0.1
    assert ((found[:2] > 0) != (exact[:2] > 0)).mean() < 1e-3


def test_the_tiles_of_several_frames_share_batches():
    gpu, batches = small_card(10**7)
    frames = [np.tile(plane, (1, 14)) for plane in PLANES[1:4]]
    predictor = Predictor(gpu)
    predictor.tile = 512
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(predictor, frames, [1] * 3))
    assert sum(batches) > 3
    assert max(batches) > 1
    for z, logits in zip(frames, found, strict=True):
        assert logits == pytest.approx(logits_of(WEIGHTS, z), abs=0.3)
