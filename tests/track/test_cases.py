"""The faults that other trackers have, through `ctc.link` with its defaults."""

import numpy as np
import pytest

import ctc
from ctc.results.track_table import read_tracks
from tests.cases import discs, identities, lineage, linked, load, save, shuffled

SHAPE = (160, 200)
BYSTANDERS = [(25, 30), (130, 40), (135, 170)]


def cell_at(masks, tracking, t, y, x):
    return identities(tracking.lineage)[masks[t, round(y), round(x)]]


@pytest.mark.parametrize("empty", [[0], [2], [4], [0, 1, 2, 3, 4]])
def test_empty_frames_count_as_time(tmp_path, empty):
    given = [discs(SHAPE, [] if t in empty else [(80, 60 + 2 * t)]) for t in range(5)]
    masks, tracking = linked(tmp_path, given)
    assert np.array_equal(masks > 0, np.array(given) > 0)
    assert len(set(identities(tracking.lineage).values())) == (len(empty) < 5)


@pytest.mark.parametrize("frames", [1, 2, 3])
@pytest.mark.parametrize("repair", [False, True])
def test_short_movies(tmp_path, frames, repair):
    given = [discs(SHAPE, [(80, 60 + 2 * t), (70 - t, 120)]) for t in range(frames)]
    tracking = linked(tmp_path, given, repair=repair)[1]
    assert tracking.lineage == lineage((1, 0, frames - 1, 0), (2, 0, frames - 1, 0))


@pytest.mark.parametrize("others", [[], BYSTANDERS])
@pytest.mark.parametrize("speed", [0, 2])
def test_a_blinking_cell_is_one_cell_and_one_generation(tmp_path, others, speed):
    given = [discs(SHAPE, others + [(80, 90 + speed * t)] * (t % 2 == 0)) for t in range(7)]
    tracking = linked(tmp_path, given)[1]
    assert len(tracking.lineage) == len(others) + 4
    assert len(set(identities(tracking.lineage).values())) == len(others) + 1
    assert not tracking.lineage.divisions
    rows = ctc.load(tmp_path / "result").table
    assert len(set(rows["cell"])) == len(others) + 1
    assert set(rows["generation"]) == {0}


@pytest.mark.parametrize("count", [1, 2, 5, 30])
@pytest.mark.parametrize("seed", range(3))
def test_a_jolt_of_one_and_a_half_diameters(tmp_path, count, seed):
    rng = np.random.default_rng(seed)
    grid = np.mgrid[40:190:26, 40:190:26].reshape(2, -1).T
    start = rng.permutation(grid)[:count] + rng.uniform(-3, 3, (count, 2))
    paths = start + rng.normal(0, 0.6, (8, count, 2)).cumsum(axis=0)
    paths[4:] += [(0, 24), (17, 17), (-24, 0)][seed]
    given = np.array([discs((240, 240), cells) for cells in paths])
    masks, tracking = linked(tmp_path, shuffled(given))
    assert len(tracking.lineage) == count
    assert len(set(zip(given.ravel(), masks.ravel(), strict=True))) == count + 1


@pytest.mark.parametrize("speed", [9, 14])
@pytest.mark.parametrize("count", [1, 4])
def test_small_fast_cells_that_never_overlap(tmp_path, speed, count):
    start = np.array([(30, 30), (170, 60), (60, 180), (200, 200)])[:count]
    heading = np.array([(0, 1), (0.6, 0.8), (0.8, -0.6), (-1, 0)])[:count]
    given = np.array([discs((280, 280), start + speed * t * heading, 3) for t in range(8)])
    masks, tracking = linked(tmp_path, shuffled(given))
    assert len(tracking.lineage) == count
    assert len(set(zip(given.ravel(), masks.ravel(), strict=True))) == count + 1


@pytest.mark.parametrize("others", [[], BYSTANDERS])
def test_one_leaves_as_another_enters(tmp_path, others):
    moving = [(80, 16 - 4 * t) if t < 4 else (70, 196 - 4 * (t - 4)) for t in range(8)]
    tracks = linked(tmp_path, [discs(SHAPE, [*others, cell]) for cell in moving])[1].lineage
    assert sorted(t[1:] for t in tracks) == sorted(
        [(0, 3, 0), (4, 7, 0), *[(0, 7, 0)] * len(others)]
    )


