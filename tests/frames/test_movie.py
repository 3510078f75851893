import numpy as np
import pytest
import tifffile
from PIL import Image

from ctc import InputError
from ctc.frames import stored
from ctc.frames.images import read_frame, read_mask
from ctc.frames.opening import open_masks, open_movie
from tests.cases import save

FRAMES = np.arange(12, dtype=np.uint8)[:, None, None] + np.zeros((12, 9, 7), np.uint8)
NOISE = np.random.default_rng(0).integers(0, 60000, (40, 50)).astype(np.uint16)


@pytest.mark.parametrize("name", ["{}.tif", "pos3_t{}.TIF", "t{:04}.tiff", "é {:02}_ch00.tif"])
def test_numeric_order_without_hidden_files(tmp_path, name):
    folder = save(tmp_path / "my célls", FRAMES, name, first=1)
    for clutter in ("._t000.tif", ".DS_Store", "Thumbs.db"):
        (folder / clutter).write_bytes(b"junk")
    assert np.array_equal(list(open_movie(folder)), FRAMES)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "holds no"),
        (["t0", "t1", "t3"], "frame 2 is missing"),
        (["t0", "t1", "t01"], "frame 1 is also in"),
        (["t0", "t1", "overview"], "cannot tell what overview and t0 stand for"),
        (["t0", "t1", "t1 (2)"], "not named like"),
        (["t0_c0", "t0_c1", "t1_c0", "t1_c1"], "has 2 channels; choose with --channel"),
    ],
)
def test_unclear_numbering_is_reported(tmp_path, names, message):
    for name in names:
        tifffile.imwrite(tmp_path / f"{name}.tif", FRAMES[0])
    with pytest.raises(InputError, match=message):
        open_movie(tmp_path)


@pytest.mark.parametrize(
    "options",
    [{"compression": "lzw"}, {"compression": "zlib"}, {"compression": "zstd"}, {"byteorder": ">"}],
)
def test_tiff_flavours(tmp_path, options):
    assert np.array_equal(open_movie(save(tmp_path, [NOISE], **options))[0], NOISE)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_grey_saved_as_colour(tmp_path, suffix):
    grey = NOISE.astype(np.uint8)
    for t, channels in enumerate([[grey] * 3, [grey] * 3 + [grey * 0 + 255]]):
        Image.fromarray(np.dstack(channels)).save(tmp_path / f"t{t}.{suffix}")
    assert np.array_equal(list(open_movie(tmp_path)), [grey, grey])
    Image.fromarray(np.dstack([grey, grey, grey // 2])).save(tmp_path / f"t0.{suffix}")
    with pytest.raises(InputError, match="has 3 channels"):
        open_movie(tmp_path)[0]
    for channel in ("Blue", 3):
        assert np.array_equal(list(open_movie(tmp_path, channel)), [grey // 2, grey])


def test_a_palette_png_holds_labels(tmp_path):
    image = Image.fromarray(FRAMES[2]).convert("P")
    image.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
    image.save(tmp_path / "m.png")
    assert np.array_equal(read_mask(tmp_path / "m.png"), FRAMES[2])
    image.putpalette([0, 0, 0, 200, 200, 200, 70, 70, 70])
    image.save(tmp_path / "m.png")
    assert (read_frame(tmp_path / "m.png") == 70).all()


def test_a_16_bit_png(tmp_path):
    Image.fromarray(NOISE).save(tmp_path / "t0.png")
    assert np.array_equal(open_movie(tmp_path)[0], NOISE)


@pytest.mark.parametrize("shape", [(40, 50, 1), (1, 40, 50), (1, 1, 40, 50)])
def test_axes_of_length_one(tmp_path, shape):
    tifffile.imwrite(tmp_path / "t0.tif", NOISE.reshape(shape))
    movie = open_movie(tmp_path)
    assert movie.shape == NOISE.shape
    assert np.array_equal(movie[0], NOISE)


def test_a_lone_stack_is_not_taken_for_a_volume(tmp_path):
    save(tmp_path, [FRAMES], "well_3.tif")
    with pytest.raises(InputError, match="12 planes may be frames or slices"):
        open_movie(tmp_path)


def test_three_planes_saved_without_metadata_may_be_channels(tmp_path):
    save(tmp_path, [FRAMES[:3]], photometric="rgb", planarconfig="separate")
    with pytest.raises(InputError, match="--axes CYX and --channel, or --axes ZYX"):
        open_movie(tmp_path)
    assert np.array_equal(open_movie(tmp_path, axes="ZYX")[0], FRAMES[:3])
    assert np.array_equal(open_movie(tmp_path, 3, "CYX")[0], FRAMES[2])
    assert np.array_equal(open_masks(tmp_path)[0], FRAMES[:3])


def test_appended_images_are_frames_unless_they_differ(tmp_path):
    for frame in FRAMES:
        tifffile.imwrite(tmp_path / "t0.tif", frame, append=True)
    assert np.array_equal([*open_movie(tmp_path / "t0.tif")], FRAMES)
    tifffile.imwrite(tmp_path / "t0.tif", FRAMES[0].T, append=True)
    with pytest.raises(InputError, match="images, not a frame"):
        open_movie(tmp_path)


def test_metadata_decides_what_the_planes_are(tmp_path):
    def opened(axes):
        tifffile.imwrite(tmp_path / "t0.tif", FRAMES[:3], imagej=True, metadata={"axes": axes})
        return open_movie(tmp_path)[0]

    assert opened("ZYX").shape == (3, 9, 7)
    with pytest.raises(InputError, match="3 channels"):
        opened("CYX")
    with pytest.raises(InputError, match="give that file as the input"):
        opened("TYX")


@pytest.mark.parametrize("kept", [0, 5, 8, 100, 2000])
def test_a_cut_off_file_is_named_from_its_header(tmp_path, kept):
    path = save(tmp_path, [NOISE] * 3) / "mask002.tif"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"mask002\.tif: not a readable image"):
        open_movie(tmp_path)


def test_a_frame_of_another_size(tmp_path):
    with pytest.raises(InputError, match=r"mask001\.tif: is 39×50, but mask000\.tif is 40×50"):
        open_movie(save(tmp_path, [NOISE, NOISE[1:]]))


def test_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "MAX_PIXELS", 1999)
    with pytest.raises(InputError, match="over the limit"):
        open_movie(save(tmp_path, [NOISE]))


def test_nan_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"mask000\.tif: holds NaN"):
        read_frame(save(tmp_path, [np.full((4, 4), np.nan)]) / "mask000.tif")


@pytest.mark.parametrize("value", [1.5, -1, np.nan, 2.0**40])
def test_what_is_no_label(tmp_path, value):
    with pytest.raises(InputError, match="is not a label"):
        read_mask(save(tmp_path, [np.full((4, 4), value)]) / "mask000.tif")
