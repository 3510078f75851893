"""Writes results in the format that a file's suffix names."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctc.atomic import new_file
from ctc.errors import InputError
from ctc.export.tables import Per, Results, named_results, opened, tables, write_csv

if TYPE_CHECKING:
    from ctc.export.figures import Kind

FIGURES = (".svg", ".pdf", ".png")
SUFFIXES = (".csv", ".geff", ".xml", ".mp4", *FIGURES)


def write_export(
    result: Results,
    output: Path | str,
    *,
    overwrite: bool = False,
    per: Per | None = None,
    layout: Path | str | None = None,
    figure: Kind | None = None,
    colour_by: str | None = None,
    frame: int | None = None,
    **reading: Any,
) -> Path:
    """Writes a table, GEFF, a TrackMate file, a video or a figure. `reading` is as for `load`.

    A table can be of several results, or of a folder of them.
    """
    output, results = Path(output), named_results(result)
    if (suffix := output.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{output}: the name must end in one of {', '.join(SUFFIXES)}")
    if suffix != ".csv" and (per or layout or len(results) > 1):
        raise InputError(f"{output}: several results, --per and --layout are for a .csv")
    if suffix not in FIGURES and (figure or colour_by or frame is not None):
        raise InputError(
            f"{output}: --figure, --colour-by and --frame are for {', '.join(FIGURES)}"
        )
    if layout and output.resolve() == Path(layout).resolve():
        raise InputError(f"{output}: is the layout; give the table another name")
    # A GEFF is a folder, and no other folder is ours to replace.
    is_geff = suffix == ".geff" and (output / "nodes").is_dir() and (output / "edges").is_dir()
    with new_file(output, overwrite, folder=is_geff) as path:
        if suffix == ".csv":
            write_csv(path, tables(results, per or "detection", layout, reading))
            return output
        # Each of these has libraries of its own, which are slow to import.
        one = opened(next(iter(results.values())), reading)
        if suffix == ".geff":
            from ctc.export.geff import write_geff

            write_geff(path, one)
        elif suffix == ".xml":
            from ctc.export.trackmate import write_trackmate

            write_trackmate(path, one, output, overwrite)
        elif suffix == ".mp4":
            from ctc.export.video import write_video

            write_video(path, one)
        else:
            from ctc.export import figures

            kind = figure or ("trees" if frame is None else "frame")
            figures.write_figure(path, figures.figure(one, kind, colour_by, frame))
    return output
