"""Edits in a real browser, against `ctc review` as a process."""

import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from marionette_driver import Wait
from marionette_driver.keys import Keys
from playwright.sync_api import expect

import ctc
from tests.cases import discs, load, photo, save, save_result
from tests.review.browsing import click_at, shows

SHAPE = (120, 160)
TRUE = np.array([discs(SHAPE, [(40, 40), (40, 55), (85, 100)])] * 6)
TRACKS = [(1, 0, 5, 0), (2, 0, 5, 0), (3, 0, 5, 0)]


@pytest.fixture
def served():
    servers = []

    def start(folder):
        command = [sys.executable, "-m", "ctc", "review", folder, "--no-browser"]
        servers.append(server := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return server, server.stdout.readline().strip()

    yield start
    for server in servers:
        server.kill()
        server.communicate()


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "01", map(photo, TRUE), "t{:03}.tif")
    return save_result(tmp_path / "01_RES", TRUE, TRACKS)


def has_steps(page, count):
    expect(page.locator("[data-tab=edits]")).to_have_text(f"Edits ({count})")
    expect(page.locator("body")).not_to_have_attribute("data-busy", "true")


def use(page, key, *clicks, shape=SHAPE):
    """With no cell selected, presses a tool's key and clicks at each frame, y and x."""
    click_at(page, 1, 1, shape)
    expect(page.locator("#selection")).to_contain_text("Click a cell")
    page.keyboard.press(key)
    for frame, y, x in clicks:
        page.locator("#frame").fill(str(frame))
        shows(page, frame)
        click_at(page, y, x, shape)


def test_every_edit_and_its_undo(opened, served, folder):
    page = opened(served(folder)[1])

    def counts():
        return np.bincount(ctc.load(folder).tracking.frame).tolist()

    for key, clicks, cells_in_frame_2, summary in [
        ("l", [(1, 40, 40), (2, 40, 55)], 3, "3 cells, 0 divisions"),
        ("u", [(2, 85, 100)], 3, "4 cells, 0 divisions"),
        ("v", [(1, 40, 40), (2, 40, 40), (2, 40, 55)], 3, "5 cells, 1 division"),
        ("x", [(2, 85, 100)], 2, "3 cells"),
        ("k", [(4, 85, 100)], 2, "2 cells"),
        ("m", [(2, 40, 40), (2, 40, 55)], 2, "cells"),
        ("s", [(2, 85, 96), (2, 85, 104)], 4, "cells"),
        ("a", [(2, 90, 30)], 4, "4 cells"),
        ("d", [(2, 90, 20), (2, 90, 40), (2, 105, 30)], 4, "4 cells"),
    ]:
        use(page, key, *clicks)
        if key == "d":
            page.keyboard.press("d")
        has_steps(page, 1)
        expect(page.locator("#summary")).to_contain_text(summary)
        edits = pd.read_csv(folder / "ctc_edits.csv")
        assert 2 in edits[["frame", "to_frame"]].to_numpy() or key == "k"
        page.evaluate("fetch('save', {method: 'POST', body: '{}'})")
        assert counts()[2] == cells_in_frame_2
        assert ctc.validate(folder) == []
        assert (key == "l") == (load(folder)[5, 40, 55] == 1)
        page.keyboard.press("z")
        has_steps(page, 0)
    page.keyboard.press("r")
    has_steps(page, 1)
    page.click("[data-tab=edits]")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("b")
    has_steps(page, 0)
    assert np.array_equal(ctc.load(folder).masks, TRUE)


def test_the_queue_by_keys_a_reload_a_second_tab_and_a_killed_server(opened, served, tmp_path):
    masks = TRUE.copy()
    masks[3:][masks[3:] == 3], masks[4:][masks[4:] == 1] = 4, 5
    tracks = [(1, 0, 3, 0), (2, 0, 5, 0), (3, 0, 2, 0), (4, 3, 5, 0), (5, 4, 5, 0)]
    server, address = served(folder := save_result(tmp_path / "r", masks, tracks))
    page, other = opened(address, frame=3), opened(address, frame=3)
    expect(page.locator("#question")).to_have_text(
        "Is cell 4 new? Or else cell 4 follows the orange cell 3 of frame 2."
    )
    page.keyboard.press("t")
    has_steps(page, 1)
    has_steps(other, 1)
    page.reload()
    expect(page.locator("#question")).to_contain_text("Is cell 5 new?")
    for steps in (2, 3):
        page.keyboard.press("y")
        has_steps(page, steps)
    expect(page.locator("#queue")).to_contain_text("3 steps done. Nothing stands out.")
    use(page, "l", (3, 40, 40), (4, 40, 40))
    expect(page.locator("#notice")).to_contain_text("contradicts the earlier new")

    server.kill()
    expect(page.locator("#notice")).to_contain_text("The server has stopped")
    assert ctc.validate(folder) == []
    has_steps(opened(served(folder)[1]), 3)
    assert len(ctc.load(folder).lineage) == 4


