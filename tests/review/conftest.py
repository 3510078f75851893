import os
import re
import shutil
from functools import cache
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:

        @cache
        def launch(name):
            program = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
            if not program and not os.environ.get("CI"):
                pytest.skip(f"{name} is not installed")
            channel = "moz-firefox" if name == "firefox" else None
            return getattr(playwright, name).launch(executable_path=program, channel=channel)

        yield launch


@pytest.fixture
def opened(browser):
    """Opens a report or an address. A script's error, or a request elsewhere, fails the test."""
    contexts, faults = [], []

    def call(where, program="chromium", frame=0):
        address = where.as_uri() if isinstance(where, Path) else where
        contexts.append(browser(program).new_context(viewport={"width": 1300, "height": 850}))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        if isinstance(where, Path):
            page.on("console", lambda m: m.type != "error" or faults.append(m.text))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or faults.append(r.url))
        page.goto(address)
        expect(page.locator("#movie")).to_have_attribute("data-frame", re.compile(str(frame)))
        return page

    yield call
    for context in contexts:
        context.close()
    assert faults == []
