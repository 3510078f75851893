"""The frames of a stored image, once its axes have a meaning."""

import numpy as np

from ctc.errors import InputError
from ctc.frames.axes import Reading
from ctc.frames.channels import channel_index, colour_names, is_grey
from ctc.frames.stored import Stored, check_size

MAX_FRAMES = 1_000_000


class Planes:
    """One frame for each T, of one channel."""

    def __init__(self, image: Stored, axes: str, reading: Reading) -> None:
        self.image, self.axes, self._labels = image, axes, reading.labels
        sizes = dict(zip(axes, image.shape, strict=True))
        self.shape = tuple(sizes[axis] for axis in "ZYX" if axis in sizes)
        self.count = sizes.get("T", 1)
        check_size(image.name, self.shape)
        if self.count > MAX_FRAMES:
            raise InputError(f"{image.name}: is over the limit of {MAX_FRAMES:,} frames")
        self._channel = self._choose(reading)

    def read(self, t: int = 0) -> np.ndarray:
        wanted = self._channel | {"T": t}
        chosen = {i: wanted[axis] for i, axis in enumerate(self.axes) if axis in wanted}
        left = [axis for axis in self.axes if axis not in wanted]
        order = [left.index(axis) for axis in "SZYX" if axis in left]
        frame = self.image.read(chosen).transpose(order)
        return self._grey(frame) if "S" in left else frame

    def _choose(self, reading: Reading) -> dict[str, int]:
        """The channel's index on its axis. Colours need no choice if they turn out to be grey."""
        name, channel = self.image.name, reading.channel
        axis = next((axis for axis in "CS" if axis in self.axes), None)
        if axis is None:
            if channel is not None:
                channel_index(name, channel, 1, self.image.channel_names())
            return {}
        position = self.axes.index(axis)
        count = self.image.shape[position]
        if channel is None and count == 1:
            return {axis: 0}
        if channel is None and axis == "S":
            return {}
        is_colour = "S" in (axis, self.image.axes[position])
        names = colour_names(count) if is_colour else self.image.channel_names()
        return {axis: channel_index(name, channel, count, names)}

    def _grey(self, colours: np.ndarray) -> np.ndarray:
        if is_grey(colours):
            return colours[0]
        if self._labels:
            raise InputError(
                f"{self.image.name}: is in colour, as a picture of masks is; save the labels "
                "themselves, as a 16-bit or 32-bit grey image"
            )
        count = len(colours)
        return colours[channel_index(self.image.name, None, count, colour_names(count))]
