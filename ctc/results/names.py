"""The names of a result's folder and files."""

import re
from pathlib import Path

from ctc.paths import absolute

MASK_PREFIX = "mask"
TRACK_TABLE = "res_track.txt"
RECORD = "ctc_record.json"
DETECTIONS = "ctc_detections.csv"
REPORT = "ctc_report.html"
ORIGINAL = "ctc_uncorrected.npz"
# A person's work, which outlives the result that it was done on.
EDITS, CHECKED_PREFIX = "ctc_edits.csv", "ctc_checked_"

# Linking `01_ERR_SEG` gives `01_ERR_SEG_RES`, and generalizability entries add, say, `-allGT`.
RESULT_SUFFIX = re.compile(r"(_ERR_SEG)?_RES(-[A-Za-z+]+)?$")
CHALLENGE_MASK_NAME = re.compile(r"mask[0-9]{3,9}\.tif")


def mask_name(frame: int, digits: int) -> str:
    return f"{MASK_PREFIX}{frame:0{digits}}.tif"


def mask_files(folder: Path) -> list[Path]:
    candidates = folder.glob(f"{MASK_PREFIX}*.tif")
    return sorted(path for path in candidates if re.fullmatch(f"{MASK_PREFIX}[0-9]+", path.stem))


def result_files(folder: Path) -> list[Path]:
    """The files of a result, the track table first. Any other file is not ours to delete."""
    tables = [folder / name for name in (TRACK_TABLE, RECORD, DETECTIONS, REPORT, ORIGINAL)]
    return [path for path in tables + mask_files(folder) if path.is_file()]


def default_output(source: Path) -> Path:
    """`name_RES`, beside the folder `name` or the stack `name.tif`."""
    source = absolute(source)
    suffixes = "zarr" if source.is_dir() else "tiff?|btf|tf8|tf2|nd2|czi|lif"
    name = re.sub(rf"(?i)(\.ome)?\.({suffixes})$", "", source.name)
    return source.with_name(f"{name}_RES")


def sequence_of(result: Path) -> Path:
    """`X/01` for `X/01_RES`."""
    return absolute(result).with_name(RESULT_SUFFIX.sub("", absolute(result).name) or "_RES")
