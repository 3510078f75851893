import struct

import numpy as np
import pytest
import tifffile

import ctc
from ctc import InputError
from ctc.calibration import Calibration
from ctc.frames import planes
from ctc.frames.opening import open_movie
from tests.cases import load, save

SIZES = {"T": 3, "Z": 4, "C": 2, "Y": 9, "X": 7}
FLAVOURS = {
    "imagej": {"imagej": True},
    "imagej, big-endian": {"imagej": True, "byteorder": ">"},
    "imagej, one header": {"imagej": True, "truncate": True},
    "imagej, deflate": {"imagej": True, "compression": "zlib"},
    "ome": {"ome": True},
    "ome, lzw": {"ome": True, "compression": "lzw"},
}


def write(path, axes, metadata=None, **options):
    data = np.random.default_rng(0).integers(0, 60000, [SIZES[a] for a in axes], np.uint16)
    metadata = {"axes": axes} | (metadata or {})
    tifffile.imwrite(path, data, photometric="minisblack", metadata=metadata, **options)
    return data


@pytest.mark.parametrize("flavour", FLAVOURS)
@pytest.mark.parametrize("axes", ["TYX", "TCYX", "TZYX", "TZCYX"])
def test_metadata_decides(tmp_path, flavour, axes):
    data = write(path := tmp_path / "a.tif", axes, **FLAVOURS[flavour])
    if "C" in axes:
        with pytest.raises(InputError, match=r"2 channels; choose with --channel 1\|2"):
            open_movie(path)
        data = data.take(1, axes.index("C"))
    movie = open_movie(path, 2 if "C" in axes else None)
    assert movie.shape == data.shape[1:]
    assert np.array_equal(list(movie), data)


def test_any_order_of_ome_axes_and_channels_by_name(tmp_path):
    names = {"Channel": {"Name": ["DIC", "H2B-GFP"]}}
    data = write(path := tmp_path / "a.ome.tif", "CZTYX", names, compression="zlib")
    assert np.array_equal(list(open_movie(path, "h2b-gfp")), data[1].swapaxes(0, 1))
    for wrong in (0, 3, "RFP"):
        with pytest.raises(InputError, match="only 1, 2, DIC, H2B-GFP"):
            open_movie(path, wrong)


@pytest.mark.parametrize("count", [3, 4, 12])
@pytest.mark.parametrize("options", [{}, {"metadata": None, "photometric": "minisblack"}, "slices"])
def test_unclear_planes_name_the_option(tmp_path, count, options):
    data = np.random.default_rng(0).integers(0, 255, (count, 9, 7), np.uint8)
    if options == "slices":
        options = {"imagej": True, "metadata": {"axes": "ZYX"}}
    elif not options and count < 5:
        options = {"photometric": "rgb", "planarconfig": "separate"}  # as tifffile used to guess
    tifffile.imwrite(path := tmp_path / "a.tif", data, **options)
    with pytest.raises(InputError, match="--axes TYX"):
        open_movie(path)
    assert np.array_equal(list(open_movie(path, axes="tyx")), data)
    assert np.array_equal(list(open_movie(path, axes="ZYX")), [data])
    for wrong in ("TZYX", "TTX", "TQX"):
        with pytest.raises(InputError, match="does not fit"):
            open_movie(path, axes=wrong)


def test_a_stack_in_colour(tmp_path):
    data = np.random.default_rng(0).integers(0, 255, (5, 9, 7, 3), np.uint8)
    tifffile.imwrite(path := tmp_path / "a.tif", data, photometric="rgb", compression="zlib")
    assert np.array_equal(list(open_movie(path, "green", "TYX")), data[..., 1])
    with pytest.raises(InputError, match="red"):
        open_movie(path, axes="TYX")[0]


