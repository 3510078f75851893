from contextlib import closing

import numpy as np
import pytest

from ctc.candidates import FAINT, Candidates
from ctc.frames.movie import Movie
from ctc.pipeline import kept_pixels
from ctc.regions import Regions
from ctc.track.detections import detect
from tests.cases import discs

SHAPE = 61, 83
CELLS, FAINT_CELL = (Regions.of(discs(SHAPE, [place])) for place in [(20, 20), (40, 60)])
CANDIDATES = Candidates.of(FAINT, FAINT_CELL, np.zeros((1, 2), int), 0)


@pytest.mark.parametrize(("room", "read_again"), [(10**6, []), (12_000, [2, 3]), (0, [0, 1, 2, 3])])
def test_cells_measure_the_same_and_only_frames_without_room_are_read_again(
    monkeypatch, room, read_again
):
    monkeypatch.setattr(kept_pixels, "MOST_BYTES", room)
    frames, reads = np.random.default_rng(0).integers(4000, size=(4, *SHAPE), dtype=np.uint16), []
    movie = Movie("noise", len(frames), SHAPE, lambda t: reads.append(t) or frames[t])
    with closing(kept_pixels.KeptPixels(movie)) as pixels:
        list(pixels.keeping((CELLS, CANDIDATES, frame) for frame in frames))
        for kept, whole in zip(pixels.frames(), frames, strict=True):
            looks = (detect(0, CELLS + FAINT_CELL, image, None).look for image in (kept, whole))
            np.testing.assert_array_equal(*looks)
    assert sorted(reads) == read_again
