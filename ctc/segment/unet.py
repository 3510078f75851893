"""The trunk of the `swift` network: a U-Net that does little work at fine scales."""

from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn

WIDTHS = 16, 32, 48, 64, 128  # at a half of the frame's size, at a quarter, and so on
BLOCKS = 0, 0, 1, 2, 2  # residual ones, on the way down


def _convolution(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False),
        nn.BatchNorm2d(outputs),
    ]


def _plain(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(*_convolution(inputs, outputs, 3, stride), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(_plain(width, width), *_convolution(width, width))

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.change(x), inplace=True)


class UNet(nn.Module):
    """Decodes to half size. Each pixel there predicts its four full-size ones."""

    def __init__(self, streams: int) -> None:
        super().__init__()
        half, quarter, eighth, sixteenth, _ = WIDTHS
        stages = [
            nn.Sequential(_plain(finer, width, stride=2), *(_Residual(width) for _ in range(count)))
            for (finer, width), count in zip(pairwise((1, *WIDTHS)), BLOCKS, strict=True)
        ]
        stages[1].append(_plain(quarter, quarter))
        self.down = nn.ModuleList(stages)
        self.narrow = nn.ModuleList(
            nn.Sequential(*_convolution(width, finer, 1)) for width, finer in pairwise(WIDTHS[::-1])
        )
        self.up = nn.ModuleList(
            [_Residual(sixteenth), _Residual(eighth), _Residual(quarter), _plain(half, half)]
        )
        self.head = nn.Conv2d(half, 4 * streams, 1)

    def forward(self, x: Tensor) -> Tensor:
        finer = []
        for down in self.down:
            finer.append(x)
            x = down(x)
        for narrow, up in zip(self.narrow, self.up, strict=True):
            x = up(F.relu(F.interpolate(narrow(x), scale_factor=2) + finer.pop(), inplace=True))
        return F.pixel_shuffle(self.head(x), 2)
