import shutil

import numpy as np
import pytest
import tifffile

import ctc
from ctc import InputError
from tests.cases import lineage, save, save_result, save_truth, strip

MASKS, TRACKS = strip("1.2", "1.2", "1.2"), [(1, 0, 2, 0), (2, 0, 2, 0)]


def scored(masks, tracks, true_masks=MASKS, true_tracks=TRACKS, **options):
    truth = {
        "true_masks": true_masks,
        "true_lineage": lineage(*true_tracks),
        "outlines": true_masks,
    }
    return ctc.score_arrays(masks, lineage(*tracks), **truth, **options)


@pytest.fixture
def result(tmp_path):
    save_truth(tmp_path / "01_GT", MASKS, TRACKS)
    return save_result(tmp_path / "01_RES", MASKS, TRACKS)


def test_a_missed_frame_costs_13_and_bridging_it_14():
    masks = strip("1.2", "1..", "1.3")
    assert scored(masks, [(1, 0, 2, 0), (2, 0, 0, 0), (3, 2, 2, 0)])["AOGM"] == 13
    bridged = scored(masks, [(1, 0, 2, 0), (2, 0, 0, 0), (3, 2, 2, 2)], errors=True)
    assert bridged["AOGM"] == 14
    assert bridged.errors[0] == ("FN", 1, 2, (2.5, 14.5), 10, None, None)
    assert ("ED", 2, 3, (2.5, 14.5), 1, 0, 2) in bridged.errors


def test_without_a_true_division_bc_stays_out():
    scores = scored(MASKS, TRACKS)
    assert (scores["BC(1)"], scores["CCA"], scores["BIO"], scores["OP_CLB"]) == (None, None, 1, 1)


def test_one_child_is_no_division_and_three_are():
    masks = strip("1..4", "2354")
    one = [(1, 0, 0, 0), (2, 1, 1, 1), (3, 1, 1, 0), (5, 1, 1, 0), (4, 0, 1, 0)]
    three = [(label, b, e, int(b == 1)) for label, b, e, _ in one]
    assert scored(masks, one, masks, one)["BC(0)"] is None
    assert scored(masks, three, masks, three)["BC(0)"] == 1
    assert scored(masks, one, masks, three)["BC(0)"] == 0


def test_the_tolerance_picks_the_bc_in_bio():
    true = strip("11", "23", "23", "23"), [(1, 0, 0, 0), (2, 1, 3, 1), (3, 1, 3, 1)]
    late = strip("11", "11", "11", "23"), [(1, 0, 2, 0), (2, 3, 3, 1), (3, 3, 3, 1)]
    strict, lenient = (scored(*late, *true, tolerance=i) for i in (1, 5))
    assert (strict["BC(1)"], strict["BC(2)"], lenient["BC(5)"]) == (0, 1, 1)
    assert lenient["BIO"] - strict["BIO"] == pytest.approx(1 / 3)


def test_an_empty_result_is_scored():
    scores = scored(MASKS * 0, [])
    assert [scores[name] for name in ("SEG", "DET", "TRA", "CT", "TF", "FN")] == [0, 0, 0, 0, 0, 6]


def test_labels_up_to_65535():
    masks = np.where(MASKS > 0, 65536 - MASKS.astype(int), 0).astype(np.uint16)
    tracks = [(65535, 0, 2, 0), (65534, 0, 2, 0)]
    assert scored(masks, tracks, masks, tracks)["OP_CTB"] == 1


def test_a_truth_with_seg_only(result):
    shutil.rmtree(result.with_name("01_GT") / "TRA")
    assert {name: v for name, v in ctc.score(result).items() if v is not None} == {"SEG": 1}


def test_a_result_without_a_table(result):
    (result / "res_track.txt").unlink()
    scores = ctc.score(result)
    assert (scores["OP_CSB"], scores["FN"], scores["TRA"], scores["OP_CTB"]) == (1, 0, None, None)


