import shutil

import numpy as np
import pandas as pd
import pytest

import ctc
from ctc import InputError
from ctc.frames.spool import Spool
from ctc.results.corrections import session as sessions
from ctc.results.corrections.edit import ACTIONS, edit_of
from ctc.results.corrections.session import Session
from tests.cases import discs, load, photo, save, save_result

SHAPE, HEADER = (120, 160), "action,frame,y,x,to_frame,to_y,to_x\n"
TRUE = np.array([discs(SHAPE, [(40, 40 + t), (40, 62 + t), (85, 100)]) for t in range(8)])
TRACKS = [(1, 0, 7, 0), (2, 0, 7, 0), (3, 0, 7, 0)]


def edit(action, *numbers, **more):
    return dict(zip(HEADER.strip().split(","), [action, *numbers], strict=False)) | more


@pytest.fixture
def swapped(tmp_path):
    masks = TRUE.copy()
    masks[4:] = np.array([0, 2, 1, 3])[masks[4:]]
    return save_result(tmp_path / "swapped", masks, TRACKS)


@pytest.fixture
def right(tmp_path):
    save(tmp_path / "01", map(photo, TRUE), "t{:03}.tif")
    return save_result(tmp_path / "01_RES", TRUE, TRACKS)


def corrected(folder, *edits):
    result = ctc.correct(folder, edits)
    assert ctc.validate(folder) == []
    return result


def test_one_link_mends_a_whole_swap(swapped):
    table = corrected(swapped, edit("link", 3, 40, 43, 4, 40, 44)).table
    assert np.array_equal(load(swapped), TRUE)
    marks = table[table.link_edit != ""][["frame", "label", "link_edit"]]
    assert marks.to_numpy().tolist() == [[4, 1, "changed"], [4, 2, "solved again"]]


def test_a_confirmed_link_changes_only_its_mark(right):
    table = corrected(right, edit("link", 3, 40, 43, 4, 40, 44)).table
    assert np.array_equal(load(right), TRUE)
    assert table[table.link_edit == "confirmed"].confidence.tolist() == [1]


@pytest.mark.parametrize("daughters", [[(32, 80)], [(32, 80), (48, 80)]])
def test_a_missed_division_is_made(tmp_path, daughters):
    masks = [discs(SHAPE, [(40, 80, 10)])] * 3 + [discs(SHAPE, [(48, 80), (32, 80)], 7)] * 3
    folder = save_result(tmp_path / "r", masks, [(1, 0, 5, 0), (2, 3, 5, 0)])
    result = corrected(folder, *(edit("link", 2, 40, 80, 3, *each) for each in daughters))
    assert result.lineage.table().tolist() == [[1, 0, 2, 0], [2, 3, 5, 1], [3, 3, 5, 1]]


@pytest.mark.parametrize(
    "cut",
    [edit("unlink", 3, 85, 100, 4, 85, 100), edit("end", 3, 85, 100), edit("new", 4, 85, 100)],
)
def test_a_link_is_cut(right, cut):
    assert corrected(right, cut).lineage.table()[2:].tolist() == [[3, 0, 3, 0], [4, 4, 7, 0]]


def test_a_deleted_cell_is_bridged_and_a_click_brings_it_back(right):
    assert corrected(right, edit("delete", 4, 85, 100)).lineage.table()[-1].tolist() == [4, 5, 7, 3]
    result = corrected(right, edit("add", 4, 84, 101))
    assert result.lineage.table().tolist() == [[*track] for track in TRACKS]
    assert (result.masks != TRUE).sum() < 0.15 * (TRUE[4] == 3).sum()
    assert result.table.query("mask_edit == 'changed'").frame.tolist() == [4]


def test_a_whole_track_is_deleted(right):
    assert np.array_equal(
        corrected(right, edit("delete_track", 4, 85, 100)).masks, TRUE * (TRUE < 3)
    )


@pytest.mark.parametrize("volume", [False, True])
def test_merge_and_split_undo_each_other(tmp_path, volume):
    masks = np.array([discs(SHAPE, [(40, 40), (40, 55)])] * 5)
    masks, z = (np.stack([masks] * 5, axis=1), {"z": 2, "to_z": 2}) if volume else (masks, {})
    folder = save_result(tmp_path / "r", masks, [(1, 0, 4, 0), (2, 0, 4, 0)])
    assert len(corrected(folder, edit("merge", 2, 40, 40, 2, 40, 55, **z)).table) == 9
    result = corrected(folder, edit("split", 2, 40, 40, 2, 40, 55, **z))
    assert len(result.lineage) == 2
    assert (result.masks != masks).sum() < 0.01 * (masks > 0).sum()


