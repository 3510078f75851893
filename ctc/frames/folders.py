"""A movie from a folder's files."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ctc.errors import InputError
from ctc.frames.axes import Reading, check_is_volume
from ctc.frames.channels import channel_index
from ctc.frames.files import (
    frame_numbers,
    is_challenge_start,
)
from ctc.frames.grouping import Group
from ctc.frames.images import FrameFiles, open_frame, open_image
from ctc.frames.metadata import calibration_of, recorded_times
from ctc.frames.movie import Movie
from ctc.frames.stacks import checked, movie_of_stack
from ctc.frames.stored import size_text


def movie_of_folder(
    folder: Path, paths: list[Path], reading: Reading, minutes: dict[int, float] | None = None
) -> Movie:
    """`minutes` are given where the names hold more than a frame's number."""
    frames = FrameFiles(reading)
    first = frames.open(paths[0])
    is_volume = "Z" in first.axes
    if is_volume and len(paths) == 1 and not (reading.axes or is_challenge_start(paths[0])):
        raise InputError(
            f"{paths[0]}: its {first.shape[0]} planes may be frames or slices; give that file as "
            "the input, with --axes TYX or ZYX"
        )
    check_is_volume(first.image, first.axes, reading)
    times = {}
    for t, path in enumerate(paths):
        frame = frames.open(path)
        if frame.shape != first.shape:
            raise InputError(
                f"{path}: is {size_text(frame.shape)}, but {paths[0].name} is "
                f"{size_text(first.shape)}"
            )
        if own_times := recorded_times(frame.image):
            times[t] = min(own_times.values())

    def read(t: int) -> np.ndarray:
        return checked(frames.open(paths[t]).read(), str(paths[t]), reading)

    def read_channel(index: int, t: int) -> np.ndarray:
        return frames.open(paths[t]).read_channel(index, 0)

    return Movie(
        str(folder),
        len(paths),
        first.shape,
        read,
        folder,
        files=tuple(paths),
        digits=min(map(len, frame_numbers(paths))) if minutes is None else 0,
        calibration=calibration_of(first.image, is_volume, len(paths), minutes or times),
        channels={name: partial(read_channel, i) for i, name in enumerate(first.channels)},
    )


def movie_of_group(folder: Path, group: Group, reading: Reading) -> Movie:
    """Only the tracked channel must have every frame."""
    names = [*group.frames]
    tracked = names[0]
    if len(names) > 1:
        tracked = names[channel_index(str(folder), reading.channel, len(names), names)]
        reading = replace(reading, channel=None)
    frames = group.frames[tracked]
    first, depth = next(filter(None, frames))[0], max(map(len, frames))
    if lacking := [t for t, slices in enumerate(frames) if len(slices) < depth]:
        raise InputError(f"{first}: a file of frame {lacking[0]} of this movie is missing")
    files = tuple(path for own in group.frames.values() for slices in own for path in slices)
    if len(frames) == 1 and "T" in open_image(first).axes:
        paths = {name: own[0][0] for name, own in group.frames.items()}
        stacks = {
            n: movie_of_stack(p, open_image(p, whole=True), reading) for n, p in paths.items()
        }
        for stack in stacks.values():
            stack.check_matches(stacks[tracked])
        movie, readers = stacks[tracked], {name: stack.read for name, stack in stacks.items()}
    else:
        movie = movie_of_folder(folder, [slices[0] for slices in frames], reading, group.minutes)
        shape = (depth, *movie.shape) if depth > 1 else movie.shape

        def read(name: str, t: int) -> np.ndarray:
            if len(slices := group.frames[name][t]) < depth:
                return np.full(shape, np.nan)
            planes = [checked(open_frame(p, reading).read(), str(p), reading) for p in slices]
            if any(plane.shape != shape[depth > 1 :] for plane in planes):
                raise InputError(f"{slices[0]}: is not of the size of {first.name}")
            return np.reshape(planes, shape)

        readers = {name: partial(read, name) for name in names}
        if depth > 1:  # a slice's file does not say how far the next is
            calibration = replace(movie.calibration, spacing=None)
            movie = replace(movie, shape=shape, calibration=calibration)
    channels = readers if len(names) > 1 else movie.channels
    return replace(movie, read=readers[tracked], path=folder, files=files, channels=channels)
