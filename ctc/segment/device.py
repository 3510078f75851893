"""Where the network runs, and at what precision."""

import torch

from ctc.errors import InputError


def pick_device(name: str | None = None) -> torch.device:
    """CUDA, then Apple's MPS, then the CPU, unless `name` says otherwise."""
    available = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name is None:
        return torch.device(available[0])
    if name not in available and f"{name}:0" not in available:
        raise InputError(f"device {name} is not available; choose from {', '.join(available)}")
    return torch.device(name)


def mixed_precision(device: torch.device) -> torch.autocast:
    """Half precision on a GPU, and bfloat16 on the CPUs that have instructions for it."""
    if device.type == "cpu":
        return torch.autocast("cpu", torch.bfloat16, torch.cpu._is_avx512_bf16_supported())
    return torch.autocast(device.type, torch.float16)
