"""Muon for the hidden convolutions, and AdamW for the rest."""

import torch
from torch import Tensor, nn

from ctc.recipe import TrainSettings

MIN_SIDE = 16  # a thinner matrix is the first or the last layer


class Optimiser:
    """Muon evens out the directions of a kernel's update, and so needs far fewer steps."""

    def __init__(self, network: nn.Module, settings: TrainSettings) -> None:
        kernels = [p for p in network.parameters() if p.ndim > 1]
        use_muon = settings.optimiser == "muon"
        self.hidden = [p for p in kernels if use_muon and min(_matrix(p).shape) >= MIN_SIDE]
        self.matrices = [_matrix(p.detach()) for p in self.hidden]
        groups: list[dict] = [
            {"params": [p for p in kernels if not any(p is each for each in self.hidden)]},
            {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
        ]
        decay = settings.weight_decay
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, weight_decay=decay, fused=True)
        ]
        if self.hidden:
            self.parts.append(
                torch.optim.Muon(self.matrices, weight_decay=decay, adjust_lr_fn="match_rms_adamw")
            )

    def step(self, rate: float) -> None:
        for kernel, matrix in zip(self.hidden, self.matrices, strict=True):
            matrix.grad = None if kernel.grad is None else _matrix(kernel.grad)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = rate
            part.step()

    def state(self) -> list[dict]:
        return [part.state_dict() for part in self.parts]

    def resume(self, states: list[dict]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)


def _matrix(kernel: Tensor) -> Tensor:
    """A view of a channels-last kernel, with a row for each output."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
