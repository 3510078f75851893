"""The frames of a stored image, once its axes have a meaning."""

import numpy as np

from ctc.errors import InputError
from ctc.frames.axes import Reading
from ctc.frames.channels import channel_index, colour_names, is_grey
from ctc.frames.stored import Stored, check_size
from ctc.frames.tiff import TiffImage
from ctc.progress import log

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
        if isinstance(image, TiffImage) and image.lacks_planes:
            self.count = self._frames_taken(image)

    @property
    def channels(self) -> list[str]:
        """The names of all of them. A lone one need have none."""
        axis = next(iter(self._channel), "")
        count = self.image.shape[self.axes.index(axis)] if axis else 1
        names = self._names(axis, count)[:count]
        if len({*names}) == count or (axis == "S" and len(names) == 3):
            return names
        return [f"ch{number}" for number in range(1, count + 1)] if axis else []

    def read(self, t: int = 0) -> np.ndarray:
        return self._read(self._channel | {"T": t})

    def read_channel(self, index: int, t: int) -> np.ndarray:
        """NaN for a frame in which it was not taken."""
        wanted = dict.fromkeys(self._channel, index) | {"T": t}
        if isinstance(self.image, TiffImage) and not self.image.has(self._indices(wanted)):
            return np.full(self.shape, np.nan)
        return self._read(wanted)

    def _indices(self, wanted: dict[str, int]) -> dict[int, int]:
        return {i: wanted[axis] for i, axis in enumerate(self.axes) if axis in wanted}

    def _frames_taken(self, image: TiffImage) -> int:
        taken = [image.has(self._indices(self._channel | {"T": t})) for t in range(self.count)]
        count = [*taken, False].index(False)
        if not count or any(taken[count:]):
            raise InputError(f"{image.name}: not a readable image (frame {count} is missing)")
        if count < self.count:
            log.warning(f"{image.name}: ends after {count} of the {self.count} frames planned")
        return count

    def _names(self, axis: str, count: int) -> list[str]:
        is_colour = axis and "S" in (axis, self.image.axes[self.axes.index(axis)])
        return colour_names(count) if is_colour else self.image.channel_names()

    def _read(self, wanted: dict[str, int]) -> np.ndarray:
        chosen = self._indices(wanted)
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
        return {axis: channel_index(name, channel, count, self._names(axis, count))}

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
