"""DMNet in 8-bit integers, which a CPU runs faster than floats.

A byte `b` in a layer's channel `c` stands for `(b - zero) * step[c]`. The steps come from the
ranges that training measured. After a ReLU the zero is 0, so that clipping does the ReLU's work.

The graph's nodes are the same for every model, and are exported once. A run needs its constants.
"""

from typing import NamedTuple

import numpy as np

from ctc.segment.layers import Layer, read_layers
from ctc.segment.normalise import PEAK
from ctc.segment.weights import RANGES

# Without VNNI, x86 adds two products in 16 bits. With seven-bit kernels these cannot overflow.
LARGEST_WEIGHT = 63
LARGEST_BIAS = 2**24
STREAM_LIMITS = np.array([16, 12, 6, 10, 1.3, 1.3], np.float32)  # beyond these, none says more
ONE = np.float32(1)

Scale = tuple[np.ndarray, np.uint8]  # the steps, and the zero


class Node(NamedTuple):
    operator: str  # of ONNX, after its domain if it has one
    inputs: list[str]
    output: str
    options: dict


class _Bytes(NamedTuple):
    """A tensor `(1, y, x, channels)`."""

    name: str
    step: np.ndarray
    zero: np.uint8


class BytewiseGraph:
    def __init__(self, architecture: str, weights: dict[str, np.ndarray]) -> None:
        self.nodes: list[Node] = []
        self.constants: dict[str, np.ndarray] = {}
        *hidden, last = layers = read_layers(architecture)
        summed, tensors = _summed(layers), list[_Bytes]()
        for place, layer in enumerate(hidden):
            inputs = [tensors[each] for each in layer.inputs]
            if layer.kind == "input":
                tensors.append(self._compressed("z"))
            elif layer.kind == "stack":
                tensors.append(self._stacked(inputs))
            elif layer.kind == "enlarge":
                tensors.append(self._enlarged(inputs[0], layer.factor))
            else:
                scale = _scale(weights[f"{RANGES}{place}"], layer.has_relu, place in summed)
                if layer.kind == "add":
                    tensors.append(self._sum(inputs, scale))
                else:
                    tensors.append(self._convolved(inputs[0], layer, weights, scale))
        self._streams(tensors[-1], last, weights)

    def _compressed(self, z: str) -> _Bytes:
        """asinh(z / 2), by operators that are vectorised."""
        root = self._node("Sqrt", self._node("Add", self._node("Mul", z, z), 4 * ONE))
        asinh = self._node("Log", self._node("Mul", self._node("Add", z, root), ONE / 2))
        step, zero = np.float32(np.arcsinh(PEAK / 2) / 127), np.uint8(128)
        plane = self._node("QuantizeLinear", asinh, step, zero)
        return _Bytes(self._node("Transpose", plane, perm=[0, 2, 3, 1]), np.array([step]), zero)

    def _convolved(self, x: _Bytes, layer: Layer, weights: dict, scale: Scale) -> _Bytes:
        (step, zero), (kernel, bias) = scale, layer.kernel_and_bias(weights)
        kernel = kernel * x.step[:, None, None]
        unit = np.abs(kernel).max(axis=(1, 2, 3)) / LARGEST_WEIGHT
        unit = np.maximum(unit, (np.abs(bias) + step) / LARGEST_BIAS)
        name = self._node(
            "com.microsoft:QLinearConv",
            *(x.name, ONE, x.zero),
            *(_rounded(kernel / unit[:, None, None, None]), unit / step, np.int8(0)),
            *(ONE, zero),
            np.rint(bias / unit).astype(np.int32),
            channels_last=1,
            strides=[layer.factor] * 2,
            pads=[kernel.shape[-1] // 2] * 4,
        )
        return _Bytes(name, step, zero)

    def _sum(self, terms: list[_Bytes], scale: Scale) -> _Bytes:
        step, zero = scale
        described = [each for x in terms for each in (x.name, x.step[0], x.zero)]
        return _Bytes(self._node("com.microsoft:QLinearAdd", *described, step[0], zero), step, zero)

    def _stacked(self, parts: list[_Bytes]) -> _Bytes:
        """All come from a ReLU, and so have the same zero."""
        name = self._node("Concat", *(x.name for x in parts), axis=3)
        return _Bytes(name, np.concatenate([x.step for x in parts]), parts[0].zero)

    def _enlarged(self, x: _Bytes, factor: int) -> _Bytes:
        """`Resize` would copy byte by byte."""
        apart = self._node("Unsqueeze", x.name, np.array([2, 4]))
        repeated = self._node("Tile", apart, np.array([1, 1, factor, 1, factor, 1]))
        shape = self._node("Mul", self._node("Shape", x.name), np.array([1, factor, factor, 1]))
        return x._replace(name=self._node("Reshape", repeated, shape))

    def _streams(self, x: _Bytes, last: Layer, weights: dict) -> None:
        """Each pixel of `x` gives four of every stream."""
        count = len(last.kernel_and_bias(weights)[1]) // 4
        step, zero = STREAM_LIMITS[:count] / 127, np.uint8(128)
        x = self._convolved(x, last, weights, (step.repeat(4), zero))
        # `DepthToSpace` would copy byte by byte. Moving one axis at a time is quick.
        pairs = self._moved(x.name, [0, 0, 0, -1, 2], order=[0, 3, 1, 2, 4])
        rows = self._moved(pairs, [-1, 2, 0, 0, 2], order=[0, 2, 1, 3, 4])
        shape = self._node("Mul", self._node("Shape", "z"), np.array([1, count, 1, 1]))
        whole = self._node("Reshape", rows, shape)
        self._node("DequantizeLinear", whole, step, np.full(count, zero))

    def _moved(self, name: str, shape: list[int], order: list[int]) -> str:
        """A 0 in `shape` keeps that side."""
        reshaped = self._node("Reshape", name, self._node("Constant", value_ints=shape))
        return self._node("Transpose", reshaped, perm=order)

    def _node(
        self, operator: str, *inputs: str | np.ndarray | np.generic, **options: object
    ) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(Node(operator, names, output := f"n{len(self.nodes)}", options))
        return output

    def _constant(self, value: np.ndarray | np.generic) -> str:
        self.constants[name := f"c{len(self.constants)}"] = np.asarray(value)
        return name


def _summed(layers: list[Layer]) -> set[int]:
    """The sums and their terms, which need one step for all their channels."""
    sums = {place for place, layer in enumerate(layers) if layer.kind == "add"}
    terms = {term for place in sums for term in layers[place].inputs}
    return sums | terms | {layers[t].inputs[0] for t in terms if layers[t].kind == "enlarge"}


def _scale(ranges: np.ndarray, has_relu: bool, is_summed: bool) -> Scale:
    high = np.maximum(ranges[1], 1e-4)
    if not is_summed:  # all of these have a ReLU
        return high / 255, np.uint8(0)
    low = 0 if has_relu else min(ranges[0].min(), 0)
    step = (high.max() - low) / 255
    return np.full_like(high, step), np.uint8(round(-low / step))


def _rounded(kernel: np.ndarray) -> np.ndarray:
    """Each 3×3 filter keeps its sum, since neighbouring pixels are alike."""
    running = np.rint(kernel.reshape(*kernel.shape[:2], -1).cumsum(axis=2))
    return np.diff(running, prepend=0).reshape(kernel.shape).astype(np.int8)
