"""Opens the report in real browsers."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import ctc
from ctc import InputError
from ctc.calibration import Calibration
from ctc.review import page as builder
from ctc.review import pictures
from ctc.review.contents import contents
from tests.cases import FAMILY, load, save_family, save_result, save_truth, strip
from tests.review.browsing import shows


def view(page):
    return [float(n) for n in page.locator("#movie").get_attribute("data-view").split(",")]


def coloured_pixels(page):
    return page.evaluate(
        """() => { const c = document.querySelector("#movie");
        const d = c.getContext("2d").getImageData(0, 0, c.width, c.height).data;
        return d.filter((v, i) => i % 4 == 0 && Math.abs(v - d[i + 1]) + Math.abs(v - d[i + 2]) > 60).length }"""  # noqa: E501
    )


def click_middle(page):
    page.locator("#movie").click()
    return page.locator("#selection")


def test_play_scrub_and_zoom(opened, sequence):
    page = opened(ctc.write_report(ctc.run(sequence, interval=5)))
    assert coloured_pixels(page) > 500
    page.uncheck("#outlines")
    page.locator("#frame").fill("7")
    shows(page, 7)
    assert coloured_pixels(page) == 0
    expect(page.locator("#time")).to_have_text("frame 7 of 11 · 35.0 min")
    page.keyboard.press("ArrowLeft")
    shows(page, 6)
    page.click("#play")
    expect(page.locator("#movie")).not_to_have_attribute("data-frame", re.compile("6|7"))
    page.click("#play")
    page.click("#zoom-in")
    assert view(page) == [80, 64, 1.6]
    page.drag_and_drop("#movie", "#movie", target_position={"x": 100, "y": 100})
    assert view(page)[0] > 90
    page.click("#fit")
    assert view(page) == [80, 64, 1]


def test_the_queue_is_ranked_and_shows_both_ends(opened, movie, tmp_path):
    result = ctc.link(movie.masks[::2], tmp_path / "out", images=movie.frames[::2])
    result.tracking.confidence[[6, 7]] = 0.2, 0.1
    page = opened(ctc.write_report(result))
    page.click("[data-tab=queue]")
    lines = page.locator("#queue tbody tr")
    texts = [text.split("\t") for text in lines.all_inner_texts()]
    assert [text[:2] for text in texts[:2]] == [["1", "90%"], ["2", "80%"]]
    lines.first.click()
    shows(page, frame := int(texts[0][2]))
    for side, shown in enumerate([frame - 1, frame]):
        expect(page.locator("#sides canvas").nth(side)).to_have_attribute("data-frame", str(shown))
    expect(click_middle(page)).to_contain_text(f"Cell {texts[0][3]} ·")
    expect(page.locator("#answers")).to_be_hidden()
    lines.first.click()
    page.keyboard.press("ArrowDown")
    page.click("[data-tab=lineages]")
    page.click("[data-tab=queue]")
    expect(lines.nth(1)).to_have_class("chosen")


def test_playing_and_the_keyboard(opened, tmp_path):
    page = opened(ctc.write_report(save_family(tmp_path)))
    keys, selection = page.keyboard, page.locator("#selection")
    page.click("#trails")  # it keeps the focus
    keys.press("ArrowRight")
    shows(page, 1)
    keys.press("Space")
    shows(page, 4)
    keys.press("Space")
    expect(page.locator("#play")).to_have_text("Play")
    expect(page.locator("#trails")).to_be_checked()
    for key in ("g", "4", "Enter"):
        keys.press(key)
    expect(selection).to_contain_text("Cell 4 ·")
    for key, cell in ("p", 1), ("ArrowDown", 4), (".", 3):
        keys.press(key)
        expect(selection).to_contain_text(f"Cell {cell} ·")
    x = view(page)[0]
    for _ in range(20):
        keys.press("Shift+ArrowRight")
    assert view(page)[0] > x + 3
    keys.press("Enter")
    expect(selection).not_to_contain_text("Cell 3 ·")
    keys.press("0")
    assert view(page) == [18, 3, 1]


def test_a_volume_is_seen_slice_by_slice(opened, tmp_path, monkeypatch):
    page = opened(ctc.write_report(save_family(tmp_path, 3)))
    expect(page.locator("#plane")).to_contain_text("projection")
    for z in range(4):
        page.keyboard.press("PageDown")
        expect(page.locator("#movie")).to_have_attribute("data-slice", str(z))
        assert (coloured_pixels(page) > 0) == (z == 3)
    monkeypatch.setattr(pictures, "MAX_SLICES", 10)
    expect(opened(ctc.write_report(tmp_path / "01_RES")).locator("#slice")).to_be_hidden()


def test_a_truth_of_outlines_alone_lists_no_errors(opened, tmp_path):
    truth = save_truth(tmp_path / "01_GT", load(folder := save_family(tmp_path)), FAMILY)
    shutil.rmtree(truth / "TRA")
    expect(opened(ctc.write_report(folder)).locator("[data-tab=errors]")).to_have_text("Scores")


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_tree_leads_to_its_cell_and_frame(opened, tmp_path, ndim):
    page = opened(ctc.write_report(save_family(tmp_path, ndim)))
    width = page.locator("#trees").bounding_box()["width"]

    def click(frame, line):
        page.locator("#trees").click(
            position={"x": 52 + (width - 66) * frame / 6, "y": 38 + 22 * line}
        )

    click(5.5, 1)
    shows(page, 5)
    assert view(page)[:2] == [32.5, 2.5]
    expect(page.locator("#selection")).to_contain_text("Cell 4 · frames 4 to 5 · generation 1")
    click(2.5, 0.5)  # where the mother is unseen
    shows(page, 3)
    expect(page.locator("#selection")).to_contain_text("Cell 1 · frames 0 to 3")
    expect(page.locator("[data-tab=errors]")).to_be_hidden()


def test_errors_against_a_truth_and_names_as_text(opened, cli, tmp_path):
    folder = save_family(tmp_path / "<img src=x onerror=alert(1)>$title")
    masks = load(folder)
    masks[2, :, 12:18] = 9
    save_truth(tmp_path / "truth", masks, [*FAMILY, (9, 2, 2, 0)])
    assert cli("report", folder, "-o", tmp_path / "a.html", "--gt", tmp_path / "truth")[0] == 0
    page = opened(tmp_path / "a.html")
    expect(page.locator("h1")).to_have_text("<img src=x onerror=alert(1)>$title/01_RES")
    page.click("[data-tab=errors]")
    expect(page.locator("#errors dl")).to_contain_text(f"DET: cells found{8 / 9:.3f}")
    page.get_by_text("missed cell").click()
    shows(page, 2)
    assert view(page)[:2] == [14.5, 2.5]


def test_a_false_link_is_shown_with_the_true_one(opened, tmp_path):
    save_truth(tmp_path / "01_GT", strip("1.2", "1.2"), [(1, 0, 1, 0), (2, 0, 1, 0)])
    folder = save_result(tmp_path / "01_RES", strip("1.2", "2.1"), [(1, 0, 1, 0), (2, 0, 1, 0)])
    page = opened(ctc.write_report(folder))
    page.click("[data-tab=errors]")
    page.get_by_text("false link").first.click()
    expect(page.locator("#sides canvas").last).to_have_attribute("data-frame", "1")
    assert page.evaluate(
        """() => { const c = document.querySelector("#sides canvas");
        const d = c.getContext("2d").getImageData(0, 0, c.width, c.height).data;
        return d.some((v, i) => i % 4 == 0 && v < 90 && d[i + 1] > 200) }"""
    )


def test_no_cells_and_no_images(opened, tmp_path):
    page = opened(ctc.write_report(save_result(tmp_path / "none", strip(".."), [])))
    page.locator("#trees").click()
    expect(page.locator("#cycles")).to_contain_text("no complete cycles")


def test_a_large_frame_is_shown_coarser(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "LONGEST_SIDE", 13)
    page = opened(ctc.write_report(save_family(tmp_path)))
    page.locator("#frame").fill("3")
    shows(page, 3)
    box = page.locator("#movie").bounding_box()
    page.locator("#movie").click(position={"x": box["width"] * 21 / 36, "y": box["height"] / 2})
    expect(page.locator("#selection")).to_contain_text("label 2,")


def test_a_bridged_gap_is_one_cell_and_one_cycle(tmp_path):
    tracks = [(1, 0, 0, 0), (2, 1, 1, 1), (3, 1, 1, 1), (4, 3, 3, 2), (5, 4, 4, 4), (6, 4, 4, 4)]
    masks = strip("1..", "2.3", "...", "4..", "56.")
    result = ctc.load(save_result(tmp_path / "r", masks, tracks), interval=30)
    facts = contents(result, result.track_table)
    assert facts["cells"]["cell"] == [1, 2, 3, 5, 6]
    assert (facts["cycles"]["median"], sum(facts["cycles"]["counts"])) == (1.5, 1)
    assert facts["counts"] == [1, 2, 0, 1, 2]


def test_pictures_keep_to_their_budget(monkeypatch):
    noise = np.random.default_rng(0).random((8, 300, 300))
    monkeypatch.setattr(pictures, "PICTURE_BYTES", 60_000)
    result = ctc.link(np.zeros(noise.shape, int), images=noise)
    assert 20_000 < sum(len(line.split()[0]) * 3 / 4 for line in pictures.pictures(result)) < 63_000


def test_refusals(tmp_path, monkeypatch, movie):
    folder = save_family(tmp_path)
    assert ctc.write_report(folder) == ctc.write_report(folder)
    for result, output, message in [
        (folder, folder / "ctc_report.html", "--overwrite"),
        (folder, tmp_path / "a.tif", "must end in .html"),
        (ctc.link(movie.masks), None, "needs an output"),
    ]:
        with pytest.raises(InputError, match=message):
            ctc.write_report(result, output)
    monkeypatch.setattr(builder, "MAX_DETECTIONS", 7)
    with pytest.raises(InputError, match="at most 7"):
        ctc.write_report(folder)


def test_unevenly_spaced_frames(opened, tmp_path):
    masks = strip("1..", "23.", "23.", "245")
    tracks = [(1, 0, 0, 0), (2, 1, 3, 1), (3, 1, 2, 1), (4, 3, 3, 3), (5, 3, 3, 3)]
    result = ctc.load(save_result(tmp_path / "out", masks, tracks))
    result = replace(result, calibration=Calibration(interval=10, times=(0, 10, 20, 130)))
    assert contents(result, result.track_table)["cycles"]["median"] == pytest.approx(2, abs=0.1)
    page = opened(ctc.write_report(result))
    page.locator("#counts canvas").click()  # in the middle, which is nearest to 20 min
    expect(page.locator("#time")).to_have_text("frame 2 of 3 · 20.0 min")
    page.locator("#frame").fill("3")
    expect(page.locator("#time")).to_have_text("frame 3 of 3 · 130.0 min")
