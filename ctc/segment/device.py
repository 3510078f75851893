"""Where the network runs."""

import ctypes
import platform
from importlib.util import find_spec
from pathlib import Path

from ctc.errors import InputError


def pick_device(name: str | None = None) -> str:
    """CUDA, then Apple's MPS, then the CPU, unless `name` says otherwise."""
    available = ["cpu"] if name == "cpu" else [*_gpus(), "cpu"]
    if name and name not in available and f"{name}:0" not in available:
        raise InputError(f"device {name} is not available; choose from {', '.join(available)}")
    return name or available[0]


def _gpus() -> list[str]:
    """Loading torch takes as long as thirty frames, so it is asked only where there is a driver."""
    if not (_has_driver() and find_spec("torch")):  # a submission may do without torch
        return []
    import torch

    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    return cards + ["mps"] * torch.backends.mps.is_available()


def _has_driver() -> bool:
    system = platform.system()
    try:
        ctypes.CDLL("nvcuda.dll" if system == "Windows" else "libcuda.so.1")
    except OSError:
        return system == "Darwin" or Path("/dev/kfd").exists()  # AMD's, which torch calls cuda
    return True
