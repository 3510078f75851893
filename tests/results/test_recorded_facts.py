"""What is loaded after a result, or its movie, has changed."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ctc
from ctc import InputError
from tests.cases import discs, load, photo, save, save_table

RELEASED = Path(__file__).parents[1] / "released" / "cells"


def unrated(folder):
    """The links that have no confidence, by the frame and label that they lead to."""
    table = ctc.load(folder).table
    linked = (table.parent > 0) | table.speed.notna()
    return table[linked & table.confidence.isna()][["frame", "label"]].to_numpy().tolist()


def set_parents(folder, parents):
    tracks = np.loadtxt(folder / "res_track.txt", int).tolist()
    save_table(folder / "res_track.txt", [(*t[:3], parents.get(t[0], t[3])) for t in tracks])


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "cells") / "01_RES"


@pytest.fixture
def gaps(tmp_path):
    """Two cells side by side, which both miss frame 2."""
    masks = [discs((40, 70), [(20, 20), (20, 45)]) * (t != 2) for t in range(5)]
    return ctc.link(np.array(masks), tmp_path / "out").folder


def test_a_changed_parent_has_no_confidence(gaps):
    assert unrated(gaps) == []
    set_parents(gaps, {3: 2, 4: 1})
    assert unrated(gaps) == [[3, 3], [3, 4]]


def test_a_link_from_a_redrawn_or_deleted_cell_has_no_confidence(gaps):
    mask = load(gaps)[1]
    mask[:18], mask[mask == 1] = 0, 0
    save(gaps, [mask], first=1)
    save_table(gaps / "res_track.txt", [(1, 0, 0, 0), (2, 0, 1, 0), (3, 3, 4, 1), (4, 3, 4, 2)])
    assert unrated(gaps) == [[1, 2], [3, 3], [3, 4]]


@pytest.mark.parametrize(
    ("parents", "expected"),
    [
        ({}, []),
        ({8: 4}, [[7, 8], [7, 9]]),  # either sister may be the one that was moved
        ({6: 2}, [[4, 6], [4, 7]]),
        ({8: 2, 9: 2}, [[7, 8], [7, 9]]),  # further back than any gap
        ({8: 4, 9: 4}, [[7, 8], [7, 9]]),  # beyond the gate
    ],
)
def test_a_changed_parent_in_a_released_result(released, parents, expected):
    set_parents(released, parents)
    assert unrated(released) == expected


def test_a_table_sorted_by_a_spreadsheet_keeps_its_links(gaps):
    table = pd.read_csv(path := gaps / "ctc_detections.csv")
    table.iloc[::-1, ::-1].to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")
    assert unrated(gaps) == []


def test_a_replaced_movie_is_refused_unless_it_is_named(cli, released, tmp_path):
    movie = released.with_name("01")
    shutil.copy(movie / "t000.tif", movie / "t005.tif")
    for command in (["export", "-o", tmp_path / "a.csv"], ["report"]):
        code, _, err = cli(*command, released)
        assert (code, "01: has changed since" in err, "--images" in err) == (1, True, True)
        assert cli(*command, released, "--images", movie)[0] == 0


def test_a_linked_movie_is_known_by_its_content(tmp_path):
    masks = [discs((40, 40), [(20, 20)])] * 2
    images = save(tmp_path / "day" / "01", map(photo, masks), "t{}.tif")
    result = ctc.link(masks, tmp_path / "day" / "out", images=images)
    expected = result.table.intensity.tolist()
    copy = shutil.copytree(tmp_path / "day", tmp_path / "copy")
    save(images, masks, "t{}.tif")
    assert ctc.load(copy / "out").table.intensity.tolist() == expected
    with pytest.raises(InputError, match="has changed since"):
        ctc.load(result.folder)
    (images / "t0.tif").write_text("no image")
    with pytest.raises(InputError, match=r"t0\.tif.*--images"):
        ctc.load(result.folder)