def test_a_drawn_outline_adds_a_cell_or_replaces_one(right):
    squares = "90 20 90 30 100 30 100 20", "78 93 78 107 92 107 92 93"
    result = corrected(right, *(edit("draw", 2, outline=corners) for corners in squares))
    assert np.bincount(result.masks[2].ravel())[3:].tolist() == [15 * 15, 11 * 11]


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        (
            edit("unlink", 3, 41, 43, 4, 41, 44),
            "contradicts the earlier link at frame 3, x 43, y 40",
        ),
        (edit("link", 3, 40, 65, 4, 40, 44), "contradicts"),
        (edit("new", 4, 40, 44), "contradicts"),
        (edit("end", 3, 40, 43), "contradicts"),
        (edit("delete", 4, 40, 44), "removes a cell of the earlier link"),
        (edit("link", 4, 40, 44, 3, 40, 43), "later frame"),
        (edit("delete", 4, 5, 5), "no cell at frame 4, x 5, y 5"),
        (edit("delete", 8, 40, 44), "outside the movie"),
        (edit("delete", 4, -1, 44), "outside the movie"),
        (edit("add", 4, 40, 44), "already a cell"),
        (edit("merge", 4, 40, 44, 4, 40, 45), "already one cell"),
        (edit("merge", 4, 40, 44, 5, 40, 45), "in one frame"),
        (edit("split", 4, 40, 44, 4, 40, 66), "two different places in one cell"),
        (edit("draw", 4, outline="1 2 3"), "three or more corners"),
        (edit("draw", 4, outline="-9 -9 -9 -5 -5 -5"), "no pixel"),
        (edit("join", 4, 40, 44), "the action is one of"),
        (edit("delete", 4.5, 40, 44), "whole number"),
        (edit("delete", 4, "a", 44), "y must be a number"),
        (edit("link", 4, 40, 44), "to_frame is missing"),
        (edit("delete", 4, 40, 44, z=3), "no slices"),
        (edit("delete", 4, 40, 44, version=2), "not version 1"),
    ],
)
def test_a_refusal_gives_its_reason_and_changes_nothing(swapped, second, reason):
    before = {path.name: path.read_bytes() for path in swapped.iterdir()}
    with pytest.raises(InputError, match=reason):
        ctc.correct(swapped, [edit("link", 3, 40, 43, 4, 40, 44), second])
    assert {path.name: path.read_bytes() for path in swapped.iterdir()} == before


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "link,3,40,43,4,40,44",
        "link,3,40,43,4,40,44\n\n",
        "\ufeffAction;Frame;Y;X;To frame;to_y;to_x\r\nLink; 3;40,2;43;4;40;44\r\n;;;;;;\r\n",
        "action\tx\ty\tframe\tto_frame\tto_y\tto_x\tnote\nlink\t43\t40\t3.0\t4\t40\t44\tsure",
    ],
)
def test_tables_as_people_save_them_and_twice(cli, swapped, tmp_path, text):
    (tmp_path / "e.csv").write_bytes(text.encode())
    for _ in range(2):
        assert cli("correct", swapped, tmp_path / "e.csv")[0] == 0
        assert np.array_equal(load(swapped), TRUE)
        assert len(pd.read_csv(swapped / "ctc_edits.csv")) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((HEADER + "delete,1,5,5").encode(), "e.csv: line 2: delete at"),
        ((HEADER + "delete,1,40,5,41,5,,,3").encode(), "line 2: has more fields"),
        (HEADER.encode("utf-16"), "CSV UTF-8"),
        (b"delete,1,5,5\n" * 100_001, "limit of 100,000"),
        (b" " * 50_000_001, "limit of 50 MB"),
    ],
    ids=range(5),
)
def test_bad_tables(cli, swapped, tmp_path, content, message):
    (tmp_path / "e.csv").write_bytes(content)
    status, _, said = cli("correct", swapped, tmp_path / "e.csv")
    assert (status, message in said) == (1, True)