@pytest.mark.parametrize("others", [[], BYSTANDERS])
@pytest.mark.parametrize(("before", "after"), [(4, 4), (1, 1), (3, 2)])
@pytest.mark.parametrize(("radius", "apart"), [(7, 8), (7, 13), (9, 11)])
def test_a_clean_split(tmp_path, others, before, after, radius, apart):
    frames = [[(80, 100, 10)]] * before
    frames += [[(80, 100 - apart - t, radius), (80, 100 + apart + t, radius)] for t in range(after)]
    tracks = linked(tmp_path, [discs(SHAPE, cells + others) for cells in frames])[1].lineage
    ((mother, daughters),) = tracks.divisions
    assert mother[1:] == (0, before - 1, 0)
    assert [d[1:3] for d in daughters] == [(before, before + after - 1)] * 2
    assert len(tracks) == 3 + len(others)


@pytest.mark.parametrize("others", [[], BYSTANDERS])
@pytest.mark.parametrize("repair", [False, True])
@pytest.mark.parametrize("speed", [0, 1, 3])
def test_two_cells_merged_for_three_frames(tmp_path, others, repair, speed):
    half = [8 + speed * max(abs(t - 5) - 1, 0) for t in range(11)]
    true = np.array([discs(SHAPE, [(80, 100 - h), (80, 100 + h), *others]) for h in half])
    given = true.copy()
    given[4:7][given[4:7] == 2] = 1
    masks, tracking = linked(tmp_path, given, repair=repair)
    assert not tracking.lineage.divisions
    for x in (100 - half[0], 100 + half[0]):
        assert cell_at(masks, tracking, 0, 80, x) == cell_at(masks, tracking, 10, 80, x)
    if repair:
        assert len(tracking.lineage) == 2 + len(others)
        assert ctc.score_arrays(masks, outlines=true)["SEG"] > 0.97
        assert tracking.repaired.sum() == 6


def test_regions_are_only_renumbered_even_in_a_challenge_folder(tmp_path):
    cells = [(80, 60), (80, 73), (2, 2), (40, 150, 0), (159, 100)]
    given = shuffled([discs(SHAPE, cells + [(120, 120, 2)] * (t == 5)) for t in range(10)])
    masks, tracking = linked(tmp_path / "Fluo-N2DL-HeLa", given)
    assert len(tracking.lineage) == 6
    assert not tracking.repaired.any()
    for t, label, original in zip(
        tracking.frame, tracking.label, tracking.original_label, strict=True
    ):
        assert np.array_equal(masks[t] == label, given[t] == original)
    assert np.array_equal(masks > 0, given > 0)


def test_physical_distance_decides(tmp_path):
    given = np.zeros((2, 16, 60, 60), np.uint16)
    given[0, 6:8, 25:35, 25:35] = 1
    given[1, 10:12, 25:35, 25:35] = 1  # four slices on
    given[1, 6:8, 25:35, 32:42] = 2  # seven pixels on

    def followed(**options):
        masks, tracking = linked(tmp_path, given, **options)
        return [given[1][masks[1] == t.label][0] for t in tracking.lineage if t[1:3] == (0, 1)]

    assert followed(spacing=(2.5, 0.5, 0.5)) == [2]
    given[1, 10:12], given[1, 6:8] = 0, 0
    given[1, 9:11, 25:35, 25:35], given[1, 6:8, 25:35, 36:46] = 1, 2
    assert 2 not in followed()


@pytest.mark.parametrize("dtype", [np.float32, np.uint32, np.int64])
def test_mask_types_and_huge_labels(tmp_path, dtype):
    given = np.array([0, 1, 4_000_000_000])[discs(SHAPE, BYSTANDERS[:2])].astype(dtype)
    tracking = linked(tmp_path, [given] * 3)[1]
    assert tracking.original_label.tolist() == [1, 4_000_000_000] * 3
    assert len(tracking.lineage) == 2


def test_bytes_that_yield_300_tracks(tmp_path):
    grid = np.kron(np.arange(1, 151).reshape(10, 15), np.pad(np.ones((4, 4)), 3)).astype(np.uint8)
    masks, tracking = linked(tmp_path, [grid, *[grid * 0] * 6, grid])
    assert len(tracking.lineage) == masks.max() == 300


def test_70000_tracks_keep_their_lineage(tmp_path):
    grid = np.kron(np.arange(1, 70_001).reshape(250, 280), [[1, 0], [0, 0]]).astype(np.uint32)
    kept = ctc.link(save(tmp_path / "many", [grid])).folder
    assert len(read_tracks(kept / "res_track.txt")[0]) == load(kept).max() == 70_000
    assert len(ctc.write_export(kept, tmp_path / "a.csv").read_text().splitlines()) == 70_001
