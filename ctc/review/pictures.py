"""Each frame as a JPEG, and its mask as runs of pixels. A volume is seen from above."""

import gzip
import io
import math
from collections.abc import Iterator

import numpy as np
from PIL import Image

from ctc.frames.movie import Movie
from ctc.parallel import stream_map
from ctc.progress import progress
from ctc.regions import Regions
from ctc.results.result import Result

LONGEST_SIDE = 2048
PICTURE_BYTES = 24_000_000  # of all the JPEGs: a long movie gets coarser ones
SAMPLED_FRAMES = 5


def mask_step(shape: tuple[int, ...]) -> int:
    return math.ceil(max(shape[-2:]) / LONGEST_SIDE)


def pictures(result: Result) -> Iterator[tuple[bytes, bytes]]:
    masks = result.open_masks()
    step, camera = mask_step(masks.shape), result.images and _Camera(result.images)

    def encode(t: int) -> tuple[bytes, bytes]:
        cells = Regions.of(_from_above(masks[t])[step // 2 :: step, step // 2 :: step])
        runs = [
            np.diff(cells.start, prepend=0),
            cells.stop - cells.start,
            cells.labels[cells.owner],
        ]
        outlines = gzip.compress(np.array(runs, "<u4").tobytes(), 6, mtime=0)
        return camera.jpeg(t) if camera else b"", outlines

    return progress(stream_map(encode, range(len(masks)), masks.pixels), "drawing", len(masks))


def _from_above(frame: np.ndarray) -> np.ndarray:
    return frame if frame.ndim == 2 else frame.max(axis=0)


class _Camera:
    """One contrast for the whole movie, and the best quality that fits."""

    def __init__(self, movie: Movie) -> None:
        self.movie, step = movie, mask_step(movie.shape)
        times = np.unique(np.linspace(0, len(movie) - 1, SAMPLED_FRAMES).astype(int)).tolist()
        sample = np.array([_from_above(movie[t])[::step, ::step] for t in times], np.float32)
        self.low, middle, high = np.quantile(sample, [0.0005, 0.5, 0.9995]).tolist()
        self.range = high - self.low or float(np.ptp(sample)) or 1
        # On a dark background, dim cells would vanish beside bright ones.
        self.gamma = 0.6 if middle - self.low < 0.15 * self.range else 1
        self.quality, self.shrink = 88, float(step)
        while self._bytes(times) > PICTURE_BYTES and max(movie.shape[-2:]) / self.shrink > 64:
            if self.quality > 60:
                self.quality -= 14
            else:
                self.shrink *= 1.3

    def _bytes(self, times: list[int]) -> float:
        return float(np.mean([len(self.jpeg(t)) for t in times])) * len(self.movie)

    def jpeg(self, t: int) -> bytes:
        image = Image.fromarray(_from_above(self.movie[t]).astype(np.float32))
        size = [max(1, round(side / self.shrink)) for side in image.size]
        small = np.asarray(image.resize((size[0], size[1]), Image.Resampling.BILINEAR))
        grey = 255 * np.clip((small - self.low) / self.range, 0, 1) ** self.gamma
        file = io.BytesIO()
        Image.fromarray(grey.astype(np.uint8)).save(file, "JPEG", quality=self.quality)
        return file.getvalue()
