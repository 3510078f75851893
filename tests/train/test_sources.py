"""The forms in which people have their outlines."""

import logging
import re

import numpy as np
import pytest
import tifffile
from PIL import Image
from roifile import ROI_TYPE, ImagejRoi, roiwrite

import ctc
from ctc import InputError
from ctc.evaluate.instances import CellCounts
from ctc.recipe import find_recipe, read_recipe
from ctc.regions import renumber
from ctc.results.truth import write_sequence
from ctc.train import pool
from ctc.train.held_out import Scores
from ctc.train.outcome import report_outcome
from ctc.train.pool import DataOptions, read_pool
from tests.cases import discs, photo, save

MASK = discs((80, 120), [(20, 20), (50, 60), (30, 100)], 11)
IMAGE = (255 * photo(MASK)).astype(np.uint8)


def read(path, **reading):
    return read_pool([path], None, {}, DataOptions(**{"drawn": "all"} | reading), "cpu")[0]


def samples(path, **reading):
    own = read(path, **reading)
    return [each.frame.read() for each in own.training + own.held_out]


def write(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)


def box(top, left, bottom, right, **fields):
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    roi = ImagejRoi.frompoints(corners)
    for name, value in fields.items():
        setattr(roi, name, value)
    return roi


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("a.tif", "a_masks.tif"),
        ("well 1.TIF", "Well 1_Mask.png"),
        ("001_img.png", "001_masks.png"),
        ("a.png", "a_cp_masks.png"),
        ("a.b.tiff", "a.b-labels.tif"),
        ("images/a.tif", "masks/a.tif"),
    ],
)
def test_an_image_is_paired_with_its_masks(tmp_path, image, mask):
    write(tmp_path / image, IMAGE)
    write(tmp_path / mask, MASK)
    (tmp_path / "._a.tif").write_text("junk")
    (sample,) = samples(tmp_path)
    assert np.array_equal(sample.frame, IMAGE) and np.array_equal(sample.annotation.every, MASK)


@pytest.mark.parametrize("binary", [MASK > 0, np.uint8(255) * (MASK > 0), np.uint8(1) + (MASK > 0)])
def test_each_piece_of_a_binary_mask_is_a_cell(tmp_path, binary):
    write(tmp_path / "mine" / "a.tif", IMAGE)
    write(tmp_path / "mine" / "a_masks.png", binary)
    save(tmp_path / "challenge" / "01", [IMAGE], "t{:03}.tif")
    save(tmp_path / "challenge" / "01_ST" / "SEG", [binary], "man_seg{:03}.tif")
    for folder in ("mine", "challenge"):
        assert read(tmp_path / folder).training[0].areas.tolist() == [377] * 3


def test_no_image_is_left_out_without_a_notice(tmp_path, caplog):
    for name in ("a", "alone", "blank"):
        write(tmp_path / f"{name}.tif", IMAGE)
    for name, mask in ("a", MASK), ("stray", MASK), ("blank", 0 * MASK):
        write(tmp_path / f"{name}_masks.tif", mask)
    assert len(samples(tmp_path)) == 1
    assert [message.partition(": ")[2] for message in caplog.messages] == [
        "1 left out, without masks: alone.tif",
        "1 left out, without image: stray_masks.tif",
        "1 left out, as nothing is drawn: blank.tif",
    ]


def test_rois_are_filled_as_imagej_fills_them(tmp_path, caplog):
    write(tmp_path / "a.tif", IMAGE)
    oval = ImagejRoi(roitype=ROI_TYPE.OVAL, top=40, left=40, bottom=60, right=70, name="oval")
    rings = [0, 80, 10, 1, 110, 10, 1, 110, 40, 1, 80, 40, 4, 0, 90, 20, 1, 99, 20, 1, 99, 30]
    rings = np.array([*rings, 1, 90, 30, 4], np.float32)
    holed = ImagejRoi(roitype=ROI_TYPE.RECT, top=10, left=80, bottom=40, right=110, name="holed")
    holed.multi_coordinates, holed.shape_roi_size = rings, len(rings)
    line = box(0, 0, 9, 9, roitype=ROI_TYPE.POLYLINE)
    roiwrite(tmp_path / "a_RoiSet.zip", [box(5, 10, 15, 30), oval, holed, line])
    cells = samples(tmp_path)[0].annotation.every
    assert np.array_equal(np.argwhere(cells == 1)[[0, -1]], [[5, 10], [14, 29]])
    assert np.bincount(cells.ravel())[1:] == pytest.approx([200, 150 * np.pi, 810], rel=0.02)
    assert "left out 1 of its ROIs" in caplog.text


