"""`ctc demo`, `ctc run` and `ctc link`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

import ctc
from ctc.cli import options


def demo(
    output: Annotated[
        Path | None, Option("-o", "--output", help="Default: a new temporary folder.")
    ] = None,
    device: options.Device = None,
) -> None:
    """Simulate a movie, track it with the shipped weights, then score and report it."""
    result, scores, page = ctc.demo(output, device=device)
    print("  ".join(f"{name} {scores[name]:.3f}" for name in ("SEG", "DET", "TRA", "OP_CTB")))
    _summarise(result.folder, len(result.lineage), len(result.lineage.divisions), result.reused)
    print(page)


def run(
    context: Context,
    inputs: Annotated[list[Path], Argument(help="TIFF stacks, or folders of TIFF or PNG frames.")],
    output: Annotated[
        Path | None,
        Option("-o", "--output", help="The result folder, or with several inputs their parent."),
    ] = None,
    model: options.Model = None,
    channel: options.Channel = None,
    axes: options.Axes = None,
    pixel_size: options.PixelSize = None,
    interval: options.Interval = None,
    overwrite: options.Overwrite = False,
    device: options.Device = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the inputs on this dask scheduler.")
    ] = None,
    resize: Annotated[
        float | None, Option(help="Scale frames by this. Default: to make cells 29 pixels wide.")
    ] = None,
    repair: Annotated[bool, Option(help="Let tracking repair the masks.")] = True,
    cell_size: options.CellSize = None,
    step: options.Step = None,
    gate: options.Gate = None,
    max_gap: options.MaxGap = None,
    spacing: options.Spacing = None,
    drift: options.Drift = None,
    costs: options.Costs = None,
) -> None:
    """Segment and track: frames to masks and res_track.txt."""
    outcomes = []
    for outcome in ctc.run_many(**context.params):
        outcomes.append(outcome)
        if outcome.error:
            print(f"error: {outcome.error}", file=sys.stderr)
        else:
            _summarise(outcome.folder, outcome.tracks, outcome.divisions, outcome.reused)
    failed = [str(outcome.input) for outcome in outcomes if outcome.error]
    if len(outcomes) > 1:
        reused = sum(outcome.reused for outcome in outcomes)
        counts = f"{len(outcomes) - reused - len(failed)} tracked, {reused} already finished"
        print(f"{counts}, {len(failed)} failed", *failed, sep="\n  ")
    raise Exit(int(bool(failed)))


def link(
    context: Context,
    masks: Annotated[Path, Argument(help="A stack or a folder of label images.")],
    output: Annotated[Path | None, Option("-o", "--output", help="The result folder.")] = None,
    images: Annotated[Path | None, Option(help="The frames, for surer divisions.")] = None,
    model: options.Model = None,
    channel: options.Channel = None,
    axes: options.Axes = None,
    pixel_size: options.PixelSize = None,
    interval: options.Interval = None,
    overwrite: options.Overwrite = False,
    repair: Annotated[bool, Option(help="Also fill, split, rejoin and remove cells.")] = False,
    cell_size: options.CellSize = None,
    step: options.Step = None,
    gate: options.Gate = None,
    max_gap: options.MaxGap = None,
    spacing: options.Spacing = None,
    drift: options.Drift = None,
    costs: options.Costs = None,
) -> None:
    """Track masks from any segmenter, in 2D or 3D."""
    result = ctc.link(**context.params)
    _summarise(result.folder, len(result.lineage), len(result.lineage.divisions), result.reused)


def _summarise(folder: Path | None, tracks: int, divisions: int, reused: bool) -> None:
    print(f"{tracks} tracks and {divisions} divisions in {folder}" + " (already finished)" * reused)
