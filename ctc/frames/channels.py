"""Picks the channel that shows the cells."""

from collections.abc import Sequence

import numpy as np

from ctc.errors import InputError

Channel = int | str | None  # a number from 1, or a name


def colour_names(count: int) -> list[str]:
    return ["red", "green", "blue"] if count >= 3 else []


def channel_index(name: str, channel: Channel, count: int, names: Sequence[str]) -> int:
    """Names are matched whatever their case, and after numbers: a laser line may be `488`."""
    numbers = [str(number) for number in range(1, count + 1)]
    known = [*numbers, *names[:count]]
    if channel is None:
        raise InputError(f"{name}: has {count} channels; choose with --channel {'|'.join(known)}")
    wanted = str(channel).strip().casefold()
    for choices in numbers, [each.casefold() for each in names[:count]]:
        if wanted in choices:
            return choices.index(wanted)
    raise InputError(f"{name}: has no channel {channel}, only {', '.join(known)}")


def is_grey(colours: np.ndarray) -> bool:
    """Whether the colours, on the first axis, are all alike but for an even alpha channel."""
    has_alpha = len(colours) in (2, 4) and np.ptp(colours[-1]) == 0
    visible = colours[:-1] if has_alpha else colours
    return all(np.array_equal(colour, visible[0]) for colour in visible[1:])