def test_firefox_opens_plays_and_edits_by_keyboard_alone(firefox, served, folder):
    def press(key, then, has):
        firefox.actions.sequence("key", "keys").key_down(key).key_up(key).perform()
        Wait(firefox, 10).until(lambda _: has in firefox.find_element("css selector", then).text)

    server, address = served(folder)
    for page in ctc.write_report(folder).as_uri(), address:
        firefox.navigate(page)
        Wait(firefox, 10).until(lambda _: firefox.find_elements("css selector", "[data-frame]"))
        press(Keys.ARROW_RIGHT, "#time", "frame 1 of 5")
        press(" ", "#time", "frame 4 of 5")
        press(" ", "#play", "Play")
        press(".", "#selection", "Cell 1")
    press("k", "[data-tab=edits]", "(1)")
    press("a", "#notice", "missed cell")
    press(Keys.ENTER, "[data-tab=edits]", "(2)")
    server.send_signal(signal.SIGINT)
    assert server.wait(20) == 0
    assert (load(folder)[:, 40, 40] > 0).sum() == 1


def test_it_answers_only_its_own_page(served, folder):
    address = urlsplit(served(folder)[1])

    def status(path, body=None, **headers):
        connection = HTTPConnection(address.netloc)
        connection.request("POST" if body else "GET", path, body, headers)
        return connection.getresponse().status

    own, change, undo = f"http://{address.netloc}", f"{address.path}change", '{"history": "undo"}'
    assert address.hostname == "127.0.0.1"
    assert status(f"{address.path}facts") == 200
    assert status("/guess/facts") == status(f"{address.path}facts", Host="example.invalid") == 403
    assert status(change, undo) == status(change, undo, Origin="http://example.invalid") == 403
    assert status(change, undo, Origin=own) == 422
    assert status(change, '{"edits": [{"action": "new", "row": 99}]}', Origin=own) == 422
    assert status(change, '{"revision": "old"}', Origin=own) == 409
    assert status(change, "[", Origin=own) == 400
    assert status(change, " " * 100_001, Origin=own) == 413
    assert status(f"{address.path}res_track.txt") == status(f"{address.path}../01/t000.tif") == 404


def test_a_port_that_is_taken(cli, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, said = cli("review", folder, "--port", taken.getsockname()[1])
    assert (status, "choose another" in said) == (1, True)


def test_run_correct_train_and_run_again(opened, served, tmp_path):
    """The cells are dark rings, and the bright discs that pass for cells are dirt."""
    shape, rng = (128, 128), np.random.default_rng(0)
    places = np.array([(y, x) for y in (22, 64, 106) for x in (22, 64, 106)])
    cells, dirt = (places[k::2] + rng.integers(-2, 3, (8, len(places[k::2]), 2)) for k in (0, 1))
    true = np.array([discs(shape, own, 12) for own in cells])
    frames = [
        photo(discs(shape, dirt[t], 12), seed=t) - 0.1 * (true[t] > discs(shape, cells[t], 9))
        for t in range(8)
    ]
    movie = save(tmp_path / "movie", np.float32(frames), "t{}.tif")

    def found(**options):
        masks = ctc.run(movie, overwrite=True, **options).masks
        scores = ctc.score_arrays(masks[4:], true_masks=true[4:], outlines=true[4:])
        return scores["DET"]

    before, folder = found(), tmp_path / "movie_RES"
    with pytest.raises(ctc.InputError, match="no frame is marked as checked"):
        ctc.train_model(folder, tmp_path / "model")
    page = opened(served(folder)[1], frame=r"\d")
    first, steps = ctc.load(folder).masks[0], 0
    for y, x in (place for place in dirt[0] if first[*place]):
        use(page, "x", (0, y, x), shape=shape)
        has_steps(page, steps := steps + 1)
    for y, x in cells[0]:
        corners = [(0, y + 12 * np.sin(a), x + 12 * np.cos(a)) for a in np.arange(6) * np.pi / 3]
        use(page, "d", *corners, shape=shape)
        page.keyboard.press("d")
        has_steps(page, steps := steps + 1)
    page.keyboard.press("c")
    has_steps(page, steps + 1)
    model = ctc.train_model(folder, tmp_path / "model", epochs=1, device="cpu")
    assert before < 0.93 < 0.98 < found(model=model)
