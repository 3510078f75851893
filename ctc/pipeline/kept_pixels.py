"""Saves decoding the frames again, when their cells are settled only after the whole movie."""

import tempfile
from collections.abc import Iterable, Iterator

import numpy as np

from ctc.candidates import Candidates
from ctc.frames.movie import Movie
from ctc.parallel import stream_map
from ctc.regions import Regions
from ctc.track.detections import measured_pixels

MOST_BYTES = 100_000_000  # on disk; the frames after that are decoded again


class KeptPixels:
    """Those that measuring any of the candidates would read, in an unnamed temporary file."""

    def __init__(self, movie: Movie) -> None:
        self._movie, self._types = movie, list[np.dtype]()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `close`)

    def close(self) -> None:
        self._file.close()

    def keeping(
        self, segmented: Iterable[tuple[Regions, Candidates, np.ndarray]]
    ) -> Iterator[tuple[Regions, Candidates]]:
        for t, (cells, candidates, frame) in enumerate(segmented):
            if t == len(self._types) and self._file.tell() + frame.nbytes < MOST_BYTES:
                self._keep(frame, measured_pixels(cells, candidates.regions))
            yield cells, candidates

    def frames(self) -> Iterator[np.ndarray]:
        """With 0 for the pixels that were not kept."""
        movie = self._movie
        self._file.seek(0)
        for kind in self._types:
            bits = np.frombuffer(self._file.read((movie.pixels + 7) // 8), np.uint8)
            kept = np.unpackbits(bits, count=movie.pixels).view(bool).reshape(movie.shape)
            frame, size = np.zeros(movie.shape, kind), int(np.count_nonzero(kept)) * kind.itemsize
            frame[kept] = np.frombuffer(self._file.read(size), kind)
            yield frame
        yield from stream_map(movie.read, range(len(self._types), len(movie)), movie.pixels)

    def _keep(self, frame: np.ndarray, kept: np.ndarray) -> None:
        self._file.write(np.packbits(kept).tobytes() + frame[kept].tobytes())
        self._types.append(frame.dtype)
