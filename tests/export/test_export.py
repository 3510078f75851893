import csv
import shutil

import geff
import numpy as np
import pytest
import zarr
from geff.convert import from_trackmate_xml_to_geff

import ctc
from ctc import InputError
from tests.cases import FAMILY, save, save_family, save_result, save_table, strip

# Between (frame, x) and (frame, x). Every cell is at y 2.5 and, in a volume, z 3.5.
EDGES = {
    ((0, 2.5), (1, 8.5)),
    ((1, 8.5), (3, 20.5)),
    ((3, 20.5), (4, 14.5)),
    ((3, 20.5), (4, 26.5)),
    ((4, 14.5), (5, 8.5)),
    ((4, 26.5), (5, 32.5)),
}
NODES = {(0, 32.5), *(node for edge in EDGES for node in edge)}


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("ndim", [2, 3])
def test_csv(cli, tmp_path, ndim):
    options = ["--pixel-size", 0.5, "--interval", 10]
    assert cli("export", save_family(tmp_path, ndim), "-o", tmp_path / "a.csv", *options)[0] == 0
    rows, latest, edges = rows_of(tmp_path / "a.csv"), {}, set()
    for row in rows:
        node = int(row["frame"]), float(row["x"])
        if before := latest.get(row["cell"]) or latest.get(row["parent"]):
            edges.add((before, node))
        latest[row["cell"]] = node
    assert (edges, len(rows)) == (EDGES, len(NODES))

    expected = {"frame": "3", "label": "2", "cell": "1", "parent": "0", "lineage": "1"}
    expected |= {"generation": "0", "y": "2.5", "x": "20.5", "intensity": "120", "speed": "6"}
    expected |= {"original_label": "0", "confidence": "", "repaired": "0", "time_min": "30"}
    expected |= {f"alternative_{name}": "" for name in ("frame", "label", "probability")}
    expected |= {"fate": "divided"}
    flat = {
        "area": "36",
        "y_um": "1.25",
        "x_um": "10.25",
        "area_um2": "9",
        "speed_um_per_min": "0.3",
    }
    # The step between slices is unknown, so a volume gets no µm.
    expected |= flat if ndim == 2 else {"z": "3.5", "volume": "72"}
    assert {name: rows[3][name] for name in expected} == expected
    assert ("x_um" in rows[3]) == (ndim == 2)
    assert [rows[5][key] for key in ("cell", "parent", "lineage", "generation", "speed")] == [
        *"4111",
        "",
    ]


@pytest.mark.parametrize("ndim", [2, 3])
def test_geff_as_plain_zarr(tmp_path, ndim):
    result = ctc.load(save_family(tmp_path, ndim), pixel_size=0.5, interval=10)
    store = zarr.open_group(path := ctc.write_export(result, tmp_path / "a.geff"), mode="r")
    axes = store.attrs["geff"]["axes"]
    assert [axis["name"] for axis in axes] == ["frame", *"zyx"[-ndim:]]
    assert [axis.get("scale") for axis in axes] == [10, *([0.5] * 2 if ndim == 2 else [None] * 3)]
    frame, *rest, x = (store[f"nodes/props/{axis['name']}/values"][:].tolist() for axis in axes)
    nodes = dict(zip(store["nodes/ids"][:].tolist(), zip(frame, x, strict=True), strict=True))
    assert {(nodes[a], nodes[b]) for a, b in store["edges/ids"][:].tolist()} == EDGES
    assert ({*nodes.values()}, [{*each} for each in rest]) == (NODES, [{3.5}, {2.5}][3 - ndim :])
    checks = geff.validate.data.ValidationConfig(graph=True, lineage=True, tracklet=True)
    assert len(geff.read(path, data_validation=checks)[0].edges) == len(EDGES)


