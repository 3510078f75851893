"""Pairs of integers as single keys that sort, and look-ups in which -1 means "none"."""

import numpy as np

_BITS = 32


def pack_keys(first: np.ndarray | int, second: np.ndarray | int) -> np.ndarray:
    """One key for each pair. Keys sort by `first` and then by `second`.

    `first` must be below 2**31, and `second` from 0 to 2**32 - 1.
    """
    return np.asarray(first, np.int64) << _BITS | np.asarray(second, np.int64)


def unpack_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two integers that each key was packed from."""
    return keys >> _BITS, keys & (2**_BITS - 1)


def find_keys(sorted_keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The index in `sorted_keys` of each wanted key, or -1 where it is absent."""
    if not len(sorted_keys):
        return np.full(np.shape(wanted), -1)
    index = np.searchsorted(sorted_keys, wanted)
    return np.where(sorted_keys.take(index, mode="clip") == wanted, index, -1)


def take_or(values: np.ndarray, index: np.ndarray, fill: float) -> np.ndarray:
    """`values[index]`, with `fill` wherever the index is -1."""
    return np.append(values, fill)[index]
