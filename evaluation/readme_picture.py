"""Takes the README's picture: the report of a simulated movie, in Chromium.

python -m evaluation.readme_picture
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import ctc
from ctc.results.truth import write_sequence


def main() -> None:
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
        page.screenshot(path=Path(__file__).parents[1] / "docs" / "report.jpg", quality=88)


if __name__ == "__main__":
    main()
