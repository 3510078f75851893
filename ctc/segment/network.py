"""DMNet's marker and mask streams, on HRNet."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch
from safetensors.torch import save
from segmentation_models_pytorch.decoders.unet.decoder import UnetDecoder
from segmentation_models_pytorch.encoders import get_encoder
from torch import Tensor, nn

from ctc.segment.weights import RANGES, misfit, read_weights


@dataclass(frozen=True)
class Architecture:
    streams: tuple[int, ...]  # how many each trunk gives
    hrnet: str  # timm's name
    options: dict[str, int]  # where it departs from timm's
    decoder: tuple[int, int, int, int]
    imagenet: str  # timm's name for a pretrained HRNet that is at least as wide and deep


# Stored models name these, so an entry never changes: add another.
ARCHITECTURES = {
    "paper": Architecture(
        streams=(1, 1),
        hrnet="hrnet_w32",
        options={},
        decoder=(256, 128, 64, 32),
        imagenet="hrnet_w32.ms_in1k",
    ),
    "lean": Architecture(
        streams=(2,),
        hrnet="hrnet_w18_small",
        options={"stem_width": 32},
        decoder=(64, 48, 32, 16),
        imagenet="hrnet_w18.ms_aug_in1k",
    ),
}
ARCHITECTURES["sizing"] = replace(ARCHITECTURES["lean"], streams=(6,))


class Trunk(nn.Sequential):
    """HRNet, decoded to half size. Each pixel there predicts its four full-size ones."""

    def __init__(self, architecture: Architecture, streams: int) -> None:
        encoder = get_encoder(
            f"tu-{architecture.hrnet}", in_channels=1, feature_location="", **architecture.options
        )
        widths = [*encoder.out_channels]
        widths[1] = encoder.model.conv1.out_channels  # timm reports 64 whatever the stem's width
        super().__init__(
            encoder,
            UnetDecoder(widths, architecture.decoder, n_blocks=4),
            nn.Conv2d(architecture.decoder[-1], 4 * streams, 3, padding=1),
            nn.PixelShuffle(2),
        )


def compressed(z: Tensor) -> Tensor:
    """Linear near the noise and logarithmic above it, so dim and bright cells look alike."""
    return torch.asinh(z / 2)


class DMNet(nn.Module):
    """Z-scores `(n, 1, y, x)` to the streams `(n, 2 or 6, y, x)` that `streams.py` names."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self.architecture = name, ARCHITECTURES[name]
        streams = self.architecture.streams
        self.trunks = nn.ModuleList(Trunk(self.architecture, count) for count in streams)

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
