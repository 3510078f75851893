import csv
import json
import subprocess
import sys

import numpy as np
import pytest

import ctc
from tests.cases import discs, load, photo, save, save_result, save_truth, strip


def test_demo(cli, tmp_path):
    code, out, _ = cli("demo", "-o", tmp_path)
    assert code == 0
    assert out.splitlines()[-1] == str(tmp_path / "01_RES" / "ctc_report.html")
    assert ctc.validate(tmp_path) == []
    assert ctc.score(tmp_path / "01_RES")["OP_CTB"] > 0.93
    assert "already holds" in cli("demo", "-o", tmp_path)[2]


def test_only_a_challenge_dataset_has_a_border(cli, tmp_path):
    frames = [
        photo(discs((128, 128), [(11, 60), (30, 100), (80, 50)], 10), seed=t) for t in range(2)
    ]
    inputs = [save(tmp_path / name / "01", frames) for name in ("mine", "Fluo-N2DL-HeLa")]
    assert cli("run", *inputs, "--model", "Fluo-N2DL-HeLa")[0] == 0
    mine, challenge = (load(folder.with_name("01_RES"))[0] for folder in inputs)
    assert (mine.max(), challenge.max()) == (3, 2)
    assert challenge[23, 100] > 0


@pytest.mark.parametrize("fault", ["missing", "empty", "header", "pixels"])
def test_bad_input_is_named_and_earlier_results_stay(cli, tmp_path, fault):
    earlier = save_result(tmp_path / "01_RES", strip("1"), [(1, 0, 0, 0)])
    culprit = tmp_path / "01"
    if fault != "missing":
        frames = [photo(np.zeros((64, 64)))] * 3 * (fault != "empty")
        save(culprit, frames, "t{:03}.tif", compression="zlib")
    if fault in ("header", "pixels"):
        culprit /= "t002.tif"
        data = culprit.read_bytes()
        culprit.write_bytes(b"junk" if fault == "header" else data[:-2000] + b"\xff" * 2000)
    code, out, err = cli("run", tmp_path / "01", "--overwrite")
    assert (code, out) == (1, "")
    assert f"error: {culprit}: " in err
    assert sorted(path.name for path in earlier.iterdir()) == ["mask000.tif", "res_track.txt"]


def test_one_bad_sequence_does_not_stop_the_others(cli, sequence, tmp_path):
    code, out, err = cli("run", tmp_path / "absent", sequence, "-o", tmp_path / "all")
    assert (code, "absent" in err, "01_RES" in out) == (1, True, True)
    assert ctc.validate(tmp_path / "all" / "01_RES", sequence) == []


def test_link_prints_its_estimates_and_takes_options(cli, sequence, tmp_path):
    masks = sequence.with_name("01_GT") / "TRA"
    code, _, err = cli("link", masks, "-o", tmp_path / "out", "--images", sequence, "--gate", 40)
    assert (code, "gate 40 px" in err) == (0, True)
    assert "track.costs" in cli("link", masks, "--costs", "magic")[2]


def test_only_a_shipped_recipe_goes_by_its_bare_name(cli, sequence, tmp_path):
    (own := tmp_path / "general.toml").write_text("version = 1")
    link = "link", f"{sequence}_GT/SEG", "-o", tmp_path / "linked", "--overwrite"
    assert "recipe general\n" in cli(*link)[2]
    assert f"recipe {own}\n" in cli(*link, "--model", own)[2]


def test_train_takes_a_list_of_sequences(cli, sequence, tmp_path):
    assert (
        "has no 03_GT"
        in cli("train", sequence.parent, "-o", tmp_path / "m", "--sequences", "01,03")[2]
    )


@pytest.fixture
def dataset(tmp_path):
    for name in ("01", "02"):
        save_truth(tmp_path / "=x" / f"{name}_GT", strip("1.2"), [(1, 0, 0, 0), (2, 0, 0, 0)])
        save_result(tmp_path / "=x" / f"{name}_RES", strip("1.."), [(1, 0, 0, 0)])
    return tmp_path / "=x"


def test_evaluate_in_each_form(cli, dataset):
    flat = json.loads(cli("evaluate", dataset / "01_RES", "--json")[1])
    assert (flat["SEG"], flat["OP_CTB"], flat["FN"], flat["LNK"]) == (0.5, 0.5, 1, None)
    assert [row["sequence"] for row in json.loads(cli("evaluate", dataset, "--json")[1])] == [
        "01",
        "02",
        "mean",
    ]
    mean = list(csv.DictReader(cli("evaluate", dataset, "--csv")[1].splitlines()))[-1]
    assert (mean["dataset"], mean["DET"], mean["CCA"]) == ("'=x", "0.5", "")
    assert "0.5000" in cli("evaluate", dataset)[1]
    assert cli("evaluate", dataset, "--csv", "--json")[0] == 2

    errors = cli("evaluate", dataset / "01_RES", "--csv", "--errors")[1].splitlines()
    assert errors[1:] == ["'=x,01,FN,0,2,,2.5,14.5,10,,"]
    (error,) = json.loads(cli("evaluate", dataset / "01_RES", "--json", "--errors")[1])["errors"]
    assert error["position"] == [2.5, 14.5]


def test_validate_sets_the_exit_status(cli, dataset):
    assert cli("validate", dataset)[0] == 0
    (dataset / "02_RES" / "res_track.txt").write_text("")
    code, out, _ = cli("validate", dataset)
    assert (code, "02_RES" in out) == (1, True)


def test_leaderboard_in_each_form(cli):
    assert cli("leaderboard")[1].count("Table") == 3
    assert "| DMNet | 0.828 |" in cli("leaderboard", "--format", "markdown", "--table", 2)[1]
    rows = csv.DictReader(cli("leaderboard", "--format", "csv")[1].splitlines())
    sums = [r["value"] for r in rows if r["row"] == "DMNet rank" and "sum" in r["column"]]
    assert sums == ["60", "43", "36"]


def test_only_training_and_gpus_load_torch(dataset, sequence):
    commands = (
        ["-m", "ctc", "run", sequence, "--device", "cpu"],
        ["-m", "ctc", "report", dataset / "01_RES"],
        ["-m", "ctc.evaluate", dataset, "--json"],
        ["-m", "ctc", "link", dataset / "01_RES"],
        ["-m", "ctc", "--help"],
    )
    for command in commands:
        done = subprocess.run(
            [sys.executable, "-X", "importtime", *command], capture_output=True, text=True
        )
        assert done.returncode == 0
        assert " torch\n" not in done.stderr
