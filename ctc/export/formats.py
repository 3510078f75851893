"""Writes a result in the format that a file's suffix names."""

from pathlib import Path

from ctc.atomic import new_file
from ctc.errors import InputError
from ctc.results.loading import load
from ctc.results.result import Result

SUFFIXES = (".csv", ".geff", ".xml")


def write_export(
    result: Result | Path | str, output: Path | str, *, overwrite: bool = False
) -> Path:
    """Writes a table (`.csv`), GEFF (`.geff`) or a TrackMate file (`.xml`)."""
    output = Path(output)
    if (suffix := output.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{output}: the name must end in one of {', '.join(SUFFIXES)}")
    # A GEFF is a folder, and no other folder is ours to replace.
    is_geff = suffix == ".geff" and (output / "nodes").is_dir() and (output / "edges").is_dir()
    with new_file(output, overwrite, folder=is_geff) as path:
        result = result if isinstance(result, Result) else load(result)
        if suffix == ".csv":
            result.table.to_csv(path, index=False, float_format="%.7g", lineterminator="\n")
        elif suffix == ".geff":
            from ctc.export.geff import write_geff

            write_geff(path, result)
        else:
            from ctc.export.trackmate import write_trackmate

            write_trackmate(path, result, output, overwrite)
    return output
