import pytest

from ctc.results import track_table
from ctc.results.track_table import read_tracks
from tests.cases import lineage

TWO = [(1, 0, 3, 0), (2, 4, 5, 1)]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (b"1 0 3 0\n2 4 5 1\n", TWO),
        (b"\xef\xbb\xbf1\t0\t3\t0\r\n\r\n 2  4 5 1 \r\n\r\n", TWO),
        (b"1.0 0.0 3.0 0.0\r2 4 5 1", TWO),
        (b"1.000000000000000000e+00 0.0e+00 3.0e+00 0.0e+00", TWO[:1]),
        (b"1 0 3 0", TWO[:1]),
        (b"", []),
    ],
)
def test_tables_as_people_save_them(tmp_path, text, rows):
    (tmp_path / "t").write_bytes(text)
    assert read_tracks(tmp_path / "t") == (lineage(*rows), [])


@pytest.mark.parametrize("line", ["2 4 5", "2 4 5 -1", "2 4.5 5 1", "L B E P", "2 4 9999999999 1"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "t").write_text(f"1 0 3 0\n{line}\n")
    (fault,) = read_tracks(tmp_path / "t")[1]
    assert "line 2" in fault
    assert line in fault


def test_unreadable_tables(tmp_path, monkeypatch):
    (tmp_path / "t").write_text("1 0 3 0", encoding="utf-16")
    assert "UTF-8" in read_tracks(tmp_path / "t")[1][0]
    monkeypatch.setattr(track_table, "MAX_TABLE_BYTES", 3)
    assert "over the limit" in read_tracks(tmp_path / "t")[1][0]
