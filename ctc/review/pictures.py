"""A plane as the page takes it: a JPEG, and its mask as runs of pixels."""

import base64
import gzip
import io
import math
from collections.abc import Iterator

import numpy as np

from ctc.export.camera import Camera, plane_of
from ctc.frames.movie import Movie
from ctc.parallel import stream_map
from ctc.progress import progress
from ctc.regions import Regions
from ctc.results.result import Result

LONGEST_SIDE = 2048
PICTURE_BYTES = 24_000_000  # of all the JPEGs of a report: a long movie gets coarser ones
MAX_SLICES = 5000  # in all frames; a report of more shows its volumes only from above


def mask_step(shape: tuple[int, ...]) -> int:
    return math.ceil(max(shape[-2:]) / LONGEST_SIDE)


def as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()


class Photographer:
    """With a number of `planes`, it takes the best quality at which those fit into a report."""

    def __init__(self, images: Movie | None, planes: int = 0) -> None:
        self.camera = images and Camera(images)
        self.quality, self.shrink = 88, float(mask_step(images.shape)) if images else 1
        while self.camera and self._bytes(self.camera) * planes > PICTURE_BYTES:
            if self.quality > 60:
                self.quality -= 14
            elif max(self.camera.samples[0].shape) / self.shrink > 64:
                self.shrink *= 1.3
            else:
                break

    def line(self, frame: np.ndarray | None, ranks: np.ndarray, z: int | None) -> str:
        """`ranks` is a mask in which the frame's first row of the table is 1."""
        step, jpeg = mask_step(ranks.shape), b""
        if self.camera and frame is not None:
            jpeg = self._jpeg(self.camera, plane_of(frame, z))
        cells = Regions.of(plane_of(ranks, z)[step // 2 :: step, step // 2 :: step])
        runs = np.diff(cells.start, prepend=0), cells.stop - cells.start, cells.labels[cells.owner]
        outlines = gzip.compress(np.array(runs, "<u4").tobytes(), 6, mtime=0)
        return f"{as_text(jpeg)} {as_text(outlines)}"

    def _bytes(self, camera: Camera) -> float:
        return float(np.mean([len(self._jpeg(camera, plane)) for plane in camera.samples]))

    def _jpeg(self, camera: Camera, plane: np.ndarray) -> bytes:
        height, width = (max(1, round(side / self.shrink)) for side in plane.shape)
        camera.picture(plane, (width, height)).save(
            file := io.BytesIO(), "JPEG", quality=self.quality
        )
        return file.getvalue()


def pictures(result: Result) -> Iterator[str]:
    """A line for each frame: the view from above, and then any slices, with commas between."""
    masks, images = result.open_masks(), result.images
    has_slices = len(masks.shape) == 3 and len(masks) * masks.shape[0] <= MAX_SLICES
    views = [None, *range(masks.shape[0] * has_slices)]
    photographer = Photographer(images, len(masks) * len(views))

    def encode(t: int) -> str:
        cells, frame = Regions.of(masks[t]), images[t] if images else None
        ranks = cells.ranks()
        return ",".join(photographer.line(frame, ranks, z) for z in views)

    return progress(stream_map(encode, range(len(masks)), masks.pixels), "drawing", len(masks))
