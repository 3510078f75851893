import pytest

import ctc
from ctc.evaluate.detection import detection_accuracy
from ctc.regions import Regions
from tests.cases import strip

TRUTH, FOUND = strip("123..", "12..."), strip("11.4.", "12.34")


def accuracy(*complete):
    frames = zip(map(Regions.of, TRUTH), map(Regions.of, FOUND), complete, strict=False)
    return detection_accuracy(frames)


def test_complete_frames_give_the_scorers_det():
    assert accuracy(True, True) == ctc.score_arrays(FOUND, true_masks=TRUTH)["DET"]


def test_false_cells_count_only_in_complete_frames():
    assert accuracy(True, False) == pytest.approx(1 - (5 + 10 + 1) / 50)
    assert accuracy(False, False) == pytest.approx(1 - (5 + 10) / 50)
    assert accuracy() is None
