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


def distinct(keys: np.ndarray) -> np.ndarray:
    """`np.unique`, by sorting: numpy's own hashing takes many times as long."""
    keys = np.sort(keys)
    return np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]])


def numbered_from_zero(indices: np.ndarray) -> np.ndarray:
    """Each one's place among the distinct indices. Takes a table as long as their range."""
    if not len(indices):
        return indices
    offsets = indices - indices.min()
    return (np.cumsum(np.bincount(offsets) > 0) - 1)[offsets]


def among(indices: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`np.isin` without its checks, which take most of a frame's time. Takes such a table too."""
    both = np.concatenate([indices, others])
    low, high = (both.min(), both.max()) if len(both) else (0, 0)
    is_other = np.zeros(high - low + 1, bool)
    is_other[others - low] = True
    return is_other[indices - low]


def rows_of(table: np.ndarray, index: np.ndarray) -> np.ndarray:
    """`table[index]`, which takes ten times as long where the rows are short."""
    return table.take(index, axis=0)


def take_or(values: np.ndarray, index: np.ndarray, fill: float) -> np.ndarray:
    """`values[index]`, with `fill` wherever the index is -1."""
    return np.append(values, fill)[index]
