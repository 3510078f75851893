"""Makes the README's pictures: the cells found in simulated movies, and a report in Chromium.

python -m evaluation.readme_pictures
"""

import shutil
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright
from skimage.segmentation import mark_boundaries

import ctc
from ctc.results.truth import write_sequence

DOCS = Path(__file__).parents[1] / "docs"
KINDS = {
    "nuclei": {"cells": 26, "imaging": "fluorescence"},
    "a tissue's membranes": {"cells": 60, "kind": "sheet", "imaging": "membrane"},
    "yeast in bright field": {"cells": 5, "kind": "yeast", "imaging": "bright-field", "cycle": 5},
    "bacteria in phase contrast": {
        "cells": 3,
        "kind": "rods",
        "imaging": "phase",
        "diameter": 11,
        "cycle": 4,
    },
}


def draw_kinds() -> None:
    figure = Figure(figsize=(3 * len(KINDS), 3.45), layout="constrained")
    for axes, (title, options) in zip(figure.subplots(1, len(KINDS)), KINDS.items(), strict=True):
        frames = ctc.simulate(16, (256, 256), **options).frames
        picture = (frames[-1] - frames[-1].min()) / (frames[-1].max() - frames[-1].min())
        axes.imshow(mark_boundaries(picture, ctc.run(frames).masks[-1], (1, 0.75, 0), mode="inner"))
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(DOCS / "kinds.jpg", dpi=100, bbox_inches="tight", pil_kwargs={"quality": 88})


def photograph_report() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        sequence = Path(scratch, "simulated", "01")
        write_sequence(ctc.simulate(80, (420, 720), 9, cycle=28, seed=2), sequence)
        report = ctc.write_report(ctc.run(sequence, pixel_size=0.65, interval=30))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 760})
        page.goto(report.as_uri())
        page.wait_for_selector("#movie[data-frame='0']")
        page.locator("#frame").fill("66")
        page.check("#trails")
        page.wait_for_selector("#movie[data-frame='66']")
        page.screenshot(path=DOCS / "report.jpg", quality=88)


if __name__ == "__main__":
    draw_kinds()
    photograph_report()
