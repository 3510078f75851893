import os
import re
import shutil
import socket
from pathlib import Path

import pytest
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=10_000)


def installed(*names):
    program = next(filter(None, map(shutil.which, names)), None)
    if not program and not os.environ.get("CI"):
        pytest.skip(f"{names[0]} is not installed")
    return program


@pytest.fixture(scope="module")
def browser():
    program = installed("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser):
    """Opens a report or an address. A script's error, or a request elsewhere, fails the test."""
    context, faults = browser.new_context(viewport={"width": 1300, "height": 850}), []

    def call(where, frame=0):
        address, page = where.as_uri() if isinstance(where, Path) else where, context.new_page()
        page.on("pageerror", faults.append)
        if isinstance(where, Path):
            page.on("console", lambda m: m.type != "error" or faults.append(m.text))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or faults.append(r.url))
        page.goto(address)
        expect(page.locator("#movie")).to_have_attribute("data-frame", re.compile(str(frame)))
        return page

    yield call
    context.close()
    assert faults == []


@pytest.fixture
def firefox(tmp_path):
    """Through Mozilla's own driver: Playwright needs a build of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program, log = installed("firefox-esr", "firefox"), str(tmp_path / "firefox.log")
    driver = Marionette(port=port, bin=program, headless=True, gecko_log=log)
    driver.start_session()
    yield driver
    driver.quit(in_app=False)
    driver.cleanup()