@pytest.mark.parametrize(
    ("options", "metadata", "expected"),
    [
        (
            {"imagej": True, "resolution": (2, 2)},
            {"unit": "um", "spacing": 2.5, "finterval": 90},
            (0.5, 1.5, (2.5, 0.5, 0.5)),
        ),
        (
            {"imagej": True, "resolution": (0.004, 0.002)},
            {"unit": "nm", "spacing": 900, "finterval": 2, "tunit": "hr"},
            (0.25, 120, (0.9, 0.5, 0.25)),
        ),
        ({"imagej": True, "resolution": (2, 2)}, {"unit": "\\u00B5m"}, (0.5, None, (1, 0.5, 0.5))),
        ({"imagej": True, "resolution": (72, 72)}, {"unit": "inch", "fps": 7}, ()),
        (
            {"ome": True},
            {
                "PhysicalSizeX": 0.3,
                "PhysicalSizeZ": 2,
                "TimeIncrement": 5,
                "TimeIncrementUnit": "min",
            },
            (0.3, 5, (2, 0.3, 0.3)),
        ),
        (
            {"ome": True},
            {"PhysicalSizeX": 0.3, "Plane": {"DeltaT": [30.0 * (n // 4) for n in range(12)]}},
            (0.3, 0.5, None),
        ),
        ({"resolution": (300, 300)}, {}, ()),
        ({"resolution": (118, 118), "resolutionunit": "CENTIMETER"}, {}, ()),
        ({"resolution": (2e4, 2e4), "resolutionunit": "CENTIMETER"}, {}, (0.5,)),
        ({"imagej": True}, {}, ()),
        ({"imagej": True}, {"unit": "pixel", "spacing": 5}, (None, None, (5, 1, 1))),
        ({"imagej": True}, {"spacing": 5}, (None, None, (5, 1, 1))),
        ({"imagej": True}, {"unit": "\\u03BCm", "spacing": -2}, (1, None, (2, 1, 1))),
        ({"imagej": True, "resolution": (50800, 50800)}, {"unit": "inch"}, (0.5,)),
        ({"imagej": True}, {"finterval": 2, "tunit": "Days"}, (None, 2880)),
        *(
            (
                {
                    "imagej": True,
                    "resolution": (per_unit, per_unit),
                    "resolutionunit": "CENTIMETER",
                },
                {"unit": "microns", "spacing": 2},
                (0.5, None, (2, 0.5, 0.5)),
            )
            for per_unit in (2e4, 2)
        ),
        *(
            (
                {"ome": True},
                {"PhysicalSizeX": size, "PhysicalSizeXUnit": unit, "PhysicalSizeZ": -2},
                (0.65, None, (2, 0.65, 0.65)),
            )
            for size, unit in [(6.5e-7, "m"), (6500, "Å"), (0.65, "µm")]
        ),
    ],
)
def test_calibration(tmp_path, options, metadata, expected):
    write(tmp_path / "a.tif", "TZYX", metadata, **options)
    assert open_movie(tmp_path / "a.tif").calibration == Calibration(*expected)


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_a_cut_off_stack_is_no_shorter_movie(tmp_path, flavour):
    write(path := tmp_path / "a.tif", "TZYX", **FLAVOURS[flavour])
    path.write_bytes(path.read_bytes()[:1200])
    with pytest.raises(InputError, match="not a readable image"):
        open_movie(path)


def test_absurd_sizes_are_refused_from_the_header(tmp_path, monkeypatch):
    path = save(tmp_path / "01", [np.zeros((9, 7), np.uint8)], compression="zlib") / "mask000.tif"
    with tifffile.TiffFile(path) as file:
        places = [file.pages[0].tags[name].valueoffset for name in ("ImageWidth", "ImageLength")]
    data = bytearray(path.read_bytes())
    for place in places:
        struct.pack_into("<I", data, place, 2_000_000)
    path.write_bytes(data)
    for source in path, path.parent:
        with pytest.raises(InputError, match=r"2000000×2000000 is over the limit of 2\^30"):
            open_movie(source)
    monkeypatch.setattr(planes, "MAX_FRAMES", 2)
    write(path, "TYX", imagej=True)
    with pytest.raises(InputError, match="limit of 2 frames"):
        open_movie(path)


def test_what_is_no_movie(tmp_path):
    (tmp_path / "a.avi").touch()
    for source, message in [
        (tmp_path / "a.avi", "a movie is a TIFF, ND2"),
        (np.zeros((9, 7)), "needs axes"),
        (np.zeros((0, 9, 7)), "needs axes"),
        ([np.zeros((9, 7)), np.zeros((9, 8))], "of one size"),
        (np.zeros((2, 9, 7, 3)), "looks like channels"),
        (np.zeros((2, 9, 7), complex), "not intensities"),
        (np.full((2, 9, 7), np.nan), "frame 0 of the array: holds NaN"),
    ]:
        with pytest.raises(InputError, match=message):
            open_movie(source)[0]
    with pytest.raises(InputError, match="name the array's axes"):
        open_movie(np.zeros((2, 9, 7)), channel=1)


def test_a_stack_a_folder_and_an_array_give_one_result(cli, movie, sequence, tmp_path):
    both = np.stack([movie.frames[::-1], movie.frames], axis=1)
    facts = {"axes": "TCYX", "PhysicalSizeX": 0.5, "TimeIncrement": 600}
    tifffile.imwrite(path := tmp_path / "well é.ome.tif", both, metadata=facts)
    code, _, err = cli("run", path, "--channel", 2, "--interval", 3)
    assert (code, "channel 2; 0.5 µm a pixel, 3 min a frame" in err) == (0, True)
    masks = load(tmp_path / "well é_RES")
    assert np.array_equal(masks, ctc.run(sequence).masks)
    assert np.array_equal(masks, ctc.run(movie.frames).masks)
    assert ctc.validate(tmp_path / "well é_RES", path) == []
    table = ctc.load(tmp_path / "well é_RES").table
    assert table.intensity[0] == pytest.approx(movie.frames[0][masks[0] == 1].mean())
    assert table.time_min.max() == 33
    assert "must be above 0" in cli("run", sequence, "--pixel-size", 0)[2]


def test_a_stacks_voxel_size_reaches_the_tracker(tmp_path):
    movie = ctc.simulate(2, (12, 40, 40), 2, diameter=10)
    facts = {"axes": "TZYX", "unit": "micron", "spacing": 5}
    tifffile.imwrite(tmp_path / "m.tif", movie.masks.astype("u2"), imagej=True, metadata=facts)
    assert ctc.link(tmp_path / "m.tif").calibration.spacing == (5, 1, 1)
    given = ctc.link(tmp_path / "m.tif", spacing=(2, 1, 1), overwrite=True)
    assert given.table.z_um[0] == pytest.approx(2 * given.table.z[0])
