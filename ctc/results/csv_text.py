"""CSV text a column at a time, which is ten times as fast as a value at a time.

A column is an array of bytes, `(characters, values)`, in which 0 stands for no character.
"""

from collections.abc import Sequence

import numpy as np


def decimals(values: np.ndarray, places: int = 0) -> np.ndarray:
    """As `%.{places}f` gives them, for finite values of up to 12 digits. NaN is left blank."""
    is_known = ~np.isnan(values)
    size = np.where(is_known, np.abs(values.astype(float)), 0)
    scaled = size * 10**places
    left = np.rint(scaled).astype(np.int64)
    # The product is itself rounded, which can tip a value that is close to a half.
    for row in np.flatnonzero(np.abs(scaled - left) > 0.499):
        left[row] = int(f"{size[row]:.{places}f}".replace(".", ""))
    backwards = []
    for place in range(max(len(str(left.max(initial=0))), places + 1)):
        if place == places > 0:
            backwards.append(np.full(len(values), ord(".")))
        rest, is_shown = left // 10, (left > 0) | (place <= places)
        backwards.append((left - 10 * rest + ord("0")) * is_shown)
        left = rest
    backwards.append((values < 0) * ord("-"))
    return np.array(backwards[::-1], np.uint8) * is_known


def words(choices: Sequence[str], chosen: np.ndarray) -> np.ndarray:
    """The choices are ASCII, and need no quotes."""
    letters = np.array(choices, bytes)[:, None].view(np.uint8)
    return letters[chosen].T


def csv_lines(columns: list[np.ndarray]) -> bytes:
    comma = np.full((1, columns[0].shape[1]), ord(","), np.uint8)
    text = np.concatenate([part for column in columns for part in (column, comma)])
    text[-1] = ord("\n")
    return text[text.any(axis=1)].T.tobytes().translate(None, b"\0")
