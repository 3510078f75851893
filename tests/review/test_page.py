"""Opens the page in a real Chromium."""

import os
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import ctc
from ctc import InputError
from ctc.calibration import Calibration
from ctc.review import page as builder
from ctc.review import pictures
from ctc.review.contents import contents
from tests.cases import FAMILY, load, save_family, save_result, save_truth, strip


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser):
    """Opens a report offline. Any request or error of the page fails the test."""
    context, faults = browser.new_context(offline=True, viewport={"width": 1300, "height": 850}), []

    def call(path):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda m: m.type != "error" or faults.append(m.text))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
        page.goto(path.as_uri())
        shows(page, 0)
        return page

    yield call
    context.close()
    assert faults == []


def shows(page, frame):
    expect(page.locator("#movie")).to_have_attribute("data-frame", str(frame))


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


def test_doubtful_links_and_divisions_lead_to_their_cells(opened, movie, tmp_path):
    result = ctc.link(movie.masks[::2], tmp_path / "out", images=movie.frames[::2])
    result.tracking.confidence[[6, 7]] = 0.7, 0.6
    page = opened(ctc.write_report(result))
    for tab in ("links", "divisions"):
        page.click(f"[data-tab={tab}]")
        lines = page.locator(f"#{tab} tbody tr")
        texts = [text.split("\t") for text in lines.all_inner_texts()]
        sure = [float(text[0][:-1]) for text in texts]
        assert len(sure) > 1
        assert sure == sorted(sure)
        lines.first.click()
        shows(page, texts[0][1])
        x, y, _ = view(page)
        label = result.masks[int(texts[0][1]), round(y), round(x)]
        expect(click_middle(page)).to_contain_text(f"label {label},")
        assert str(label) in texts[0][2 if tab == "links" else 3].split(", ")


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
    expect(page.locator("#errors dl")).to_contain_text(f"DET{8 / 9:.3f}")
    page.get_by_text("missed cell").click()
    shows(page, 2)
    assert view(page)[:2] == [14.5, 2.5]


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
    facts = contents(ctc.load(save_result(tmp_path / "r", masks, tracks), interval=30), None)
    assert facts["cells"]["cell"] == [1, 2, 3, 5, 6]
    assert (facts["cycles"]["median"], sum(facts["cycles"]["counts"])) == (1.5, 1)
    assert facts["counts"] == [1, 2, 0, 1, 2]


def test_pictures_keep_to_their_budget(monkeypatch):
    noise = np.random.default_rng(0).random((8, 300, 300))
    monkeypatch.setattr(pictures, "PICTURE_BYTES", 60_000)
    result = ctc.link(np.zeros(noise.shape, int), images=noise)
    assert 20_000 < sum(len(jpeg) for jpeg, _ in pictures.pictures(result)) < 63_000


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
    assert contents(result, None)["cycles"]["median"] == pytest.approx(2)
    page = opened(ctc.write_report(result))
    page.locator("#counts canvas").click()  # in the middle, which is nearest to 20 min
    expect(page.locator("#time")).to_have_text("frame 2 of 3 · 20.0 min")
    page.locator("#frame").fill("3")
    expect(page.locator("#time")).to_have_text("frame 3 of 3 · 130.0 min")