def test_a_slice_is_compared_with_that_slice_alone(tmp_path):
    volume = strip("11..", "111.", "1111")
    save(tmp_path / "01_RES", [volume * 0, volume])
    seg = save(tmp_path / "01_GT" / "SEG", strip("1111", "1111"), "man_seg_001_{:03}.tif", first=1)
    assert ctc.score(tmp_path / "01_RES")["SEG"] == (0.75 + 1) / 2
    assert ctc.score_arrays([volume], outlines={(0, 1): volume[2]})["SEG"] == 0.75
    tifffile.imwrite(seg / "man_seg_001_003.tif", volume[0])
    with pytest.raises(InputError, match="has no slice 3"):
        ctc.score(tmp_path / "01_RES")
    (seg / "man_seg_001_003.tif").rename(seg / "man_seg.tif")
    with pytest.raises(InputError, match="expected a name like"):
        ctc.score(tmp_path / "01_RES")


def test_wrong_folders_say_so(result, tmp_path):
    truth = result.with_name("01_GT")
    for pair in (truth, result), (truth / "TRA", result), (result, result):
        with pytest.raises(InputError, match="swapped"):
            ctc.score(*pair)
    with pytest.raises(InputError, match="holds neither"):
        ctc.score(result, save(tmp_path / "empty", []))
    with pytest.raises(InputError, match="holds no mask"):
        ctc.score(tmp_path / "empty")
    shutil.rmtree(truth)
    with pytest.raises(InputError, match="01_GT: no ground truth"):
        ctc.score(result)


@pytest.mark.parametrize(
    ("masks", "tracks", "message"),
    [
        (MASKS[:2], TRACKS, "no mask for frame 2"),
        ([*MASKS, MASKS[0] * 0], TRACKS, "has 4 frames"),
        (MASKS[:, 1:], TRACKS, "is 5×18"),
        (MASKS[:, 0], TRACKS, "has 1 axes"),
        (MASKS, TRACKS[:1], "frame 0 has label 2, which the track table lacks"),
        (MASKS, [*TRACKS, *[(n, 0, 2, 0) for n in range(3, 20)]], "and 31 more"),
    ],
)
def test_an_invalid_result_is_not_scored(masks, tracks, message):
    with pytest.raises(InputError, match=message):
        scored(masks, tracks)


def test_a_frame_that_both_lack_is_not_skipped(result):
    (result / "mask001.tif").unlink()
    (result.with_name("01_GT") / "TRA" / "man_track001.tif").unlink()
    shutil.rmtree(result.with_name("01_GT") / "SEG")
    with pytest.raises(InputError, match="no markers for frame 1"):
        ctc.score(result)


def test_an_invalid_or_absent_truth_is_refused():
    with pytest.raises(InputError, match="the truth's masks"):
        scored(MASKS, TRACKS, MASKS, TRACKS[:1])
    with pytest.raises(InputError, match="no annotated frame"):
        ctc.score_arrays(MASKS)


def test_dataset_means(tmp_path):
    divided = strip("11.", "23.", "23."), [(1, 0, 0, 0), (2, 1, 2, 1), (3, 1, 2, 1)]
    for name, truth in ("A/01", divided), ("A/02", (MASKS, TRACKS)), ("B/01", divided):
        save_truth(tmp_path / f"{name}_GT", *truth)
        save_result(tmp_path / f"{name}_RES", *divided)
    save_result(tmp_path / "A/01_RES-allGT", *divided)
    save_result(tmp_path / "B/01_ERR_SEG_RES", *divided)
    rows = ctc.score_datasets([tmp_path])
    assert [row[:2] for row in rows] == [
        *[("A", "01"), ("A", "02"), ("A", "mean")],
        *[("A-allGT", "01"), ("B_ERR_SEG", "01"), ("B", "01")],
    ]
    assert rows[2].scores["SEG"] == (1 + rows[1].scores["SEG"]) / 2
    assert rows[2].scores["BC(1)"] == 1
    assert ctc.score_datasets([tmp_path / "A"], tmp_path)[:3] == rows[:3]
    with pytest.raises(InputError, match="one sequence's truth"):
        ctc.score_datasets([tmp_path / "A"], tmp_path / "A/01_GT")
