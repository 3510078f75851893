import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from ctc import InputError
from ctc.frames.opening import open_movie

COLOUR = np.random.default_rng(0).integers(0, 60000, (9, 7, 4), np.uint16)
GREY = COLOUR[..., 0].astype(np.uint8)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_lone_png_in_colour_keeps_its_16_bits(tmp_path, count):
    (path := tmp_path / "a.png").write_bytes(imagecodecs.png_encode(COLOUR[..., :count].copy()))
    for axes in None, "YX", "YXC":
        assert np.array_equal(list(open_movie(path, 2, axes)), [COLOUR[..., 1]])


def test_one_bit_and_a_transparent_grey(tmp_path):
    Image.fromarray(GREY > 99).save(tmp_path / "t0.png")
    Image.fromarray(GREY).save(tmp_path / "t1.png", transparency=int(GREY[0, 0]))
    assert np.array_equal(list(open_movie(tmp_path)), [255 * (GREY > 99), GREY])


@pytest.mark.parametrize("mode", ["L", "P"])
def test_pillows_size_limit_does_not_apply(tmp_path, monkeypatch, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "a.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert np.array_equal(open_movie(tmp_path / "a.png")[0], GREY)


def test_our_size_limit_is_held_from_the_header(tmp_path):
    data = bytearray(imagecodecs.png_encode(GREY))
    struct.pack_into(">II", data, 16, 40_000, 40_000)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(InputError, match="40000×40000 is over the limit"):
        open_movie(tmp_path / "a.png")


def test_an_animated_or_cut_off_png(tmp_path):
    first, second = Image.fromarray(GREY), Image.fromarray(~GREY)
    first.save(path := tmp_path / "a.png", save_all=True, append_images=[second])
    with pytest.raises(InputError, match="is animated"):
        open_movie(path)
    path.write_bytes(imagecodecs.png_encode(GREY)[:-30])
    with pytest.raises(InputError, match="not a readable image"):
        open_movie(path)
