"""What TrackMate, GEFF's readers and napari need to show the cells in their places."""

import json
from pathlib import Path
from xml.etree import ElementTree

import geff
import numpy as np
import pytest
import tifffile
import zarr

import ctc
from ctc import InputError
from ctc.review.contents import contents
from tests.cases import discs, load, save_family

MASKS = np.array([discs((40, 64), [(20, 12 + 3 * t)], 6) for t in range(7)])
MINUTES = [0, 1, 2, 3, 4, 14, 24]


def imagej(path, axes="TYX", side=0.5, **metadata):
    metadata = {"axes": axes, "unit": "um", **metadata}
    tifffile.imwrite(path, MASKS * 200, imagej=True, resolution=(1 / side,) * 2, metadata=metadata)
    return path


def as_trackmate_shows(xml):
    """The stack that the file names, and the value under each spot."""
    root = ElementTree.parse(xml).getroot()
    assert root.find("DisplaySettings") is not None
    image = root.find("Settings/ImageData").attrib
    path = Path(image["folder"], image["filename"])
    assert path.is_absolute()
    with tifffile.TiffFile(path) as file:
        facts, (per_x, per_y) = file.imagej_metadata, file.pages.first.resolution
        sides = facts["frames"], facts.get("slices", 1), *file.pages.first.shape
        pixels = file.asarray().reshape(sides)
    scales = {"FRAME": 1, "POSITION_Z": 1 / facts.get("spacing", 1)}
    scales |= {"POSITION_Y": per_y, "POSITION_X": per_x}
    places = [[round(float(s.get(k)) * n) for k, n in scales.items()] for s in root.iter("Spot")]
    return path, [pixels[tuple(place)] for place in places]


@pytest.mark.parametrize(
    ("stack", "options", "is_own"),
    [
        ({}, {}, True),
        ({"finterval": 5, "tunit": "min"}, {}, True),
        ({"finterval": 300}, {}, False),
        ({}, {"pixel_size": 2}, False),
        ({"unit": "nm", "side": 500}, {}, False),
        ({"axes": "ZYX"}, {"axes": "TYX"}, False),
    ],
)
def test_spots_lie_on_their_cells(tmp_path, monkeypatch, stack, options, is_own):
    monkeypatch.chdir(tmp_path)
    movie = imagej(Path("movie.tif"), **stack)
    ctc.link(MASKS, "out", images=movie, **options)
    path, values = as_trackmate_shows(ctc.write_export(ctc.load("out", movie), "movie.xml"))
    assert (path.name, values) == ("movie.tif" if is_own else "movie_trackmate.tif", [200] * 7)


def test_a_volume_without_images_is_shown_by_its_masks(tmp_path):
    masks = load(save_family(tmp_path, 3))
    result = ctc.link(masks, pixel_size=0.5, spacing=(4, 1, 1))
    assert as_trackmate_shows(ctc.write_export(result, tmp_path / "a.xml"))[1] == [
        *result.table.label
    ]
    assert result.napari_tracks()["scale"] == result.scale == (1, 4, 1, 1)


def test_the_copy_for_trackmate_replaces_nothing_unasked(tmp_path):
    movie = imagej(tmp_path / "a_trackmate.tif")
    before = movie.read_bytes()
    with pytest.raises(InputError, match=r"a_trackmate\.tif: already exists"):
        ctc.write_export(ctc.link(MASKS), tmp_path / "a.xml")
    result = ctc.link(MASKS, images=movie, pixel_size=3)
    with pytest.raises(InputError, match="is the movie itself"):
        ctc.write_export(result, tmp_path / "a.xml", overwrite=True)
    assert ([*tmp_path.iterdir()], movie.read_bytes()) == ([movie], before)


def test_the_copy_for_trackmate_wraps_no_value(tmp_path):
    frames = [MASKS[0].astype(np.uint8), *MASKS[1:] * 300]
    with pytest.raises(InputError, match="not all uint8"):
        ctc.write_export(ctc.link(MASKS, images=frames), tmp_path / "a.xml")


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_geff_leads_to_its_masks(tmp_path, ndim):
    path = ctc.write_export(folder := save_family(tmp_path, ndim), tmp_path / "a.geff")
    graph, metadata = geff.read(path)
    (related,) = metadata.related_objects
    labels = zarr.open(path / related.path, mode="r")[:]
    assert (related.type, np.array_equal(labels, load(folder))) == ("labels", True)
    for node in graph.nodes.values():
        place = tuple(int(node[axis.name]) for axis in metadata.axes)
        assert labels[place] == node[related.node_prop]


@pytest.mark.parametrize("version", [1, 2])
def test_each_frame_has_its_own_time(tmp_path, version):
    planes = {"DeltaT": [60.0 * minute for minute in MINUTES]}
    metadata = {"axes": "TYX", "PhysicalSizeX": 2, "PhysicalSizeY": 2, "Plane": planes}
    tifffile.imwrite(movie := tmp_path / "a.ome.tif", MASKS * 200, metadata=metadata)
    folder = ctc.link(MASKS, tmp_path / "out", images=movie).folder
    if version == 1:
        record = json.loads((folder / "ctc_record.json").read_text()) | {"version": 1}
        del record["calibration"]["times"]
        (folder / "ctc_record.json").write_text(json.dumps(record))
    result = ctc.load(folder)
    assert result.table.time_min.tolist() == contents(result, result.table)["minutes"] == MINUTES
    assert result.table.speed_um_per_min[1:].tolist() == pytest.approx([6] * 4 + [0.6] * 2)
    spots = ElementTree.parse(ctc.write_export(result, tmp_path / "a.xml")).iter("Spot")
    assert [float(spot.get("POSITION_T")) for spot in spots] == MINUTES
    assert geff.read(ctc.write_export(result, tmp_path / "a.geff"))[1].axes[0].scale is None
    assert ctc.load(folder, interval=2).table.time_min.tolist() == [*range(0, 14, 2)]
