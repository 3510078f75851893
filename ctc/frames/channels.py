"""Picks the channel that shows the cells."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ctc.errors import InputError

Channel = int | str | None  # a number from 1, or a name
COLOURS = ("red", "green", "blue")


def channel_index(path: Path, channel: Channel, count: int, names: Sequence[str]) -> int:
    """Names are matched whatever their case, and after numbers: a laser line may be `488`."""
    known = [*map(str, range(1, count + 1)), *names[:count]]
    folded = [name.casefold() for name in known]
    if channel is None:
        raise InputError(f"{path}: has {count} channels; choose with --channel {'|'.join(known)}")
    if (wanted := str(channel).strip().casefold()) not in folded:
        raise InputError(f"{path}: has no channel {channel}, only {', '.join(known)}")
    return folded.index(wanted) % count


def one_colour(path: Path, samples: np.ndarray, channel: Channel) -> np.ndarray:
    """`samples` has the colours first. Grey saved as colour needs no choice."""
    if len(samples) in (2, 4) and np.ptp(samples[-1]) == 0:
        samples = samples[:-1]  # an alpha channel
    if channel is None and not (samples != samples[0]).any():
        return samples[0]
    return samples[channel_index(path, channel, len(samples), COLOURS * (len(samples) > 2))]
