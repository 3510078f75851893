import logging
import os

import pytest

import ctc
from ctc.cli import main
from ctc.results.truth import write_sequence


def pytest_configure():
    """The workers inherit this. They share the cores, so their libraries get a thread each."""
    os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def movie():
    return ctc.simulate(frames=12, shape=(128, 160), cells=5, cycle=14, seed=3)


@pytest.fixture
def sequence(movie, tmp_path):
    """`cells/01`, with its truth beside it."""
    write_sequence(movie, tmp_path / "cells" / "01")
    return tmp_path / "cells" / "01"


@pytest.fixture
def cli(capsys):
    """Runs a command, and gives its exit status, output and messages."""

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        code = stop.value.code
        return (1, out, err + code) if isinstance(code, str) else (code, out, err)

    yield call
    logging.getLogger().handlers.clear()
