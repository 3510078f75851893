"""Files of each format, written by its makers' library or from its specification."""

import shutil
import struct
import sys
from pathlib import Path
from types import SimpleNamespace as Facts

import numpy as np
import pytest
import tifffile
import zarr

import ctc
from ctc import InputError
from ctc.frames.opening import open_movie
from tests.cases import discs

# Positions, frames, channels, slices, y and x.
DATA = (np.arange(9216) * 7 % 997).reshape(2, 3, 2, 4, 12, 16).astype(np.uint16)
CHANNELS = ["Red", "Green"]
CZI = Path(__file__).with_name("czi")  # DATA, as Zeiss's pylibCZIrw 6.1 writes it


def save_czi(path, _):
    shutil.copy(CZI / "scenes.czi", path)


def save_lif(path, _):
    strides = dict(zip("TCZYX", DATA[0].strides, strict=True))
    axes = [(1, "X", 16, 5e-7), (2, "Y", 12, 5e-7), (3, "Z", 4, 2e-6), (4, "T", 3, 600)]
    description = "<Channels>" + "".join(
        f'<ChannelDescription DataType="0" ChannelTag="0" Resolution="16" Min="0" '
        'Max="65535" Unit="" NameOfMeasuredQuantity="" IsLUTInverted="0" '
        f'LUTName="{name}" BytesInc="{c * strides["C"]}" BitInc="0"/>'
        for c, name in enumerate(CHANNELS)
    ) + "</Channels><Dimensions>" + "".join(
        f'<DimensionDescription DimID="{number}" NumberOfElements="{count}" Origin="0" Unit="" '
        f'Length="{(count - 1) * step}" BytesInc="{strides[axis]}" BitInc="0"/>'
        for number, axis, count, step in axes
    ) + "</Dimensions>"  # fmt: skip
    images = "".join(
        f'<Element Name="S{p}"><Data><Image><ImageDescription>{description}</ImageDescription>'
        f'</Image></Data><Memory Size="{DATA[p].nbytes}" MemoryBlockID="B{p}"/></Element>'
        for p in range(2)
    )
    xml = (
        '<LMSDataContainerHeader Version="2"><Element Name="a"><Children>'
        f"{images}</Children></Element></LMSDataContainerHeader>"
    )
    blocks = [struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml)), xml.encode("utf-16-le")]
    for p, own in enumerate(DATA):
        blocks += [struct.pack("<IIBQBI", 0x70, 18, 0x2A, own.nbytes, 0x2A, 2)]
        blocks += [f"B{p}".encode("utf-16-le"), own.tobytes()]
    path.write_bytes(b"".join(blocks))


def save_zarr(path, _, version=2):
    def describe(group, **facts):
        group.attrs.update(facts if version == 2 else {"ome": facts})

    units = ["minute", None, *["micrometer"] * 3]
    axes = [{"name": a} | ({"unit": u} if u else {}) for a, u in zip("tczyx", units, strict=True)]
    level = {"path": "0", "coordinateTransformations": [{"scale": [10, 1, 2, 0.5, 0.5]}]}
    root = zarr.open_group(path, mode="w", zarr_format=version)
    describe(root, plate={"wells": [{"path": "A/1"}, {"path": "B/1"}]})
    for well, own in zip(("A/1", "B/1"), DATA, strict=True):
        describe(root.create_group(well), well={"images": [{"path": "0"}]})
        (image := root.create_group(f"{well}/0")).create_array("0", data=own)
        omero = {"channels": [{"label": name} for name in CHANNELS]}
        describe(image, multiscales=[{"axes": axes, "datasets": [level]}], omero=omero)


def save_ome(path, _):
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2}
    facts = {"axes": "TCZYX", "Channel": {"Name": CHANNELS}, "TimeIncrement": 600, **sizes}
    with tifffile.TiffWriter(path, ome=True) as file:
        file.write(DATA[0], photometric="minisblack", metadata=facts | {"PhysicalSizeX": 9})
        file.write(DATA[1], photometric="minisblack", metadata=facts)


def pretend_nd2(path, monkeypatch):
    """No free library writes ND2, so this stands in for what the reader gives."""
    order = [*np.ndindex(3, 2, 4)]
    volume = Facts(axesCalibration=(0.5, 0.5, 2), axesCalibrated=(True,) * 3)
    file = Facts(
        close=lambda: None,
        experiment=[],
        sizes=dict(zip("TPZCYX", (3, 2, 4, 2, 12, 16), strict=True)),
        attributes=Facts(sequenceCount=len(order)),
        metadata=Facts(channels=[Facts(channel=Facts(name=n), volume=volume) for n in CHANNELS]),
        loop_indices=[dict(zip("TPZ", each, strict=True)) for each in order],
        frame_metadata=lambda n: Facts(
            channels=[Facts(time=Facts(relativeTimeMs=order[n][0] * 6e5))]
        ),
        read_frame=lambda n: DATA[order[n][1], order[n][0], :, order[n][2]],
    )
    monkeypatch.setitem(sys.modules, "nd2", Facts(ND2File=lambda _: file))
    path.touch()


