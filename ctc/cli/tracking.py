"""`ctc demo`, `ctc run` and `ctc link`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Exit, Option

import ctc
from ctc.cli import options
from ctc.cli.failures import report_failure
from ctc.verdict import LEVELS, Verdict

if TYPE_CHECKING:
    from ctc.pipeline.many import Outcome


def demo(
    output: Annotated[
        Path | None, Option("-o", "--output", help="Default: a new temporary folder.")
    ] = None,
    device: options.Device = None,
) -> None:
    """Simulate a movie, track it with the shipped weights, then score and report it."""
    result, scores, page = ctc.demo(output, device=device)
    print("  ".join(f"{name} {scores[name]:.3f}" for name in ("SEG", "DET", "TRA", "OP_CTB")))
    _summarise(result.folder, result.lineage.summary, result.reused)
    _print_verdict(result.verdict)
    print(page)


@options.also_takes(
    options.READING, options.CHOOSING, options.UNITS, options.TRACKING, options.CORES
)
def run(
    context: Context,
    inputs: Annotated[
        list[Path], Argument(help="TIFF, ND2, CZI, LIF or OME-Zarr, or folders of frames.")
    ],
    output: Annotated[
        Path | None,
        Option("-o", "--output", help="The result folder, or with several inputs their parent."),
    ] = None,
    model: options.Model = None,
    overwrite: options.Overwrite = False,
    device: options.Device = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the inputs on this dask scheduler.")
    ] = None,
    resize: Annotated[
        float | None, Option(help="Scale frames by this. Default: to make cells 29 pixels wide.")
    ] = None,
    repair: Annotated[bool, Option(help="Let tracking repair the masks.")] = True,
    **shared: Any,
) -> None:
    """Segment and track: frames to masks and res_track.txt."""
    outcomes = []
    for outcome in ctc.run_many(**context.params):
        outcomes.append(outcome)
        if outcome.error:
            report_failure(outcome.error, outcome.traceback)
        else:
            _summarise(outcome.folder, outcome.summary, outcome.reused)
            _print_verdict(outcome.verdict)
    if len(outcomes) > 1:
        _summarise_plate(outcomes)
    raise Exit(int(any(outcome.error for outcome in outcomes)))


@options.also_takes(
    options.READING, options.CHOOSING, options.UNITS, options.TRACKING, options.CORES
)
def link(
    context: Context,
    masks: Annotated[Path, Argument(help="A stack or a folder of label images.")],
    output: Annotated[Path | None, Option("-o", "--output", help="The result folder.")] = None,
    images: Annotated[Path | None, Option(help="The frames, for surer divisions.")] = None,
    model: options.Model = None,
    overwrite: options.Overwrite = False,
    repair: Annotated[bool, Option(help="Also fill, split, rejoin and remove cells.")] = False,
    **shared: Any,
) -> None:
    """Track masks from any segmenter, in 2D or 3D."""
    for result in ctc.link_many(**context.params):
        _summarise(result.folder, result.lineage.summary, result.reused)
        _print_verdict(result.verdict)


def _summarise(folder: Path | None, counts: str, reused: bool) -> None:
    remark = " (already finished)" if reused else ""
    print(f"{counts} in {folder}{remark}")


def _print_verdict(verdict: Verdict | None) -> None:
    if verdict:
        print(verdict)


def _summarise_plate(outcomes: list[Outcome]) -> None:
    judged = [(each.verdict.level, each.name) for each in outcomes if each.verdict]
    if judged:
        levels = [level for level, _ in judged]
        counts = ", ".join(f"{levels.count(level)} {level}" for level in LEVELS)
        doubted = [f"{level}: {source}" for level, source in judged if level != "good"]
        print(f"verdicts: {counts}", *sorted(doubted), sep="\n  ")
    failed = [outcome.name for outcome in outcomes if outcome.error]
    reused = sum(outcome.reused for outcome in outcomes)
    counts = f"{len(outcomes) - reused - len(failed)} tracked, {reused} already finished"
    print(f"{counts}, {len(failed)} failed", *failed, sep="\n  ")
