import re

import numpy as np
import pytest
import tifffile
from PIL import Image

from ctc import InputError
from ctc.frames.files import are_frames_of_one_movie
from ctc.frames.images import read_mask
from ctc.frames.opening import open_masks, open_movie
from tests.cases import save

DATA = np.random.default_rng(0).integers(0, 255, (6, 5, 2, 9, 7), np.uint8)  # TZCYX
FLAT = DATA[:, 0]


@pytest.mark.parametrize("seed", range(8))
def test_any_order_of_an_arrays_axes(seed):
    order = np.random.default_rng(seed).permutation(5)
    array, axes = DATA.transpose(order), "".join("TZCYX"[i] for i in order)
    for source in array, list(array):
        assert np.array_equal(list(open_movie(source, 2, axes)), DATA[:, :, 1])


def test_an_array_may_be_one_frame_or_have_one_channel():
    assert np.array_equal(list(open_movie(FLAT[0, 0], axes="YX")), FLAT[:1, 0])
    assert np.array_equal(list(open_movie(FLAT[:, :1], axes="TCYX")), FLAT[:, 0])


@pytest.mark.parametrize("axes", ["YXC", "TYXC"])
def test_axes_describe_each_file_of_a_folder(tmp_path, axes):
    save(tmp_path, np.moveaxis(FLAT, 1, -1))
    assert np.array_equal(list(open_movie(tmp_path, 2, axes)), FLAT[:, 1])
    with pytest.raises(InputError, match="--axes YXC and --channel"):
        open_movie(tmp_path)
    with pytest.raises(InputError, match=r"does not fit.*--axes YXC"):
        open_movie(tmp_path, axes="ZCYX")


@pytest.mark.parametrize(
    ("array", "channel", "axes", "message"),
    [
        (FLAT, None, None, "--axes TCYX and --channel, or --axes TZYX"),
        (FLAT, None, "TCYX", "has 2 channels"),
        (FLAT, 3, "TCYX", "has no channel 3"),
        (FLAT, 2, "TZYX", "has no channel 2"),
        (FLAT, 1, "TYX", "does not fit"),
        (DATA, None, None, "needs axes"),
    ],
)
def test_what_cannot_apply_is_refused(array, channel, axes, message):
    with pytest.raises(InputError, match=message):
        open_movie(array, channel, axes)


@pytest.mark.parametrize("options", [{}, {"imagej": True}, {"metadata": None}, {"ome": True}])
@pytest.mark.parametrize("masks", [DATA[:, 0, 0], DATA[:, :, 0]])
def test_the_advice_for_a_bare_stack_of_masks_works(tmp_path, masks, options):
    tifffile.imwrite(path := tmp_path / "m.tif", masks, photometric="minisblack", **options)
    with pytest.raises(InputError) as error:
        open_masks(path)
    assert "--channel" not in str(error.value)
    advised = re.search(r"--axes (\w+)", str(error.value))[1]
    assert np.array_equal(np.ravel(list(open_masks(path, advised))), masks.ravel())


@pytest.mark.parametrize("axes", ["TYX", "TCYX", "YXC"])
def test_masks_take_the_axes_of_their_images(tmp_path, axes):
    masks = FLAT[:, 0]
    tifffile.imwrite(tmp_path / "m.tif", masks)
    for source in masks, tmp_path / "m.tif", save(tmp_path / "masks", masks):
        assert np.array_equal(list(open_masks(source, axes)), masks)


def test_masks_with_channels_or_colours(tmp_path):
    colour = np.moveaxis(DATA[:, :3, 0], 1, -1)
    Image.fromarray(colour[0]).save(tmp_path / "m.png")
    with pytest.raises(InputError, match="is in colour"):
        read_mask(tmp_path / "m.png")
    with pytest.raises(InputError, match="save one label image"):
        open_masks(colour)
    with pytest.raises(InputError, match="save the channel of labels on its own"):
        open_masks(save(tmp_path / "masks", FLAT, imagej=True))
    tifffile.imwrite(tmp_path / "m.tif", DATA, imagej=True)
    with pytest.raises(InputError, match="save one channel"):
        open_masks(tmp_path / "m.tif")


@pytest.mark.parametrize(
    ("name", "images", "axes", "expected"),
    [
        ("pos1_t{}.tif", FLAT[:, 0], None, True),
        ("t{:03}.tif", DATA[:, :, 0], None, True),
        ("well{}.tif", DATA[:, :, 0], "ZYX", True),
        ("well{}.tif", DATA[:, :, 0], "TYX", False),
        ("well{}.tif", DATA[:, :, 0], None, False),
        ("pos{0}_t{0}.tif", FLAT[:, 0], None, False),
        ("t{}.tif", FLAT[:1, 0], None, False),
        ("t{}.tif", [FLAT[0, 0], FLAT[0, 0, 1:]], None, False),
    ],
)
def test_the_frames_of_one_movie(tmp_path, name, images, axes, expected):
    paths = sorted(save(tmp_path, images, name).iterdir())
    assert are_frames_of_one_movie(paths, axes) == expected


def test_folders_are_not_frames(tmp_path):
    assert not are_frames_of_one_movie([save(tmp_path / n, FLAT[:, 0]) for n in ("01", "02")])
