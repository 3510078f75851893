"""Finds results, and the truth that belongs to each."""

import re
from pathlib import Path

from ctc.errors import InputError
from ctc.frames.files import image_files
from ctc.paths import absolute

# Linking `01_ERR_SEG` gives `01_ERR_SEG_RES`, and generalizability entries add, say, `-allGT`.
RESULT_SUFFIX = re.compile(r"(_ERR_SEG)?_RES(-[A-Za-z+]+)?$")


def _is_truth(folder: Path) -> bool:
    return any(folder.glob("man_*")) or any(folder.glob("[ST][ER][GA]/man_*"))


def check_is_result(folder: Path) -> None:
    if image_files(folder, "mask"):
        return
    if _is_truth(folder):
        raise InputError(f"{folder}: is a ground truth, not a result; are the two swapped?")
    raise InputError(f"{folder}: holds no mask*.tif")


def find_results(folder: Path) -> list[Path]:
    """The folder itself, the results in a dataset folder, or those in a folder of datasets."""
    if not image_files(folder, "mask"):
        for pattern in ("*_RES*", "*/*_RES*"):
            found = [
                path
                for path in sorted(folder.glob(pattern))
                if path.is_dir() and RESULT_SUFFIX.search(path.name) and path.name[0] != "."
            ]
            if found:
                return found
    check_is_result(folder)
    return [folder]


def sequence_of(result: Path) -> Path:
    """`X/01` for `X/01_RES`."""
    return absolute(result).with_name(RESULT_SUFFIX.sub("", absolute(result).name) or "_RES")


def frames_beside(result: Path) -> Path | None:
    sequence = sequence_of(result)
    return (
        sequence
        if sequence != absolute(result) and sequence.is_dir() and image_files(sequence)
        else None
    )


def truth_beside(result: Path) -> Path | None:
    return truth if _is_truth(truth := Path(f"{sequence_of(result)}_GT")) else None


def find_truth(result: Path, given: Path | None = None) -> Path:
    """`X/01_GT` for `X/01_RES`. `given` is a truth, or a folder laid out like the results'."""
    result = absolute(result)
    name = f"{sequence_of(result).name}_GT"
    if given is None:
        if truth := truth_beside(result):
            return truth
        raise InputError(
            f"{result.with_name(name)}: no ground truth there; name its folder with --gt"
        )
    if image_files(given, "mask"):
        raise InputError(f"{given}: is a result, not a ground truth; are the two swapped?")
    for truth in (given, given / name, given / result.parent.name / name):
        if _is_truth(truth):
            return truth
    raise InputError(f"{given}: holds neither SEG/ or TRA/ with man_*.tif files, nor {name}")