@pytest.mark.parametrize(
    ("name", "write", "interval"),
    [
        ("a.czi", save_czi, None),
        ("a.lif", save_lif, 10),
        ("a.ome.zarr", save_zarr, 10),
        ("b.zarr", lambda *given: save_zarr(*given, 3), 10),
        ("a.ome.btf", save_ome, 10),
        ("a.nd2", pretend_nd2, 10),
    ],
)
def test_positions_channels_and_units(tmp_path, monkeypatch, name, write, interval):
    write(path := tmp_path / name, monkeypatch)
    _, second = ctc.positions(path)
    movie = open_movie(path, "green", position=second)
    assert np.array_equal([*movie], DATA[1, :, 1])
    assert np.array_equal(movie.channels["Red"](2), DATA[1, 2, 0])
    assert (movie.calibration.spacing, movie.calibration.interval) == ((2, 0.5, 0.5), interval)
    for position, message in (None, "holds 2 positions"), (3, "has no position 3"):
        with pytest.raises(InputError, match=message):
            open_movie(path, 1, position=position)


@pytest.mark.parametrize("suffix", ["nd2", "czi", "lif"])
def test_a_damaged_file_and_a_missing_reader(tmp_path, monkeypatch, suffix):
    (path := tmp_path / f"a.{suffix}").write_bytes(b"x" * 999)
    with pytest.raises(InputError, match="not a readable image"):
        open_movie(path)
    if suffix == "nd2":
        monkeypatch.setitem(sys.modules, "nd2", None)
        with pytest.raises(InputError, match=r'pip install "\.\[formats\]"'):
            open_movie(path)


def test_a_czi_in_colour_and_tiles_whose_frames_count_from_five():
    for index, colour in enumerate(["red", "green", "blue"]):
        movie = open_movie(CZI / "colour-tiles.czi", colour)
        assert np.array_equal([*movie], DATA[0, :, 0, index])


def test_other_zarr_folders_and_axes_are_refused(tmp_path):
    zarr.open_group(tmp_path / "a.zarr", mode="w")
    with pytest.raises(InputError, match="no OME-Zarr image"):
        open_movie(tmp_path / "a.zarr")
    save_lif(path := tmp_path / "a.lif", None)
    old, new = (f'DimID="{n}"'.encode("utf-16-le") for n in (3, 5))
    path.write_bytes(path.read_bytes().replace(old, new))
    assert len(ctc.positions(path)) == 2
    with pytest.raises(InputError, match="has the axes TCλYX"):
        open_movie(path, 1, position=1)


def save_planes(path, planes, frames, channels):
    """`planes` are the frame and channel of each page."""
    data = "".join(
        f'<TiffData IFD="{i}" FirstT="{t}" FirstC="{c}" PlaneCount="1"/>'
        for i, (t, c) in enumerate(planes)
    )
    xml = (
        '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">'
        '<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="uint16" SizeX="16" '
        f'SizeY="12" SizeZ="1" SizeC="{channels}" SizeT="{frames}">{data}</Pixels></Image></OME>'
    )
    pages = np.array([DATA[0, t, c, 0] for t, c in planes])
    tifffile.imwrite(path, pages, description=xml, metadata=None, photometric="minisblack")
    return path


def test_a_movie_that_was_stopped_or_whose_other_channel_skips(tmp_path, caplog):
    path = save_planes(tmp_path / "a.ome.tif", [(0, 0), (0, 1), (1, 0), (2, 0), (2, 1)], 9, 2)
    assert np.array_equal([*(movie := open_movie(path, 1))], DATA[0, :, 0, 0])
    assert "ends after 3 of the 9 frames" in caplog.text
    assert [np.isnan(movie.channels["ch2"](t)).all() for t in range(3)] == [False, True, False]
    with pytest.raises(InputError, match="frame 1 is missing"):
        open_movie(path, 2)


def test_channels_named_in_imagejs_labels(tmp_path):
    facts = {"axes": "TCYX", "Labels": ["DIC", "H2B\nmore"] * 3}
    tifffile.imwrite(tmp_path / "a.tif", DATA[0, :, :, 0], imagej=True, metadata=facts)
    assert np.array_equal([*open_movie(tmp_path / "a.tif", "h2b")], DATA[0, :, 1, 0])


def test_each_position_gets_a_result_that_finds_its_images(cli, tmp_path):
    masks = [
        np.array([discs((60, 60), [(45, 12), (20, 20), (40, 40)][: n + 1])] * 3) for n in (1, 2)
    ]
    for name, prefix in ("masks", "m"), ("movie", "<i>/"):
        with tifffile.TiffWriter(tmp_path / f"{name}.ome.tif") as file:
            for n, own in enumerate(masks):
                facts = {"axes": "TYX", "Name": f"{prefix}{n}"}
                file.write(own * (n + 1), photometric="minisblack", metadata=facts)
    assert cli("link", tmp_path / "masks.ome.tif", "--images", tmp_path / "movie.ome.tif")[0] == 0
    table = ctc.tabulate(tmp_path / "masks_RES")
    assert table.groupby("movie").intensity.max().to_dict() == {"m0": 2, "m1": 6}
    assert cli("run", tmp_path / "movie.ome.tif", "--position", 2, "-o", tmp_path / "out")[0] == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["i_1"]
