import pytest

import ctc
from tests.cases import save_result, save_truth, strip

# As the paper prints them.
OP_CSB = [0.835, 0.860, 0.864, 0.602, 0.939, 0.954, 0.949, 0.826]
OP_CTB = [0.828, 0.849, 0.854, 0.591, 0.939, 0.953, 0.947, 0.821]
METHODS = ["KIT-Sch-GE", "PURD-US", "CALT-US", "DMNet"]


def rows_of(table):
    return {row[0]: row[1:] for row in table.rows}


def test_computed_values_are_the_printed_ones():
    one, two, three = map(rows_of, ctc.leaderboard())
    assert [one[name][8] for name in METHODS] == ["0.893", "0.816", "0.886", "0.890"]
    assert [two[name][8] for name in METHODS] == ["0.865", "0.766", None, "0.848"]
    assert [one[f"{name} rank"][9:] for name in METHODS] == [
        [69, 63],
        [114, 90],
        [None, 54],
        [60, 43],
    ]
    assert [two[f"{name} rank"][9] for name in METHODS] == [47, 83, None, 36]
    for table, name, printed in (one, "OP_CSB", OP_CSB), (two, "OP_CTB", OP_CTB):
        assert table["DMNet"][:8] == three[name]
        # The paper rounded SEG, DET and TRA after taking their means.
        assert list(map(float, three[name])) == pytest.approx(printed, abs=0.000501)


def test_local_results_come_with_the_caveat(tmp_path):
    for dataset in ("Fluo-N2DL-HeLa", "mine"):
        save_truth(tmp_path / dataset / "02_GT", strip("1111"), [(1, 0, 0, 0)])
        save_result(tmp_path / dataset / "02_RES", strip("111."), [(1, 0, 0, 0)])
    _, two, three = ctc.leaderboard([tmp_path])
    assert rows_of(two)["local 02"][:8] == [None] * 5 + [0.875, None, None]
    assert rows_of(three)["SEG local 02"][5] == 0.75
    assert "hidden" in two.text()
    assert "hidden" in three.markdown()
    with pytest.raises(ctc.InputError, match="mine: not a dataset of the paper"):
        ctc.leaderboard([tmp_path / "mine"])
