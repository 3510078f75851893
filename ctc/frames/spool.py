"""Keeps a movie's masks on disk between stages, so that memory does not grow with its length."""

import tempfile
from collections.abc import Iterator
from types import TracebackType

import numpy as np

from ctc.regions import Regions


class Spool:
    """A list of `Regions` in an unnamed temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by __exit__)
        self._index: list[tuple[int, int, int, tuple[int, ...]]] = []

    def __enter__(self) -> "Spool":
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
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
        offset, count, runs, shape = self._index[frame]
        self._file.seek(offset)
        values = np.frombuffer(self._file.read(8 * (count + 3 * runs)), np.int64)
        return Regions(shape, values[:count], *values[count:].reshape(3, runs))

    def _store(self, regions: Regions) -> tuple[int, int, int, tuple[int, ...]]:
        offset = self._file.seek(0, 2)
        parts = [regions.labels, regions.owner, regions.start, regions.stop]
        self._file.write(np.concatenate(parts, dtype=np.int64).tobytes())
        return offset, len(regions), len(regions.owner), regions.shape
