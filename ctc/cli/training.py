"""`ctc train`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import ctc
from ctc.cli import options


@options.also_takes(options.READING, options.CORES)
def train(
    datasets: Annotated[
        list[Path],
        Argument(
            help="Folders of X.tif beside X_masks.tif or X_RoiSet.zip, challenge datasets, or a "
            "movie with --masks."
        ),
    ],
    output: Annotated[Path, Option("-o", "--output", help="The model folder to write or resume.")],
    masks: Annotated[
        Path | None, Option(help="The movie's outlines: a label stack, or an ImageJ ROI set.")
    ] = None,
    drawn: Annotated[
        Literal["all", "some"] | None,
        Option(help="Which of a drawn frame's cells are outlined. Default: worked out."),
    ] = None,
    share: Annotated[
        list[str] | None,
        Option(metavar="NAME=N", help="A folder's share of the training. Default: 1 each."),
    ] = None,
    sequences: Annotated[
        str, Option(help="Such as 01, or 01,02. Default: all that are annotated.")
    ] = "",
    annotation: Annotated[
        Literal["GT", "ST", "GT+ST"], Option(help="Learn from gold annotation, silver, or both.")
    ] = "GT+ST",
    minutes: Annotated[float | None, Option(help="How long the network trains.")] = None,
    epochs: Annotated[int | None, Option(help="Or this many thousand patches.")] = None,
    model: options.Model = None,
    start: Annotated[
        Literal["model", "imagenet", "random"], Option(help="The weights to start from.")
    ] = "model",
    only: Annotated[
        Literal["network", "linker"] | None, Option(help="Train one part, and keep the other.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Fixes the patches and the starting weights.")] = 0,
    device: options.Device = None,
    **shared: Any,
) -> None:
    """Train on outlined cells, and write a folder that --model takes."""
    folder = ctc.train_model(
        datasets,
        output,
        masks=masks,
        drawn=drawn,
        shares=dict(map(_share, share or [])),
        model=model,
        sequences=sequences.replace(",", " ").split(),
        annotation=annotation,
        minutes=minutes,
        epochs=epochs,
        start=start,
        only=only,
        seed=seed,
        device=device,
        **shared,
    )
    print(folder)


def _share(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        return name, float(number)
    except ValueError as error:
        raise ctc.InputError(f"--share {text}: expected a name and a number: nuclei=2") from error
