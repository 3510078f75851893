"""`ctc evaluate`, `ctc validate` and `ctc leaderboard`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Exit, Option

import ctc
from ctc.cli import options


def evaluate(
    results: Annotated[list[Path], Argument(help="Results, datasets or folders of datasets.")],
    truth: options.Truth = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    errors: Annotated[
        bool, Option("--errors", help="List each error's kind, frame, label, position and cost.")
    ] = False,
    tolerance: Annotated[int, Option(min=0, max=100, help="The i of the BC(i) in BIO.")] = 1,
) -> None:
    """Score results with the challenge's measures."""
    from ctc.evaluate import printing

    if as_json and as_csv:
        raise BadParameter("choose one of --json and --csv")
    rows = ctc.score_datasets(results, truth, tolerance=tolerance, errors=errors)
    if as_json:
        print(printing.as_json(rows, errors))
    elif as_csv:
        print((printing.error_table if errors else printing.score_table)(rows).csv())
    else:
        print(printing.as_text(rows, errors))


def validate(
    result: Annotated[Path, Argument(help="A result, a dataset or a folder of datasets.")],
    images: Annotated[Path | None, Option(help="The frames. Default: X/01 for X/01_RES.")] = None,
) -> None:
    """List every breach of the challenge's format."""
    faults = ctc.validate(result, images)
    print("\n".join(faults) or f"{result}: valid")
    raise Exit(int(bool(faults)))


def leaderboard(
    results: Annotated[list[Path] | None, Argument(help="Local results to set beside.")] = None,
    truth: options.Truth = None,
    form: Annotated[Literal["text", "markdown", "csv"], Option("--format")] = "text",
    number: Annotated[int | None, Option("--table", min=1, max=3, help="Only this one.")] = None,
) -> None:
    """Print the paper's Tables 1, 2 and 3."""
    from ctc.table import stacked

    tables = ctc.leaderboard(results or [], truth)
    tables = [tables[number - 1]] if number else tables
    if form == "csv":
        print(stacked(tables).csv())
    else:
        print("\n\n".join(t.markdown() if form == "markdown" else t.text() for t in tables))
