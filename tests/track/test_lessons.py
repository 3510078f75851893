"""The linker is fitted on what it will see when it links."""

import numpy as np

import ctc
from ctc.train.linker_clips import View, annotated_movie
from ctc.train.linker_examples import Lesson
from tests.cases import save, save_truth


def test_a_volume_is_measured_with_its_spacing_as_in_linking(tmp_path, monkeypatch):
    movie = ctc.simulate(8, (24, 48, 48), 4, diameter=14, cycle=1000)
    masks, spacing = movie.masks[:, ::3], (1.5, 0.5, 0.5)
    sequence = save(tmp_path / "01", movie.frames[:, ::3], "t{:03}.tif")
    save_truth(tmp_path / "01_GT", masks, movie.lineage)
    clip = annotated_movie(sequence, spacing=spacing).clip(View(), np.random.default_rng(0))
    fitted_on = Lesson(clip).level1_problems()[0].features[0]

    seen = []

    def level1(self, pairs):
        seen.append(pairs.features.values)
        return np.ones(len(pairs.source))

    monkeypatch.setattr("ctc.track.costs.LearnedCosts.level1", level1)
    ctc.link(masks, spacing=spacing)
    np.testing.assert_array_equal(fitted_on, seen[0])
