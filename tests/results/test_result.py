import errno
import json
import os
from pathlib import Path

import numpy as np
import pytest

import ctc
from ctc import InputError
from ctc.results import writing as writer
from tests.cases import discs, save

MASK = discs((24, 24), [(12, 12)])


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def earlier(tmp_path):
    folder = ctc.link(save(tmp_path / "long", [MASK] * 5), tmp_path / "out").folder
    (folder / "mask_notes.tif").write_text("mine")
    save(tmp_path / "short", [MASK] * 2)
    return folder


def test_1002_frames_keep_their_order_and_width(tmp_path):
    masks = [MASK * (t != 1000) for t in range(1002)]
    result = ctc.link(save(tmp_path / "01", masks, "t{:04}.tif"))
    names = sorted(path.name for path in result.folder.glob("mask*"))
    assert names == [f"mask{t:04}.tif" for t in range(1002)]
    assert (result.folder / "res_track.txt").read_bytes() == b"1 0 999 0\n2 1001 1001 1\n"


def test_the_record(earlier):
    record = json.loads((earlier / "ctc_record.json").read_text())
    assert (record["version"], Path(record["input"]).name) == (2, "long")
    header, first, second = (earlier / "ctc_detections.csv").read_text().splitlines()[:3]
    assert header == (
        "frame,label,original_label,y,x,confidence,repaired,previous_frame,previous_label,"
        "alternative_frame,alternative_label,alternative_probability,link_edit,mask_edit"
    )
    assert first == "0,1,1,12.00,12.00,,0,,,,,,,"
    assert float(second.split(",")[5]) > 0.9
    assert second.endswith(",0,1,,,,,")


def test_overwriting_leaves_no_stale_mask_and_keeps_other_files(earlier, tmp_path):
    with pytest.raises(InputError, match="--overwrite"):
        ctc.link(tmp_path / "short", earlier)
    ctc.link(tmp_path / "short", earlier, overwrite=True)
    assert sorted(contents(earlier)) == [
        *["ctc_detections.csv", "ctc_record.json", "mask000.tif", "mask001.tif"],
        *["mask_notes.tif", "res_track.txt"],
    ]


def test_unsafe_outputs_are_refused(earlier, tmp_path, monkeypatch):
    (tmp_path / "alias").symlink_to(tmp_path / "short")
    with pytest.raises(InputError, match="is the input folder"):
        ctc.link(tmp_path / "short", tmp_path / "alias", overwrite=True)
    with pytest.raises(InputError, match="is a file"):
        ctc.link(tmp_path / "short", earlier / "res_track.txt" / "inside")
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(InputError, match="not writable"):
        ctc.link(tmp_path / "short")


def test_a_full_disk_changes_nothing(earlier, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before, beside = contents(earlier), contents(tmp_path)
    monkeypatch.setattr(writer, "write_record", full)
    for output in (earlier, tmp_path / "new"):
        with pytest.raises(OSError, match="No space"):
            ctc.link(tmp_path / "short", output, overwrite=True)
    assert (contents(earlier), contents(tmp_path)) == (before, beside)


def test_binary_masks_are_linked_piece_by_piece():
    result = ctc.link([discs((24, 60), [(12, 12), (12, 40)]) > 0] * 3)
    assert (isinstance(result, ctc.Result), len(result.lineage)) == (True, 2)


def test_axes_and_channel_reach_arrays_and_folders(tmp_path):
    both = np.stack([MASK * 10, MASK * 20], axis=-1)
    array = ctc.link([MASK] * 2, images=np.array([both] * 2), axes="TYXC", channel=2)
    images = save(tmp_path / "01", [both] * 2, "t{}.tif")
    folder = ctc.link(save(tmp_path / "masks", [MASK] * 2), images=images, axes="YXC", channel=2)
    for result in (array, folder, ctc.load(folder.folder)):
        assert result.table.intensity.tolist() == [20, 20]
