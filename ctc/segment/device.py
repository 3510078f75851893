"""Where the network runs."""

import ctypes
import platform
from importlib.util import find_spec
from pathlib import Path

from ctc.errors import InputError
from ctc.progress import log


def pick_device(name: str | None = None) -> str:
    """CUDA, then Apple's MPS, then the CPU, unless `name` says otherwise."""
    if name == "cpu":
        return name
    gpus = _gpus()
    if name:
        if name not in gpus and f"{name}:0" not in gpus:
            raise InputError(
                f"device {name} is not available; choose from {', '.join([*gpus, 'cpu'])}"
            )
        if failure := _failure_on(name):
            raise InputError(f"device {name} does not work ({failure}); use --device cpu")
        return name
    for gpu in gpus:
        if not (failure := _failure_on(gpu)):
            return gpu
        log.warning(f"{gpu} is not used, as it does not work with this torch ({failure})")
    return "cpu"


def _failure_on(gpu: str) -> str | None:
    """torch also lists a card, or a driver, that is too old for it. Only a trial tells."""
    import torch

    try:
        ones = torch.ones(1, 1, 8, 8, dtype=torch.float16, device=gpu)
        total = torch.conv2d(ones, ones).item()
    except Exception as error:  # each backend fails in its own way
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None if total == 64 else "it computes wrong values"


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
