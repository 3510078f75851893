"""Decides what a stored image's axes mean: T time, Z slice, C channel, S colour, Y and X."""

from dataclasses import dataclass

from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.frames.formats import MicroscopeFile
from ctc.frames.positions import Position
from ctc.frames.stored import Stored, size_text

KNOWN = set("TZCSYX")
MEANINGS = {"T": "time", "Z": "slice", "C": "channel"}
MAX_CHANNELS = 4  # an unnamed axis this short is as likely to be channels as slices


@dataclass(frozen=True)
class Reading:
    """How an image is to be read."""

    channel: Channel = None
    axes: str | None = None
    labels: bool = False  # masks have no channel to choose
    position: Position = None
    names: str | None = None  # what the parts of a folder's file names mean


def stack_axes(image: Stored, reading: Reading) -> str:
    """Of a file that is a whole movie."""
    if reading.axes:
        return _given(image, reading, is_frame=False)
    axes = image.axes
    only_slices = "Z" in axes and "T" not in axes  # so ImageJ calls the planes of any plain stack
    only_slices &= not isinstance(image, MicroscopeFile)
    if set(axes) - KNOWN or only_slices or (reading.labels and "C" in axes):
        raise InputError(
            f"{image.name}: does not say which planes of its {size_text(image.shape)} are frames; "
            + _advice(image, reading, is_frame=False)
        )
    return axes


def frame_axes(image: Stored, reading: Reading) -> str:
    """Of a file that is one frame, so that its unnamed planes are slices."""
    if reading.axes:
        return _given(image, reading, is_frame=True)
    axes = "".join(axis if axis in KNOWN else "Z" for axis in image.axes)
    if "T" in axes or axes.count("Z") > 1:
        raise InputError(
            f"{image.name}: a stack with axes {image.axes}, not a frame; give that file as the "
            "input, or name a frame's axes, as in --axes ZCYX"
        )
    if reading.labels and "C" in axes:
        raise InputError(f"{image.name}: has channels; {_advice(image, reading, is_frame=True)}")
    return axes


def array_axes(image: Stored, reading: Reading) -> str:
    if reading.axes:
        return _given(image, reading, is_frame=False)
    if "T" not in image.axes:
        raise InputError('an array needs axes (t, [z,] y, x), or their names, as in axes="TZCYX"')
    if reading.channel is not None:
        raise InputError('to choose a channel, name the array\'s axes, as in axes="TCYX"')
    return image.axes.replace("Q", "Z")


def check_is_volume(image: Stored, axes: str, reading: Reading) -> None:
    """Refuses slices that nobody named, where the shape suggests channels."""
    if reading.axes or "Z" not in axes or "Z" in image.axes or "C" in axes:
        return
    depth, width = (image.shape[axes.index(axis)] for axis in "ZX")
    if width <= MAX_CHANNELS and (width < depth or not reading.labels):
        count, as_channels = width, axes.replace("ZYX", "YXC")
    elif 1 < depth <= MAX_CHANNELS and not reading.labels:
        count, as_channels = depth, axes.replace("Z", "C")
    else:
        return
    remedy = (
        "save one label image" if reading.labels else f"give --axes {as_channels} and --channel"
    )
    raise InputError(
        f"{image.name}: the {count} in {size_text(image.shape)} looks like channels; {remedy}, "
        f"or --axes {axes} for slices"
    )


def _given(image: Stored, reading: Reading, is_frame: bool) -> str:
    axes = _own_letters(image, reading, is_frame)
    one_each = len(set(axes)) == len(axes) == len(image.axes)
    if not (one_each and set("YX") <= set(axes) <= KNOWN):
        raise InputError(
            f"{image.name}: --axes {reading.axes} does not fit its {size_text(image.shape)}; "
            + _advice(image, reading, is_frame)
        )
    return axes


def _own_letters(image: Stored, reading: Reading, is_frame: bool) -> str:
    """One `--axes` serves images and their masks, though either may be a stack or a folder."""
    axes = (reading.axes or "").strip().upper()
    needed = len(image.axes.removesuffix("S"))
    if reading.labels and "C" in axes:
        axes = axes.replace("C", "")
        if "T" not in axes and len(axes) < needed:  # they were those of a file in a folder
            axes = "T" + axes
    if is_frame:
        axes = axes.replace("T", "", 1)
    colours_left_out = image.axes.endswith("S") and len(axes) == needed
    return axes + "S" if colours_left_out else axes


def _advice(image: Stored, reading: Reading, is_frame: bool) -> str:
    allowed = "Z" if is_frame else "TZ"
    if not reading.labels:
        allowed += "C"
    example = _likely_axes(image, allowed)
    if example is None:
        return "give that file as the input" if is_frame else "save one channel of one position"
    letters = ", ".join(f"{axis} {MEANINGS[axis]}" for axis in allowed)
    advice = f"name each axis ({letters}), as in --axes {example}"
    if reading.labels and "C" in image.axes:
        advice += ", or save the channel of labels on its own"
    return advice


def _likely_axes(image: Stored, allowed: str) -> str | None:
    """Axes that would be accepted, if there are any."""
    axes = image.axes.removesuffix("S")
    outer = axes[:-2]
    named = {axis for axis in outer if axis in allowed and axis != "Z"}  # ImageJ's Z means little
    spare = [letter for letter in allowed if letter not in named]
    if len(outer) - len(named) > len(spare):
        return None
    if outer and "C" in spare and image.shape[len(axes) - 1] <= MAX_CHANNELS:
        return allowed[: len(outer) - 1] + "YXC"
    return "".join(axis if axis in named else spare.pop(0) for axis in outer) + "YX"
