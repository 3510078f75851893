"""Reads a track table: `res_track.txt` or `man_track.txt`."""

from pathlib import Path

from ctc.lineage import Lineage, Track
from ctc.regions import MAX_LABEL

TRUTH_TABLE = "man_track.txt"
MAX_TABLE_BYTES = 200_000_000  # about eight million tracks


def read_tracks(path: Path) -> tuple[Lineage, list[str]]:
    """The tracks, and a message for each line that is not one."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        return Lineage(), [f"{path}: is over the limit of {MAX_TABLE_BYTES // 10**6} MB"]
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        return Lineage(), [f"{path}: is not UTF-8 text; save it as plain text"]
    tracks, faults = [], []
    for number, line in enumerate(lines, 1):
        if track := _track(line):
            tracks.append(track)
        elif line.strip():
            faults.append(
                f"{path}: line {number}: expected four whole numbers (label, first frame, last "
                f"frame, parent) with spaces between them, not {line[:60]!r}"
            )
    return Lineage(tracks), faults


def _track(line: str) -> Track | None:
    """Whole numbers may be written as floats, as numpy's `savetxt` does."""
    try:
        values = [float(field) for field in line.split()]
    except ValueError:
        return None
    whole = all(value.is_integer() and 0 <= value <= MAX_LABEL for value in values)
    return Track(*map(int, values)) if whole and len(values) == 4 else None
