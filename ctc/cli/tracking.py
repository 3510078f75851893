"""`ctc demo`, `ctc run` and `ctc link`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import ctc
from ctc.cli import options

if TYPE_CHECKING:
    from ctc.pipeline import Result


def demo(
    output: Annotated[
        Path | None, Option("-o", "--output", help="Default: a new temporary folder.")
    ] = None,
    device: options.Device = None,
) -> None:
    """Simulate a movie, track it with the shipped weights, and score the result."""
    result, scores = ctc.demo(output, device=device)
    print("  ".join(f"{name} {scores[name]:.3f}" for name in ("SEG", "DET", "TRA", "OP_CTB")))
    _report(result)


def run(
    inputs: Annotated[list[Path], Argument(help="Folders of TIFF or PNG frames.")],
    output: Annotated[
        Path | None,
        Option("-o", "--output", help="The result folder, or with several inputs their parent."),
    ] = None,
    model: options.Model = None,
    device: options.Device = None,
    overwrite: options.Overwrite = False,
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
    from ctc.write.result import output_folders

    failed = False
    for sequence, folder in zip(inputs, output_folders(inputs, output), strict=True):
        try:
            result = ctc.run(
                sequence,
                folder,
                model=model,
                device=device,
                repair=repair,
                overwrite=overwrite,
                resize=resize,
                cell_size=cell_size,
                step=step,
                gate=gate,
                max_gap=max_gap,
                spacing=spacing,
                drift=drift,
                costs=costs,
            )
            _report(result)
        except ctc.InputError as error:  # the other sequences still run
            print(f"error: {error}", file=sys.stderr)
            failed = True
    raise Exit(int(failed))


def link(
    masks: Annotated[Path, Argument(help="A folder of label images, one per frame.")],
    output: Annotated[Path | None, Option("-o", "--output", help="The result folder.")] = None,
    images: Annotated[Path | None, Option(help="The frames, for surer divisions.")] = None,
    model: options.Model = None,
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
    result = ctc.link(
        masks,
        output,
        images=images,
        model=model,
        repair=repair,
        overwrite=overwrite,
        cell_size=cell_size,
        step=step,
        gate=gate,
        max_gap=max_gap,
        spacing=spacing,
        drift=drift,
        costs=costs,
    )
    _report(result)


def _report(result: "Result") -> None:
    lineage = result.tracking.lineage
    print(f"{len(lineage)} tracks and {len(lineage.divisions)} divisions in {result.folder}")
