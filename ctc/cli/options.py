"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Model = Annotated[
    str | None,
    Option(
        metavar="NAME|DIR",
        help="A shipped recipe's name, a recipe file or a model folder. By default a challenge "
        "dataset's folder name picks its recipe, and anything else gets the general one.",
    ),
]
Device = Annotated[str | None, Option(help="cuda, cuda:N, mps or cpu. Default: the best there is.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result.")]
Truth = Annotated[
    Path | None, Option("--gt", metavar="DIR", help="The truth. Default: X/01_GT for X/01_RES.")
]

Channel = Annotated[
    str | None, Option(help="The cells' channel: its number from 1, its name, or a colour.")
]
Axes = Annotated[
    str | None, Option(help="A stack's axes, such as TYX or TZCYX. Default: from its metadata.")
]
PixelSize = Annotated[float | None, Option(help="In µm. Default: from the metadata.")]
Interval = Annotated[float | None, Option(help="Minutes a frame. Default: from the metadata.")]

_ESTIMATED = "in pixels. Default: estimated from the movie."
CellSize = Annotated[float | None, Option(help=f"A typical cell's diameter, {_ESTIMATED}")]
Step = Annotated[float | None, Option(help=f"A typical move between frames, {_ESTIMATED}")]
Gate = Annotated[float | None, Option(help=f"The longest move between frames, {_ESTIMATED}")]
MaxGap = Annotated[int | None, Option(help="The most frames in a row that a cell may be missing.")]
Spacing = Annotated[
    tuple[float, float, float] | None,
    Option(
        metavar="Z Y X", help="A volume's voxel size, in any one unit. Default: from the metadata."
    ),
]
Drift = Annotated[bool | None, Option("--drift/--no-drift", help="Compensate the stage's drift.")]
Costs = Annotated[
    str | None, Option(metavar="learned|iou", help="How links are scored; iou is the paper's form.")
]
