"""Shows a movie's frames in 8 bits."""

import numpy as np
from PIL import Image

from ctc.frames.movie import Movie

SAMPLED_FRAMES, SAMPLED_SIDE = 5, 2048


def plane_of(frame: np.ndarray, z: int | None = None) -> np.ndarray:
    """Without a slice, a volume is seen from above."""
    if frame.ndim == 2:
        return frame
    return frame.max(axis=0) if z is None else frame[z]


class Camera:
    """One contrast for the whole movie."""

    def __init__(self, movie: Movie) -> None:
        step = max(movie.shape) // SAMPLED_SIDE + 1
        times = np.unique(np.linspace(0, len(movie) - 1, SAMPLED_FRAMES).astype(int)).tolist()
        self.samples = [plane_of(movie[t]) for t in times]
        sample = np.array([plane[::step, ::step] for plane in self.samples], np.float32)
        self.low, middle, high = np.quantile(sample, [0.0005, 0.5, 0.9995]).tolist()
        self.range = high - self.low or float(np.ptp(sample)) or 1
        # On a dark background, dim cells would vanish beside bright ones.
        self.gamma = 0.6 if middle - self.low < 0.15 * self.range else 1

    def picture(self, plane: np.ndarray, size: tuple[int, int]) -> Image.Image:
        """`size` is the width and the height."""
        image = Image.fromarray(plane.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
        grey = 255 * np.clip((np.asarray(image) - self.low) / self.range, 0, 1) ** self.gamma
        return Image.fromarray(grey.astype(np.uint8))
