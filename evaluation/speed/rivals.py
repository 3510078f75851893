"""Times the whole of `ctc run` against other segmenters' networks alone, on the same frames.

pip install --no-deps cellpose==3.1.1.2 instanseg-torch==0.1.2
python -m evaluation.speed.rivals Fluo-N2DL-HeLa/02

The other networks are untrained, which does not change their cost, and so is the paper's.
"""

import runpy
import sys
import tempfile
import timeit
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch

from ctc.frames.opening import open_movie
from ctc.recipe import GENERAL_WEIGHTS
from ctc.segment.cpu import CpuNetwork
from ctc.segment.network import DMNet
from ctc.segment.predict import Predictor
from ctc.table import Table
from evaluation.speed.timing import CTC, timed


def definition(package: str, file: str, name: str) -> type:
    """From its one file: the whole packages need libraries that clash with ours."""
    return runpy.run_path(str(Path(find_spec(package).origin).parent / file))[name]


def fastest(work, *arguments) -> float:
    return min(timeit.repeat(lambda: work(*arguments), number=1, repeat=4))


@torch.inference_mode()
def rival(network: torch.nn.Module, channels: int, shape: tuple[int, ...]) -> float:
    layout = {"memory_format": torch.channels_last}
    frame = torch.randn(1, channels, *(side + -side % 16 for side in shape))
    return fastest(network.eval().to(**layout), frame.to(**layout))


def untrained(architecture: str, scratch: Path) -> CpuNetwork:
    (weights := scratch / architecture).write_bytes(DMNet(architecture).weights_file())
    return CpuNetwork(architecture, weights)


def own(network: CpuNetwork, shape: tuple[int, ...]) -> float:
    z = np.random.default_rng(0).standard_normal(shape, np.float32)
    return fastest(Predictor(network), z, 1)


def main(sequence: Path) -> None:
    movie = open_movie(sequence)
    cellpose = definition("cellpose", "resnet_torch.py", "CPnet")
    instanseg = definition("instanseg", "utils/models/InstanSeg_UNet.py", "InstanSeg_UNet")
    with tempfile.TemporaryDirectory() as scratch:
        run = [*CTC, "run", sequence, "-o", f"{scratch}/result", "--overwrite", "--device", "cpu"]
        ours = timed(*run, repeats=3).seconds / len(movie)
        general = timed(*run, "--model", "general", repeats=3).seconds / len(movie)
        times = {
            "ctc run, the whole process": ours,
            "the same with the general model": general,
            "Cellpose 3.1's network": rival(cellpose([2, 32, 64, 128, 256], 3, 3), 2, movie.shape),
            "InstanSeg 0.1.2's network": rival(instanseg(1, [[2, 2, 1]]), 1, movie.shape),
            "our network": own(CpuNetwork("sizing", GENERAL_WEIGHTS), movie.shape),
            "our network in floats": own(untrained("sizing", Path(scratch)), movie.shape),
            "the paper's network": own(untrained("paper", Path(scratch)), movie.shape),
        }
    rows = [[name, f"{each:.3f}", f"{each / ours:.1f}×"] for name, each in times.items()]
    print(Table(["", "s a frame", "against ctc run"], rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