def test_without_its_edits_a_result_is_as_it_was(right):
    corrected(right, edit("delete_track", 4, 85, 100), edit("merge", 2, 40, 42, 2, 40, 64))
    (right / "ctc_edits.csv").unlink()
    assert np.array_equal(ctc.load(right).masks, TRUE)
    assert not (right / "ctc_uncorrected.npz").exists()


def test_masks_changed_by_hand_are_kept(right):
    corrected(right, edit("delete", 4, 85, 100))
    masks = load(right)
    masks[0, 40:, :45] = 0
    save(right, masks)
    assert np.array_equal(corrected(right, edit("new", 1, 85, 100)).masks[0], masks[0])


def test_a_damaged_original_is_named(right):
    corrected(right, edit("delete", 4, 85, 100))
    (right / "ctc_uncorrected.npz").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"ctc_uncorrected.npz: .*delete it"):
        ctc.load(right)


def test_edits_and_checked_frames_outlive_overwrite(tmp_path, caplog):
    images, masks = save(tmp_path / "01", map(photo, TRUE), "t{:03}.tif"), tmp_path / "masks"
    folder = ctc.link(save(masks, TRUE), images=images).folder
    corrected(folder, edit("delete", 1, 85, 100), edit("delete", 2, 40, 42), edit("check", 6))
    again = ctc.link(save(masks, TRUE * (TRUE < 3)), images=images, overwrite=True)
    assert np.bincount(again.tracking.frame).tolist() == [2, 2, 1, 2, 2, 2, 3, 2]
    assert "no longer fits: delete at frame 1" in caplog.text
    assert pd.read_csv(folder / "ctc_edits.csv").problem.notna().tolist() == [True, False, False]
    assert ctc.link(masks, images=images).reused

    save(images, map(photo, TRUE[::-1]), "t{:03}.tif")
    assert len(ctc.link(masks, images=images, overwrite=True).table) == 16
    assert len(pd.read_csv(folder / "ctc_edits_earlier_1.csv")) == 3


def test_a_session_notices_another_writer(right):
    with Spool() as spool:
        session = Session(right, ctc.load(right), spool)
        corrected(right, edit("delete", 1, 85, 100))
        with pytest.raises(InputError, match="another program"):
            session.do([[edit_of(edit("delete", 2, 85, 100), 2)]])


def test_a_corrected_result_is_no_entry(tmp_path):
    folder = save_result(tmp_path / "Fluo-N2DL-HeLa" / "01_RES", TRUE, TRACKS)
    corrected(folder, edit("delete", 1, 85, 100))
    with pytest.raises(InputError, match="has corrected it"):
        ctc.package(folder, output=tmp_path / "a.zip")


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_hold_keep_it_valid_and_can_be_undone(movie, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(sessions, "QUICK_UNDO_BYTES", 400_000)
    folder = ctc.link(movie.masks, tmp_path / "r", images=movie.frames).folder
    before, rng = load(folder), np.random.default_rng(seed)

    def place(t):
        return [t, *rng.choice(np.argwhere((before[t] > 0) == (rng.random() < 0.9)))]

    with Spool() as spool:
        session = Session(folder, ctc.load(folder), spool)
        for action in rng.choice([*ACTIONS, *["link"] * 8], 70):
            t = rng.integers(9)
            later = t + rng.integers(1, 3) * ("link" in action)
            corners = " ".join(map(str, (place(t)[1:] + rng.integers(-9, 9, (4, 2))).ravel()))
            outline = corners * (action == "draw")
            try:
                session.do([[edit_of(edit(action, *place(t), *place(later), outline=outline), 2)]])
            except InputError:
                continue
            for rule, source, target in session.state.rules:
                if rule.action == "end":
                    assert not session.state.children(source)
                else:
                    holds = session.state.cells["previous"][target] == source
                    assert holds == (rule.action != "unlink")
        session.save()
        assert len(session.edits) > 20
        assert ctc.validate(folder) == []
        copy = shutil.copytree(folder, tmp_path / "copy")
        with Spool() as other:
            again = Session(copy, ctc.load(copy), other)
            assert (again.problems, again.state.tracking()[0].lineage) == (
                {},
                ctc.load(folder).lineage,
            )
        for _ in range(6):
            session.undo()
        for _ in range(6):
            session.redo()
        assert session.state.tracking()[0].lineage == again.state.tracking()[0].lineage
        for step in range(1, len(session.edits) + 1, 1)[::-1]:
            session.take_back(step)
        session.save()
    assert np.array_equal(load(folder), before)
