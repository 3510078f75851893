import pytest

from ctc import InputError
from ctc.calibration import Calibration

UNEVEN = Calibration(interval=1, times=(0, 1, 2, 12))


def test_each_frames_time():
    assert Calibration().minutes(3) is None
    assert Calibration(interval=2).minutes(3).tolist() == [0, 2, 4]
    assert UNEVEN.minutes(4).tolist() == [0, 1, 2, 12]
    with pytest.raises(InputError, match="times for only 4"):
        UNEVEN.minutes(5)


def test_a_given_interval_overrides_the_times():
    assert Calibration(interval=5) | UNEVEN == Calibration(interval=5)
    assert UNEVEN | Calibration(interval=5) == UNEVEN
    assert Calibration(0.5) | UNEVEN == Calibration(0.5, 1, None, UNEVEN.times)
