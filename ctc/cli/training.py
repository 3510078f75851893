"""`ctc train`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import ctc
from ctc.cli import options


def train(
    datasets: Annotated[list[Path], Argument(help="Folders that hold 01/, 01_GT/ and so on.")],
    output: Annotated[Path, Option("-o", "--output", help="The model folder to write or resume.")],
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
) -> None:
    """Train on annotated sequences, and write a folder that --model takes."""
    folder = ctc.train_model(
        datasets,
        output,
        model=model,
        sequences=sequences.replace(",", " ").split(),
        annotation=annotation,
        minutes=minutes,
        epochs=epochs,
        start=start,
        only=only,
        seed=seed,
        device=device,
    )
    print(folder)
