"""Picks one of the movies that a file or a folder holds."""

import re
from collections.abc import Sequence

from ctc.errors import InputError

Position = int | str | None  # a name, or a number from 1
SHOWN = 12


def position_names(given: Sequence[str | None]) -> list[str]:
    """Each names a folder, so they are plain and distinct. One movie alone has none."""
    names = [re.sub(r"[^\w+#()-]+", "_", name or "").strip("_")[:80] for name in given]
    if all(names) and len({name.casefold() for name in names}) == len(names):
        return names if len(names) > 1 else []
    numbered = [f"pos{n}_{name}".rstrip("_") for n, name in enumerate(names, 1)]
    return numbered if len(names) > 1 else []


def position_index(source: str, names: Sequence[str], position: Position) -> int:
    listed = ", ".join(names[:SHOWN]) + ", …" * (len(names) > SHOWN)
    if position is None:
        if names:
            raise InputError(
                f"{source}: holds {len(names)} positions ({listed}); choose one with --position, "
                "or in Python give it to run_many"
            )
        return 0
    for choices in names, range(1, max(len(names), 1) + 1):
        if (wanted := str(position).casefold()) in (known := [str(c).casefold() for c in choices]):
            return known.index(wanted)
    raise InputError(f"{source}: has no position {position}" + f", only {listed}" * bool(names))
