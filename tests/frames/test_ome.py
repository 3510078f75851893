import numpy as np
import pytest
import tifffile

from ctc import InputError
from ctc.frames.files import are_frames_of_one_movie
from ctc.frames.opening import open_movie

pytestmark = pytest.mark.filterwarnings("error")

MOVIE = np.random.default_rng(0).integers(0, 255, (4, 12, 16), np.uint8)


def document(uuid, body):
    schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
    return f'<?xml version="1.0"?><OME xmlns="{schema}" UUID="{uuid}">{body}</OME>'


def image(files, planes_each=1, pixel_size=0.5):
    parts = "".join(
        f'<TiffData FirstT="{n * planes_each}" IFD="0" PlaneCount="{planes_each}">'
        f'<UUID FileName="{name}">{name}</UUID></TiffData>'
        for n, name in enumerate(files)
    )
    return (
        '<Image><Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="16" SizeY="12" SizeC="1" '
        f'SizeZ="1" SizeT="{len(files) * planes_each}" PhysicalSizeX="{pixel_size}">{parts}'
        "</Pixels></Image>"
    )


def save_parts(folder, parts, body, holder, **options):
    """The metadata is in the file named `holder`, or else in every file."""
    if holder and holder not in parts:
        (folder / holder).write_text(document(holder, body))
    for name, pixels in parts.items():
        own = body if holder in (None, name) else f'<BinaryOnly MetadataFile="{holder}"/>'
        options |= {"description": document(name, own), "photometric": "minisblack"}
        tifffile.imwrite(folder / name, pixels, metadata=None, **options)
    return [folder / name for name in parts]


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("holder", [None, "m.companion.ome", "t0.ome.tif"])
def test_a_movie_over_several_files(tmp_path, holder, compression):
    parts = {f"t{t}.ome.tif": frame for t, frame in enumerate(MOVIE)}
    paths = save_parts(tmp_path, parts, image(parts), holder, compression=compression)
    for source in paths[0], paths[2], tmp_path:
        movie = open_movie(source)
        assert np.array_equal(list(movie), MOVIE)
        assert (len(movie.files), movie.calibration.pixel_size) == (4, 0.5)
    assert are_frames_of_one_movie(paths)
    paths[3].unlink()
    with pytest.raises(InputError, match="not a readable image"):
        open_movie(paths[0])


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("holder", [None, "m.companion.ome", "p0.ome.tif"])
def test_each_position_in_its_own_file(tmp_path, holder, compression):
    parts = {"p0.ome.tif": MOVIE, "p1.ome.tif": MOVIE[::-1]}
    body = image(["p0.ome.tif"], 4) + image(["p1.ome.tif"], 4, pixel_size=2)
    paths = save_parts(tmp_path, parts, body, holder, compression=compression)
    movie = open_movie(paths[1])
    assert np.array_equal(list(movie), MOVIE[::-1])
    assert movie.calibration.pixel_size == 2


def test_parts_that_have_lost_their_companion(tmp_path):
    parts = {f"t{t}.ome.tif": frame for t, frame in enumerate(MOVIE)}
    paths = save_parts(tmp_path, parts, image(parts), "m.companion.ome")
    copy = tmp_path / "copy.tif"
    copy.write_bytes(paths[0].read_bytes())
    with pytest.raises(InputError, match="does not list it"):
        open_movie(copy)
    copy.unlink()
    (tmp_path / "m.companion.ome").unlink()
    with pytest.raises(InputError, match=r"m\.companion\.ome describes, which is missing"):
        open_movie(paths[0])
    assert np.array_equal(list(open_movie(tmp_path)), MOVIE)


@pytest.mark.parametrize(
    ("seconds", "interval", "times"),
    [
        ([30, 90, 150, 750], 1, (0, 1, 2, 12)),
        ([0, 300, 600.01, 900], 5, None),
        ([0, 0, 0, 0], 2, None),
        ([0, "NaN", 120, 300], 2, (0, 1, 2, 5)),
    ],
)
def test_each_frames_own_time(tmp_path, seconds, interval, times):
    facts = {"axes": "TYX", "TimeIncrement": 120, "Plane": {"DeltaT": seconds}}
    tifffile.imwrite(tmp_path / "a.ome.tif", MOVIE, metadata=facts, photometric="minisblack")
    (folder := tmp_path / "frames").mkdir()
    for t, frame in enumerate(MOVIE):
        facts |= {"axes": "YX", "Plane": {"DeltaT": [seconds[t]]}}
        tifffile.imwrite(folder / f"t{t}.ome.tif", frame, metadata=facts)
    for source in tmp_path / "a.ome.tif", folder:
        calibration = open_movie(source).calibration
        assert (calibration.interval, calibration.times) == (interval, times)


@pytest.mark.parametrize("ome", [True, False])
@pytest.mark.parametrize("other", [(4, 10, 10), (4, 3, 4), (10, 10), (96, 128)])
def test_an_image_of_another_size_is_not_left_out(tmp_path, other, ome):
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=ome) as file:
        file.write(MOVIE, photometric="minisblack")
        file.write(np.zeros(other, np.uint8), photometric="minisblack")
    with pytest.raises(InputError, match="holds 2 positions"):
        open_movie(tmp_path / "a.tif", axes="TYX")


@pytest.mark.parametrize("thumbnail_first", [True, False])
@pytest.mark.parametrize(("step", "subfiletype"), [(2, 1), (4, 0)])
def test_a_thumbnail_is_not_the_image(tmp_path, thumbnail_first, step, subfiletype):
    pages = [(MOVIE[0], 0), (MOVIE[0, ::step, ::step], subfiletype)]
    with tifffile.TiffWriter(tmp_path / "t0.tif") as file:
        for pixels, kind in pages[::-1] if thumbnail_first else pages:
            file.write(pixels, subfiletype=kind, metadata=None)
    for source in tmp_path, tmp_path / "t0.tif":
        assert np.array_equal(list(open_movie(source)), MOVIE[:1])
