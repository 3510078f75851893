"""DMNet: a marker stream and a mask stream, from one trunk or two."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save
from torch import Tensor, nn

from ctc.segment import hrnet
from ctc.segment.unet import UNet
from ctc.segment.weights import RANGES, misfit, read_weights


class Architecture(NamedTuple):
    trunk: Callable[[int], nn.Module]
    streams: tuple[int, ...]  # how many each trunk gives


# Stored models name these, so an entry never changes: add another.
ARCHITECTURES = {
    "paper": Architecture(hrnet.WIDE, (1, 1)),
    "lean": Architecture(hrnet.NARROW, (2,)),
    "sizing": Architecture(hrnet.NARROW, (6,)),
    "swift": Architecture(UNet, (6,)),
}


def compressed(z: Tensor) -> Tensor:
    """Linear near the noise and logarithmic above it, so dim and bright cells look alike."""
    return torch.asinh(z / 2)


class DMNet(nn.Module):
    """Z-scores `(n, 1, y, x)` to the streams `(n, 2 or 6, y, x)` that `streams.py` names."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        trunk, streams = ARCHITECTURES[name]
        self.trunks = nn.ModuleList(map(trunk, streams))

    def forward(self, z: Tensor) -> Tensor:
        x = compressed(z)
        return torch.cat([trunk(x) for trunk in self.trunks], dim=1)

    @property
    def runs_in_bytes(self) -> bool:
        return len(self.trunks) == 1

    def load_weights(self, path: Path) -> None:
        arrays = read_weights(path).items()
        state = {name: torch.from_numpy(a) for name, a in arrays if not name.startswith(RANGES)}
        try:
            self.load_state_dict(state)
        except RuntimeError as error:
            raise misfit(path) from error

    def weights_file(self, ranges: dict[str, Tensor] | None = None) -> bytes:
        """Kernels are stored at half precision. Variances could overflow it, so vectors are not."""
        state = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        state = {name: t.half() if t.ndim == 4 else t for name, t in state.items()}
        return save(state | (ranges or {}))
