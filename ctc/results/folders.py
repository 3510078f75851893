"""Finds results, and the truth that belongs to each."""

from pathlib import Path

from ctc.errors import InputError
from ctc.frames.files import image_files
from ctc.frames.grouping import natural_order
from ctc.paths import absolute
from ctc.results.names import MASK_PREFIX, RESULT_SUFFIX, TRACK_TABLE, sequence_of
from ctc.results.swap import complete_swap


def mask_images(folder: Path) -> list[Path]:
    """Every image that is named like a mask. All readers of a result start here."""
    complete_swap(folder)
    return image_files(folder, MASK_PREFIX)


def _is_truth(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in ("man_*", "SEG/man_*", "TRA/man_*"))


def check_is_result(folder: Path) -> None:
    if mask_images(folder):
        return
    if _is_truth(folder):
        raise InputError(f"{folder}: is a ground truth, not a result; are the two swapped?")
    raise InputError(f"{folder}: holds no mask*.tif")


def find_results(folder: Path) -> list[Path]:
    """The folder itself, the results in a dataset folder, or those in a folder of datasets."""
    if not mask_images(folder):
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


def results_within(folder: Path) -> list[Path]:
    """The folder itself if it has masks, or else those up to three levels below it."""
    if mask_images(folder):
        return [folder]
    tables = (t for depth in (1, 2, 3) for t in folder.glob("[!.]*/" * depth + TRACK_TABLE))
    if not (found := sorted({t.parent for t in tables}, key=lambda f: natural_order(str(f)))):
        check_is_result(folder)
    return found


def frames_beside(result: Path) -> Path | None:
    sequence = sequence_of(result)
    if sequence != absolute(result) and sequence.is_dir() and image_files(sequence):
        return sequence
    return None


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
    if mask_images(given):
        raise InputError(f"{given}: is a result, not a ground truth; are the two swapped?")
    for truth in (given, given / name, given / result.parent.name / name):
        if _is_truth(truth):
            return truth
    raise InputError(f"{given}: holds neither SEG/ or TRA/ with man_*.tif files, nor {name}")
