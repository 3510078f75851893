from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from ctc import InputError
from ctc.recipe import GENERAL_WEIGHTS, find_recipe, read_recipe
from ctc.segment.bytewise import BytewiseGraph
from ctc.segment.cpu import CpuNetwork
from ctc.segment.network import DMNet
from ctc.segment.normalise import PEAK, z_score
from ctc.segment.ranges import measured_ranges
from ctc.segment.streams import INWARD_X, MARKER, MASK
from ctc.segment.weights import RANGES, read_weights
from ctc.shipped import WEIGHTS
from ctc.simulation.movie import simulate

NETWORKS = sorted(path for path in WEIGHTS.glob("*.safetensors") if path.stem != "linker")


def changed(path, change):
    save_file(change(load_file(GENERAL_WEIGHTS)), path)
    return path


def without_ranges(weights):
    return {name: array for name, array in weights.items() if not name.startswith(RANGES)}


@pytest.mark.parametrize("seed", range(3))
def test_bytes_give_the_streams_that_floats_do(tmp_path, seed):
    z = z_score(simulate(1, (224, 256), 14, seed=seed).frames[0])
    exact = CpuNetwork("sizing", changed(tmp_path / "floats", without_ranges))(z)
    found = CpuNetwork("sizing", GENERAL_WEIGHTS)(z)
    cells = exact[MASK] > 0
    assert not np.array_equal(found, exact)
    for stream in MARKER, MASK:
        assert ((found[stream] > 0) != (exact[stream] > 0)).sum() < 0.02 * cells.sum()
    assert np.abs(found - exact)[INWARD_X:, cells].mean() < 0.03


def test_a_released_network_runs_in_bytes_once_it_is_measured(tmp_path):
    released = Path(__file__).parents[1] / "released" / "model" / "network.safetensors"
    first, second = map(z_score, simulate(2, (128, 128), 8).frames)
    (network := DMNet("lean")).load_weights(released)
    ranges = measured_ranges(network, [torch.from_numpy(first)])
    (measured := tmp_path / "measured").write_bytes(network.weights_file(ranges))
    exact, found = (CpuNetwork("lean", path)(second) for path in (released, measured))
    assert 0 < np.abs(found - exact)[np.abs(exact) < 4].mean() < 0.3


def test_the_papers_network_has_no_bytes():
    with pytest.raises(InputError, match="do not fit"):
        CpuNetwork("paper", GENERAL_WEIGHTS)


@pytest.mark.parametrize("path", NETWORKS, ids=lambda path: path.stem)
def test_no_two_products_overflow_16_bits(path):
    """Which they would on a processor without VNNI."""
    constants = BytewiseGraph(
        read_recipe(find_recipe(path.stem)).network, read_weights(path)
    ).constants.values()
    kernels = [each.astype(int) for each in constants if each.ndim == 4]
    assert len(kernels) > 25
    assert 2 * 255 * max(np.abs(kernel).max() for kernel in kernels) < 2**15


def test_an_even_plane_is_no_cell_however_dark():
    network = CpuNetwork("sizing", GENERAL_WEIGHTS)
    for level in -PEAK, 0:
        assert (network(np.full((64, 64), level, np.float32))[MARKER] < 0).all()


@pytest.mark.parametrize(
    ("ranges", "message"),
    [(np.ones((2, 3)), "do not fit"), (np.ones(2), "do not fit"), (np.full(2, np.nan), "finite")],
)
def test_damaged_ranges_are_refused(tmp_path, ranges, message):
    path = changed(tmp_path / "damaged", lambda weights: weights | {f"{RANGES}1": ranges})
    with pytest.raises(InputError, match=message):
        CpuNetwork("sizing", path)
