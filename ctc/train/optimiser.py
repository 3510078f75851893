"""Muon for the hidden convolutions, and AdamW for the rest."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from ctc.recipe import TrainSettings

MIN_SIDE = 16  # a thinner matrix is the first or the last layer
MOMENTUM = 0.95


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16, on the hardware that has instructions for it."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(False))
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, native)


class Optimiser:
    """Muon evens out the directions of a kernel's update, and so needs fewer steps.

    torch's own takes no convolutions, and computes in bfloat16 where a CPU has to emulate it.
    """

    def __init__(self, network: nn.Module, settings: TrainSettings) -> None:
        self.decay = settings.weight_decay
        alike: dict[torch.Size, list[Tensor]] = defaultdict(list)
        kernels: list[Tensor] = []
        vectors: list[Tensor] = []
        for p in network.parameters():
            if settings.optimiser == "muon" and min(len(p), p[0].numel()) >= MIN_SIDE:
                alike[p.shape].append(p)
            else:
                (kernels if p.ndim > 1 else vectors).append(p)
        self.hidden = list(alike.values())
        self.momenta = [torch.stack(same).detach().flatten(2) * 0 for same in self.hidden]
        groups: list[dict] = [{"params": kernels}, {"params": vectors, "weight_decay": 0.0}]
        self.adam = torch.optim.AdamW(groups, weight_decay=self.decay, fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for group in self.adam.param_groups:
            group["lr"] = rate
        self.adam.step()
        for same, momentum in zip(self.hidden, self.momenta, strict=True):
            gradient = torch.stack([p.grad for p in same if p.grad is not None]).flatten(2)
            momentum.lerp_(gradient, 1 - MOMENTUM)
            with mixed_precision(gradient.device):
                updates = orthogonalised(gradient.lerp(momentum, MOMENTUM))
            size = 0.2 * max(updates.shape[1:]) ** 0.5  # that of Adam's updates
            for p, update in zip(same, updates, strict=True):
                p.mul_(1 - rate * self.decay).sub_(update.reshape(p.shape), alpha=rate * size)

    def state(self) -> dict:
        return {"adam": self.adam.state_dict(), "momenta": self.momenta}

    def resume(self, state: dict) -> None:
        self.adam.load_state_dict(state["adam"])
        for own, saved in zip(self.momenta, state["momenta"], strict=True):
            own.copy_(saved)


def orthogonalised(matrices: Tensor) -> Tensor:
    """Brings every singular value near 1, by five steps of Newton and Schulz's iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        square = x @ x.mT
        x = x.baddbmm(square.baddbmm(square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
