"""The `ctc` command. Commands only call the public API, which they load when they run."""

import gc
import io
import logging
import sys
import warnings
from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

from ctc.cli import challenge, results, scoring, tracking, training
from ctc.cli.failures import report_failure
from ctc.errors import explain


class _Command(TyperCommand):
    """Refuses a second value for an option that takes one, where typer would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args([*args])
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and not option.multiple:
                is_switch = option.is_flag and not option.secondary_opts
                if not is_switch:
                    names = "/".join([*option.opts, *option.secondary_opts])
                    ctx.fail(f"{names} is given {count} times, but takes one value; choose one")
        return super().parse_args(ctx, args)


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
    results.review,
    results.correct,
    results.export,
    training.train,
    scoring.evaluate,
    scoring.validate,
    scoring.leaderboard,
    challenge.download,
    challenge.package,
):
    app.command(cls=_Command)(command)


def main(arguments: list[str] | None = None) -> None:
    # The libraries' objects last to the end, so searching them for garbage only takes time.
    gc.set_threshold(20_000)
    logging.basicConfig(format="%(message)s", force=True)
    logging.getLogger("ctc").setLevel(logging.INFO)
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # our own error names the file
    warnings.filterwarnings("ignore", ".*reading array from closed file")  # it is opened again
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="surrogateescape")  # a path is printed as its own bytes
    try:
        app(arguments, prog_name="ctc")
    except Exception as error:
        report_failure(*explain(error))
        sys.exit(1)