@pytest.mark.parametrize(("ndim", "pixel"), [(2, 0.5), (3, None)])
def test_trackmate_through_geffs_reader(tmp_path, ndim, pixel):
    result = ctc.load(save_family(tmp_path / '<b>&"', ndim), pixel_size=pixel, interval=10)
    from_trackmate_xml_to_geff(ctc.write_export(result, tmp_path / "a.xml"), tmp_path / "b.geff")
    graph, scale = geff.read(tmp_path / "b.geff")[0], pixel or 1
    nodes = {n: (s["POSITION_T"] / 10, s["POSITION_X"] / scale) for n, s in graph.nodes.items()}
    assert ({(nodes[a], nodes[b]) for a, b in graph.edges}, {*nodes.values()}) == (EDGES, NODES)
    places = {(s["POSITION_Z"], s["POSITION_Y"] / scale) for s in graph.nodes.values()}
    assert places == {(3.5 * (ndim == 3), 2.5)}


@pytest.mark.parametrize("suffix", ["csv", "geff", "xml"])
def test_an_empty_result_and_overwriting(tmp_path, suffix):
    empty, output = save_result(tmp_path / "none", strip("..", ".."), []), tmp_path / f"a.{suffix}"
    ctc.write_export(empty, output)
    with pytest.raises(InputError, match="--overwrite"):
        ctc.write_export(empty, output)
    assert ctc.write_export(save_family(tmp_path), output, overwrite=True).exists()
    (tmp_path / f"mine.{suffix}").mkdir()
    with pytest.raises(InputError, match="is a folder"):
        ctc.write_export(empty, tmp_path / f"mine.{suffix}", overwrite=True)
    with pytest.raises(InputError, match="must end in"):
        ctc.write_export(empty, tmp_path / "a.xlsx")


def test_arrays_give_masks_a_table_and_naparis_tracks(movie, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = ctc.link(movie.masks.astype(int), images=movie.frames)
    assert (result.folder, [*tmp_path.iterdir()]) == (None, [])
    assert np.array_equal(result.masks > 0, movie.masks > 0)
    for row in result.table.itertuples():
        assert movie.masks[row.frame][result.masks[row.frame] == row.label][0] == row.original_label

    layer = ctc.load(save_family(tmp_path)).napari_tracks()
    assert layer["data"][:3].tolist() == [[1, 0, 2.5, 2.5], [1, 1, 2.5, 8.5], [1, 3, 2.5, 20.5]]
    assert (layer["graph"], len(layer["features"])) == ({3: [1], 4: [1]}, len(NODES))


def test_a_loaded_result_is_the_one_that_was_made(sequence, tmp_path):
    made = ctc.run(sequence, pixel_size=0.3)
    table = made.table
    moved = sequence.parent.rename(tmp_path / "moved") / "01_RES"
    assert ctc.load(moved).table.to_numpy() == pytest.approx(
        table.to_numpy(), abs=1e-5, nan_ok=True
    )

    # Sorted and saved by a spreadsheet.
    header, *lines = (moved / "ctc_detections.csv").read_text().splitlines()
    text = "\r\n".join(["\ufeff" + header, *reversed(lines), ",,,,,,"])
    (moved / "ctc_detections.csv").write_text(text, "utf-8")
    assert ctc.load(moved).table.confidence.sum() == pytest.approx(table.confidence.sum())

    mask = ctc.load(moved).masks[1]
    mask[tuple(np.argwhere(mask == 1)[:40].T)] = 0
    save(moved, [mask], first=1)
    redrawn = ctc.load(moved).table.query("frame == 1")
    assert redrawn.confidence.isna().tolist()[:2] == [True, False]

    shutil.rmtree(moved.with_name("01"))
    assert ctc.load(moved).table.intensity.isna().all()


def test_what_cannot_be_loaded_is_named(tmp_path):
    folder = save_family(tmp_path)

    def refused(message, images=None):
        with pytest.raises(InputError, match=message):
            ctc.load(folder, images)

    refused("has 2 frames of 6×36, but", np.zeros((2, 6, 36)))
    (folder / "ctc_detections.csv").write_text("frame;label\n0;1\n")
    refused("no longer a comma-separated table")
    save_table(folder / "res_track.txt", FAMILY[:-1])
    refused("label 5, which the track table lacks")
    (folder / "res_track.txt").unlink()
    refused("res_track.txt: is missing")
    (folder / "ctc_record.json").write_text('{"version": 3}')
    refused("not version 1")