@pytest.mark.parametrize("outlines", ["labels.tif", "RoiSet.zip"])
def test_a_movie_teaches_its_drawn_frames_of_one_channel(tmp_path, outlines):
    frames = np.stack([np.stack([0 * IMAGE, IMAGE // (t + 1)]) for t in range(5)])
    tifffile.imwrite(tmp_path / "movie.tif", frames, imagej=True, metadata={"axes": "TCYX"})
    labels = np.zeros((5, *MASK.shape), np.uint16)
    labels[[1, 3], 5:15, 10:30] = 7
    tifffile.imwrite(tmp_path / "labels.tif", labels)  # without axes, as napari saves it
    rois = [box(5, 10, 15, 30, t_position=2, name="a"), box(5, 10, 15, 30, position=4, name="b")]
    roiwrite(tmp_path / "RoiSet.zip", rois)
    found = samples(tmp_path / "movie.tif", masks=tmp_path / outlines, channel=2)
    assert np.array_equal([each.frame for each in found], frames[[1, 3], 1])
    assert np.array_equal([each.annotation.every for each in found], labels[[1, 3]] // 7)


def test_a_long_movie_is_thinned_with_a_notice(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(pool, "MAX_MOVIE_FRAMES", 2)
    caplog.set_level(logging.INFO)
    save(tmp_path / "movie", [IMAGE] * 5)
    assert len(samples(tmp_path / "movie", masks=save(tmp_path / "masks", [MASK] * 5))) == 2
    assert "one in 3 of its 5 drawn frames" in caplog.text


@pytest.mark.parametrize(
    ("kept", "drawn", "is_all"),
    [(99, None, True), (4, None, False), (4, "all", True), (99, "some", False)],
)
def test_whether_all_cells_are_drawn_is_worked_out_unless_said(tmp_path, kept, drawn, is_all):
    movie = ctc.simulate(1, (200, 200), 12)
    write(tmp_path / "a.tif", movie.frames[0])
    write(tmp_path / "a_masks.tif", (movie.masks[0] * (movie.masks[0] <= kept)).astype(np.uint8))
    frame = read(tmp_path, drawn=drawn).training[0].frame
    assert (bool(frame.every), bool(frame.some)) == (is_all, not is_all)


def test_every_fifth_frame_is_held_out(sequence):
    own = read(sequence.parent, only="network")
    assert [each.frame.image.name[-8:] for each in own.held_out] == ["t004.tif", "t009.tif"]
    assert len({each.digest for each in own.training} - {e.digest for e in own.held_out}) == 10


def test_of_a_few_frames_a_strip_is_held_out(tmp_path):
    mask = discs((60, 400), [(30, 10 + 20 * n) for n in range(20)], 6)
    write(tmp_path / "a.tif", mask)
    write(tmp_path / "a_masks.tif", mask)
    training, held_out = samples(tmp_path)
    assert np.array_equal(held_out.annotation.every, renumber(mask[:, 314:]))
    assert (training.z.shape, held_out.z.shape) == ((60, 314), (60, 86))


def test_a_volume_teaches_its_best_slice(tmp_path):
    movie = ctc.simulate(1, (30, 64, 64), 6, diameter=14)
    write_sequence(movie, tmp_path / "01")
    (sample,) = samples(tmp_path)
    counts = [len(np.unique(labels)) - 1 for labels in movie.masks[0]]
    assert sample.annotation.some.max() == counts[sample.plane] == max(counts)


def test_unclear_files_are_refused(tmp_path, cli):
    def refused(message, *arguments):
        code, _, err = cli("train", *arguments, "-o", tmp_path / "model")
        assert code == 1 and message in err, err
        assert not (tmp_path / "model").exists()

    mine, movie = tmp_path / "mine", save(tmp_path / "movie", [IMAGE] * 2, "t{}.tif")
    write(mine / "a.tif", IMAGE)
    refused("expected X.tif beside X_masks.tif", mine)
    refused("with --masks", mine / "a.tif")
    refused("--masks outlines one movie", mine, movie, "--masks", mine)
    refused("has 1 frame", movie, "--masks", mine / "a.tif")
    refused("expected a name and a number", mine, "--share", "mine")
    refused("for one of mine, not yours", mine, "--share", "yours=2")
    write(mine / "a_masks.tif", MASK[1:])
    refused("79×120", mine)
    write(mine / "a_masks.png", MASK)
    refused("keep one", mine)
    rois = tmp_path / "RoiSet.zip"
    rois.write_text("junk")
    refused("not a readable set of ImageJ ROIs", movie, "--masks", rois)
    for roi, message in (box(5, 5, 9, 9), "none of the 2 frames"), (box(90, 5, 99, 9), "outside"):
        roiwrite(rois, [roi], mode="w")
        refused(message, movie, "--masks", rois)
    refused("cannot outline a volume", save(tmp_path / "3d", [[IMAGE] * 9] * 2), "--masks", rois)
    with pytest.raises(InputError, match="all or some"):
        ctc.train_model(mine, tmp_path / "model", drawn="most")


def test_a_folder_of_stills_trains_and_ends_with_its_scores(train, movie, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    save(tmp_path / "mine", movie.frames[:6], "{}.tif")
    save(tmp_path / "mine", movie.masks[:6], "{}_masks.tif")
    model = train(data=tmp_path / "mine", only=None, settings={"learning_rate": 1e-4})
    assert caplog.messages[-2].startswith("2 steps in ")
    assert caplog.messages[-1].startswith("mine: F1 1.000 before, 1.000 after")
    assert read_recipe(find_recipe(model)).track.cell_size == pytest.approx(24, abs=4)


@pytest.mark.parametrize(
    ("before", "after", "steps", "said"),
    [
        (90, 80, 50, "worse, so keep the one you had.*train for longer"),
        (10, 40, 900, "not usable.*draw more frames"),
        (None, 40, 900, "not usable"),
        (90, 89, 50, None),
    ],
)
def test_a_bad_model_is_said_to_be_so(sequence, caplog, before, after, steps, said):
    scores = [right and Scores(0.5, 0.5, CellCounts(right, 100, 100)) for right in (before, after)]
    report_outcome(read(sequence.parent, only="network"), *scores, steps)
    warnings = [each.message for each in caplog.records if each.levelno == logging.WARNING]
    assert [bool(re.search(said, each)) for each in warnings] == ([True] if said else [])
