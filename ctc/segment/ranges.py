"""Measures how far each layer's values range, which lets a CPU run the network in bytes."""

from collections.abc import Iterable, Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from ctc.segment.layers import Layer, read_layers
from ctc.segment.network import DMNet, compressed
from ctc.segment.weights import RANGES

COVERED = 0.98  # the share of the patches whose extremes lie within a range
LEAST_SHARE = 0.1  # of its layer's range, that a channel gets


def measured_ranges(network: DMNet, patches: Iterable[Tensor]) -> dict[str, Tensor]:
    """From z-scores `(y, x)`, under the names that a weights file has for them."""
    weights = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    hidden = read_layers(network.name)[:-1]
    folded = {
        place: [torch.from_numpy(each) for each in layer.kernel_and_bias(weights)]
        for place, layer in enumerate(hidden)
        if layer.kind == "convolve"
    }
    extremes: dict[int, list[Tensor]] = {}
    for z in patches:
        for place, values in _outputs(hidden, folded, z):
            extremes.setdefault(place, []).append(torch.stack(values.flatten(1).aminmax(dim=1)))
    return {f"{RANGES}{place}": _range(torch.stack(own)) for place, own in extremes.items()}


def _range(extremes: Tensor) -> Tensor:
    """A channel that was quiet here may not be on other cells, so it leans toward the loudest."""
    low, high = extremes[:, 0].quantile(1 - COVERED, dim=0), extremes[:, 1].quantile(COVERED, dim=0)
    loudest = high.max().clamp(min=0)
    own = high.clamp(min=LEAST_SHARE**2 * loudest)
    geometric_mean = (own * loudest).sqrt()
    return torch.stack([low, geometric_mean])


def _outputs(
    hidden: list[Layer], folded: dict[int, list[Tensor]], z: Tensor
) -> Iterator[tuple[int, Tensor]]:
    """Those of the hidden convolutions and the sums, each `(channels, y, x)`."""
    tensors: list[Tensor] = []
    for place, layer in enumerate(hidden):
        inputs = [tensors[each] for each in layer.inputs]
        match layer.kind:
            case "input":
                x = compressed(z)[None, None]
            case "convolve":
                kernel, bias = folded[place]
                x = F.conv2d(inputs[0], kernel, bias, layer.factor, kernel.shape[-1] // 2)
            case "add":
                x = inputs[0] + inputs[1]
            case "stack":
                x = torch.cat(inputs, dim=1)
            case "enlarge":
                x = F.interpolate(inputs[0], scale_factor=layer.factor)
        tensors.append(x.relu() if layer.has_relu else x)
        if layer.kind in ("convolve", "add"):
            yield place, tensors[-1][0]
