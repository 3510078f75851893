"""Runs the README's examples, but for the lines that install, and the tutorial."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import tifffile

import ctc
from ctc.results.truth import write_sequence

ROOT = Path(__file__).parents[1]


def blocks(language, page="README.md"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)


def test_the_examples_run(cli, movie, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("movie.tif", movie.frames, imagej=True, metadata={"axes": "TYX"})
    write_sequence(movie, tmp_path / "Fluo-N2DL-HeLa" / "01")
    commands = re.findall(r"(?:^|/)ctc (.*)", "\n".join(blocks("sh")), re.M)
    assert len(commands) >= 6
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for command in commands:
        code, _, err = cli(*shlex.split(command, comments=True))
        assert code == 0, (command, err)
    assert (tmp_path / "cells.csv").read_text().startswith("frame,label,cell")

    (example,) = blocks("python")
    exec(example, names := {})
    assert ctc.score_arrays(names["result"].masks, outlines=movie.masks)["SEG"] > 0.8


def test_the_manuals_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("weights/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else []
            assert not anchor or anchor in [title.lower().replace(" ", "-") for title in titles]


def test_the_tutorial_leads_to_a_figure(cli, tmp_path, monkeypatch):
    """The person at the review deletes a cell and checks two frames. Training is cut short."""

    def review(folder, *_, **__):
        first = ctc.load(folder).track_table.iloc[0]
        edits = [{"action": "delete", "frame": 0, "y": round(first.y), "x": round(first.x)}]
        ctc.correct(folder, [*edits, *({"action": "check", "frame": t} for t in (10, 29))])

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ctc, "serve_review", review, raising=False)
    exec(*blocks("python", "docs/tutorial.md"))
    printed = ""
    for command in "".join(blocks("sh", "docs/tutorial.md")).splitlines():
        code, out, err = cli(*shlex.split(command.replace("--minutes 5", "--minutes 0.01"))[1:])
        assert code == 0, (command, err)
        printed += out
    assert printed.count("verdict: ") == 2
    assert Path("trees.pdf").read_bytes().startswith(b"%PDF")
    assert (ctc.load("movie_RES").track_table.frame == 0).sum() == 7
    assert pd.read_csv("cells.csv").cycle_min.median() == pytest.approx(12 * 30, rel=0.2)
