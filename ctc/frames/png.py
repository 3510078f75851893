"""The image in a PNG file."""

from pathlib import Path

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import PngImageFile

from ctc.errors import InputError
from ctc.frames.stored import check_size, decoding, index_of


class PngImage:
    """Opened by Pillow's class, not by `Image.open`, whose size limit is lower than ours."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, str(path)
        with decoding(path), PngImageFile(path) as png:
            size, colours = (png.height, png.width), len(png.getbands())
            check_size(self.name, size)
            if png.n_frames > 1:
                raise InputError(f"{path}: is animated; save each frame as its own file")
            self._has_palette = png.mode == "P"
            png.verify()
        self.axes = "YXS" if colours > 1 else "YX"
        self.shape: tuple[int, ...] = (*size, colours) if colours > 1 else size

    def channel_names(self) -> list[str]:
        return []

    def read(self, chosen: dict[int, int]) -> np.ndarray:
        with decoding(self.path):
            pixels = self._palette_values() if self._has_palette else self._samples()
        return pixels[index_of(chosen, pixels.ndim)]

    def _samples(self) -> np.ndarray:
        """Pillow would cut 16-bit colour to 8 bits. libpng may add an alpha channel."""
        samples = np.atleast_3d(imagecodecs.png_decode(self.path.read_bytes()))
        return samples[..., : self.shape[2]] if "S" in self.axes else samples[..., 0]

    def _palette_values(self) -> np.ndarray:
        """A palette of greys holds the values; one of colours only shows the indices."""
        with PngImageFile(self.path) as png:
            palette = np.reshape(png.getpalette() or [], (-1, 3))
            is_grey = (palette == palette[:, :1]).all()
            return np.asarray(png.convert("L") if is_grey else png)
