"""Reads a track table: `res_track.txt` or `man_track.txt`."""

import re
from pathlib import Path

from ctc.lineage import Lineage, Track
from ctc.regions import MAX_LABEL

RESULT_TABLE, TRUTH_TABLE = "res_track.txt", "man_track.txt"
MAX_TABLE_BYTES = 200_000_000  # about eight million tracks
_WHOLE_NUMBER = re.compile(r"([0-9]{1,10})(?:\.0*)?")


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
        fields = line.split()
        values = [int(match[1]) for field in fields if (match := _WHOLE_NUMBER.fullmatch(field))]
        if len(fields) == len(values) == 4 and max(values) <= MAX_LABEL:
            tracks.append(Track(*values))
        elif fields:
            faults.append(
                f"{path}: line {number}: expected four whole numbers (label, first frame, last "
                f"frame, parent) with spaces between them, not {line[:60]!r}"
            )
    return Lineage(tuple(tracks)), faults
