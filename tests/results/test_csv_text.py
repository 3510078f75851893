import numpy as np
import pytest

from ctc.results.csv_text import csv_lines, decimals, words


@pytest.mark.parametrize("places", [0, 2, 6])
def test_numbers_read_as_python_formats_them(places):
    halves = (np.arange(2000) + 0.5) / 10**places
    others = np.random.default_rng(0).normal(0, 300, 2000)
    values = np.concatenate([halves, others, [0, 1, 9.9999999, 2**32 - 1]])
    lines = csv_lines([decimals(values, places)]).decode().splitlines()
    assert lines == [f"{value:.{places}f}" for value in values]


def test_unknown_values_and_empty_words_are_blank():
    columns = [decimals(np.array([np.nan, 10]), 2), words(("", "solved again"), np.array([1, 0]))]
    assert csv_lines(columns) == b",solved again\n10.00,\n"
