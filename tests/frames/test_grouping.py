from itertools import product

import numpy as np
import pytest
import tifffile

import ctc
from ctc import InputError
from ctc.frames.opening import open_movie


def save_named(folder, form, *values):
    """Each file holds its place among `values`, as the digits of a number."""
    for index in np.ndindex(*map(len, values)):
        name = form.format(*(own[i] for own, i in zip(values, index, strict=True)))
        value = int("".join(map(str, index)))
        tifffile.imwrite(folder / f"{name}.tif", np.full((6, 8), value, np.uint16))


@pytest.mark.parametrize(
    ("form", "places", "channels", "times", "found", "interval"),
    [
        ("p_{}_{}_t{}", ["A01", "B01"], ["DAPI", "GFP"], [8, 9, 10], ["A01", "B01"], None),
        ("{}_w{}_T{:03}", ["C03_s1", "C03_s2"], [1, 2], [1, 2, 3], ["C03_s1", "C03_s2"], None),
        ("{}_w{}_t{}", ["C03", "C04"], ["1GFP", "2Cy5"], [0, 5, 10], ["C03", "C04"], None),
        ("e xy{}c{}t{}", ["01", "02"], [1, 2], [1, 2, 3], ["xy01", "xy02"], None),
        (
            "{}f01p01-ch{}sk{}fk1",
            ["r01c01", "r02c01"],
            [1, 2],
            [1, 2, 3],
            ["r01c01", "r02c01"],
            None,
        ),
        (
            "V1_{}_{}_{}",
            ["A1_1", "A1_2"],
            ["Green", "Phase"],
            ["00d23h30m", "01d00h00m", "01d00h30m"],
            ["A1_1", "A1_2"],
            30,
        ),
        (
            "Pos_{}_{}_{}",
            [9, 10],
            ["H2B", "mCherry"],
            ["2024-05-31_23-50", "2024-06-01_00-00", "2024-06-01_00-10"],
            ["9", "10"],
            10,
        ),
        ("{}-{}-{}", ["B2", "B10"], ["BF", "YFP"], [1, 2, 3], ["B2", "B10"], None),
    ],
)
def test_names_as_microscopes_write_them(tmp_path, form, places, channels, times, found, interval):
    save_named(tmp_path, form, places, channels, times)
    tifffile.imwrite(tmp_path / "a_Thumb_t1.tif", np.zeros((2, 2), np.uint8))
    assert ctc.positions(tmp_path) == found
    movie = open_movie(tmp_path, 2, position=found[1])
    assert [frame[0, 0] for frame in movie] == [110, 111, 112]
    assert [read(1)[0, 0] for read in movie.channels.values()] == [101, 111]
    assert movie.calibration.interval == interval


def test_what_is_ambiguous_is_settled_by_a_pattern(tmp_path):
    save_named(tmp_path, "{}_{}_{}", ["drug", "mock"], [1, 2], [1, 2, 3])
    with pytest.raises(InputError, match=r"cannot tell what drug and mock stand for.*--names"):
        ctc.positions(tmp_path)
    movie = open_movie(tmp_path, position="mock", names="{well}_{slice}_{time}.tif")
    assert movie[2][:, 0, 0].tolist() == [102, 112]
    for names, message in [
        ("{well}_{any}_{time}", "is the same frame as"),
        ("{well}-{time}", "is not named like"),
        ("{wel}", "its fields are"),
    ]:
        with pytest.raises(InputError, match=message):
            open_movie(tmp_path, names=names)


def test_missing_and_odd_files_are_named(tmp_path):
    save_named(tmp_path, "A1_c{}_t{}", [1, 2], range(4))
    (tmp_path / "A1_c2_t1.tif").unlink()
    assert np.isnan(open_movie(tmp_path, 1).channels["c2"](1)).all()
    with pytest.raises(InputError, match="frame 1 of this movie is missing"):
        open_movie(tmp_path, 2)
    tifffile.imwrite(tmp_path / "A1_c2_t0.tif", np.zeros((3, 3), np.uint8))
    with pytest.raises(InputError, match="is not of the size of"):
        open_movie(tmp_path, 1).channels["c2"](0)
    (tmp_path / "A1_c1_t1.tif").unlink()
    with pytest.raises(InputError, match="frame 1 of this movie is missing"):
        open_movie(tmp_path, 1)


def test_a_stack_for_each_well_and_channel(tmp_path):
    for n, (well, channel) in enumerate(product(["mock 1", "drug 1"], ["GFP", "RFP"])):
        stack = np.full((5, 6, 8), n, np.uint16)
        tifffile.imwrite(
            tmp_path / f"{well}_{channel}.tif", stack, imagej=True, metadata={"axes": "TYX"}
        )
    assert ctc.positions(tmp_path) == ["drug", "mock"]
    assert [frame[0, 0] for frame in open_movie(tmp_path, "rfp", position="drug")] == [3] * 5


@pytest.mark.parametrize("form", ["20240531_{:04}", "20240531T{:04}", "2024-05-31_10-20_{:03}"])
def test_a_date_before_the_frames_number_is_no_clock(tmp_path, form):
    save_named(tmp_path, form, [59, 60, 61])
    movie = open_movie(tmp_path)
    assert (len(movie), movie.calibration.interval) == (3, None)
