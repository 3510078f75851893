"""Keeps a movie's masks on disk between stages, so that memory does not grow with its length."""

import os
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ctc.regions import Regions


class _Entry(NamedTuple):
    """Where a frame is stored: its labels, then the owners, starts and stops of its runs."""

    offset: int
    size: int  # bytes
    labels: int
    shape: tuple[int, ...]


class Spool:
    """A list of `Regions` in an unnamed temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by __exit__)
        self._index: list[_Entry] = []

    def __enter__(self) -> Spool:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._index)

    def __iter__(self) -> Iterator[Regions]:
        return (self[frame] for frame in range(len(self)))

    def append(self, regions: Regions) -> None:
        self._index.append(self._store(regions))

    def __setitem__(self, frame: int, regions: Regions) -> None:
        self._index[frame] = self._store(regions)

    def __getitem__(self, frame: int) -> Regions:
        entry = self._index[frame]
        self._file.seek(entry.offset)
        values = np.frombuffer(self._file.read(entry.size), np.int64)
        labels, runs = values[: entry.labels], values[entry.labels :]
        return Regions(entry.shape, labels, *runs.reshape(3, len(runs) // 3))

    def _store(self, regions: Regions) -> _Entry:
        offset = self._file.seek(0, os.SEEK_END)
        parts = [regions.labels, regions.owner, regions.start, regions.stop]
        size = self._file.write(np.concatenate(parts, dtype=np.int64).tobytes())
        return _Entry(offset, size, len(regions), regions.shape)
