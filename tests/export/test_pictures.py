import shutil
import sys

import av
import numpy as np
import pytest

import ctc
from ctc import InputError
from tests.cases import save_family, save_result, strip


@pytest.mark.parametrize("with_images", [True, False])
def test_a_video_shows_each_frames_outlines_clock_and_bar(movie, tmp_path, with_images):
    result = ctc.link(movie.masks, images=movie.frames if with_images else None, interval=20)
    with av.open(ctc.write_export(result, tmp_path / "a.mp4")) as file:
        frames = np.array([f.to_ndarray(format="rgb24") for f in file.decode(video=0)], int)
    assert frames.shape == (12, 576, 720, 3)
    for frame, mask in zip(frames, movie.masks, strict=True):
        y, x = np.nonzero(np.ptp(frame, axis=2) > 90)
        assert (mask[(y / 4.5).astype(int), (x / 4.5).astype(int)] > 0).mean() > 0.8
        assert frame[563, 630:700].min() > 200
    assert (frames[:, :35, :100].min(axis=3) > 200).sum(axis=(1, 2)).min() > 100


def test_without_the_encoder(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"\[video\]"):
        ctc.write_export(save_family(tmp_path), tmp_path / "a.mp4")


def test_trees_have_a_line_for_each_life_in_its_colour(tmp_path):
    result = ctc.load(save_family(tmp_path), interval=60)
    forks, *by_fate = ctc.figure(result, colour_by="fate").axes[0].lines
    assert forks.get_xdata()[[0, 3]].tolist() == [4, 4]
    spans = [line.get_xdata().reshape(-1, 3)[:, :2].tolist() for line in by_fate]
    assert sorted(spans) == [[[0, 1]], [[0, 4]], [[4, 6], [4, 6]]]
    trees, key = ctc.figure(result, colour_by="label").axes
    assert (len(trees.lines), key.get_ylabel()) == (6, "label")
    with pytest.raises(InputError, match="one of trees"):
        ctc.figure(result, "pie")


@pytest.mark.parametrize(
    ("suffix", "figure", "start"),
    [("svg", "trees", b"<?xml"), ("pdf", "charts", b"%PDF"), ("PNG", "frame", b"\x89PNG")],
)
def test_each_figure_of_a_volume_without_images_and_of_nothing(tmp_path, suffix, figure, start):
    family = save_family(tmp_path, 3)
    shutil.rmtree(tmp_path / "01")
    for folder in family, save_result(tmp_path / "none", strip(".."), []):
        path = ctc.write_export(folder, folder / f"a.{suffix}", figure=figure)
        assert path.read_bytes().startswith(start)
        assert len(ctc.tabulate(folder, "movie")) == 1
