import json
import re

import numpy as np
import pytest

import ctc
from ctc.pipeline.judgement import LINEAGE_SIGNS, OUTLINE_SIGNS, judge
from ctc.track.plausibility import lineage_signs
from tests.cases import discs, save, save_result

CALM = dict.fromkeys(OUTLINE_SIGNS | LINEAGE_SIGNS, 0.0)


def test_the_verdict_is_printed_recorded_and_reported(cli, sequence):
    code, out, _ = cli("run", sequence)
    assert (code, out.splitlines()[1]) == (0, "verdict: good")
    folder = sequence.with_name("01_RES")
    found = json.loads((folder / "ctc_record.json").read_text())["found"]
    assert found["verdict"] == "good" and all(reason in out for reason in found["reasons"])
    assert "verdict: good" in cli("run", sequence)[1]
    found_again = ctc.load(folder).verdict
    assert (found_again.level, [*found_again.reasons]) == ("good", found["reasons"])
    assert re.search(
        '<header>.*<p id="verdict" class="good">', ctc.write_report(folder).read_text()
    )


def test_a_records_words_stay_text_in_the_report(sequence):
    record = ctc.link(sequence.with_name("01_GT") / "TRA", sequence.with_name("out")).folder
    record /= "ctc_record.json"
    record.write_text(record.read_text().replace("Few cells", "<b>Few"))
    assert "&lt;b&gt;Few" in ctc.write_report(record.parent).read_text()


def test_a_plates_summary_names_the_poor_movies_and_still_succeeds(cli, movie, tmp_path):
    noise = np.random.default_rng(0).normal(100, 5, (2, 64, 64))
    wells = (
        save(tmp_path / "a", movie.frames[:3], "t{}.tif"),
        save(tmp_path / "b", noise, "t{}.tif"),
    )
    code, out, _ = cli("run", *wells)
    assert code == 0
    assert "No cell was found." in out
    assert f"verdicts: 1 good, 0 check, 1 poor\n  poor: {tmp_path / 'b'}\n" in out


@pytest.mark.parametrize("options", [{"resize": 0.35}, {"model": "DIC-C2DH-HeLa", "resize": 1}])
def test_a_colony_that_comes_out_wrong_is_poor(options):
    colony = ctc.simulate(25, (200, 200), 2, kind="rods", imaging="phase", diameter=6, cycle=5)
    result = ctc.run(colony.frames[-1:], **options)
    assert ctc.score_arrays(result.masks, outlines=colony.masks[-1:])["SEG"] < 0.3
    assert result.verdict.level == "poor"
    assert "--cell-size" in result.verdict.next_step


def test_cells_that_jump_too_far_are_not_good():
    slow, fast = (ctc.simulate(10, (200, 200), 40, diameter=12, speed=s) for s in (0.05, 2))
    assert ctc.link(slow.masks).verdict.level == "good"
    verdict = ctc.link(fast.masks).verdict
    assert verdict.level == "poor" and "--step" in verdict.next_step


def test_blank_masks_are_poor_and_one_frame_is_good():
    assert ctc.link(np.zeros((3, 9, 9), int)).verdict.level == "poor"
    assert ctc.link([discs((40, 40), [(20, 20)])]).verdict.level == "good"


def test_a_channel_without_images_is_refused(movie):
    with pytest.raises(ctc.InputError, match="a channel of --images"):
        ctc.link(movie.masks, channel=2)


def test_each_impossible_event_is_counted_but_not_at_the_edge(tmp_path):
    tracks = {
        (1, 2, 5, 0): (50, 30),  # from nowhere
        (2, 2, 3, 0): (50, 5),  # in and out at the edge
        (3, 0, 3, 0): (50, 50),  # vanishes
        (4, 0, 1, 0): (50, 70),
        (5, 3, 5, 4): (50, 70),  # after a gap
        (6, 0, 1, 0): (30, 40),
        (7, 2, 5, 6): (30, 30),
        (8, 2, 2, 6): (30, 50),  # divides at once
        (9, 3, 5, 8): (30, 45),
        (10, 3, 5, 8): (30, 60),
    }
    masks = [
        sum(
            row[0] * discs((100, 100), [at], 3)
            for row, at in tracks.items()
            if row[1] <= t <= row[2]
        )
        for t in range(6)
    ]
    result = ctc.load(save_result(tmp_path / "RES", masks, tracks))
    assert result.verdict is None
    signs = lineage_signs(result.tracking, 6, (100, 100), cell_size=6, border=0)
    once = 1 / (len(result.tracking.frame) * 5 / 6)
    assert signs == pytest.approx(dict.fromkeys(LINEAGE_SIGNS, once) | {"doubtful_links": 0})


@pytest.mark.parametrize("name", CALM)
def test_more_of_a_sign_never_improves_the_verdict(name):
    levels = [judge(CALM | {name: share}).level for share in np.linspace(0, 1, 21)]
    assert levels[0] == "good"
    assert levels == sorted(levels, key=["good", "check", "poor"].index)


def test_the_heaviest_sign_is_the_reason():
    verdict = judge(CALM | {"from_nowhere": 0.4, "vanishing": 0.01})
    assert verdict.reasons == ("In each frame, 40% of the cells appear from nowhere in mid-field.",)
