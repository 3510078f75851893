"""The `ctc` command. Commands only call the public API, which they load when they run."""

import logging
import sys
import warnings

import typer

import ctc
from ctc.cli import challenge, results, scoring, tracking, training

app = typer.Typer(
    help="Cell segmentation and lineage tracking with DMNet and M2Track.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    tracking.demo,
    tracking.run,
    tracking.link,
    results.report,
    results.export,
    training.train,
    scoring.evaluate,
    scoring.validate,
    scoring.leaderboard,
    challenge.download,
    challenge.package,
):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    logging.basicConfig(format="%(message)s", force=True)
    logging.getLogger("ctc").setLevel(logging.INFO)
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # our own error names the file
    warnings.filterwarnings("ignore", ".*reading array from closed file")  # it is opened again
    try:
        app(arguments, prog_name="ctc")
    except (ctc.InputError, OSError) as error:
        sys.exit(f"error: {error}")
