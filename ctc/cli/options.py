"""Options that several commands share."""

from collections.abc import Callable
from inspect import Parameter, signature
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
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier output.")]
Truth = Annotated[
    Path | None, Option("--gt", metavar="DIR", help="The truth. Default: X/01_GT for X/01_RES.")
]


def _optional(kind: object, help: str, *names: str, metavar: str | None = None) -> object:
    return Annotated[kind | None, Option(*names, help=help, metavar=metavar)]  # type: ignore[operator]


_FROM_METADATA = "Default: from the metadata."
_ESTIMATED = "in pixels. Default: estimated from the movie."

READING = {
    "channel": _optional(str, "The cells' channel: its number from 1, its name, or a colour."),
    "axes": _optional(
        str, f"A stack's axes, such as TZCYX, or one file's in a folder, as YXC. {_FROM_METADATA}"
    ),
}
CHOOSING = {
    "position": _optional(str, "Only this one of several: its name, or its number from 1."),
    "names": _optional(
        str,
        "What a folder's file names mean, as in '{any}_{well}_s{position}_{channel}_t{time}'. "
        "Default: worked out.",
    ),
}
UNITS = {
    "pixel_size": _optional(float, f"In µm. {_FROM_METADATA}"),
    "interval": _optional(float, f"Minutes a frame. {_FROM_METADATA}"),
}
CORES = {"threads": _optional(int, "The cores to use. Default: all that the process is granted.")}
TRACKING = {
    "cell_size": _optional(float, f"The diameter of a disc as large as a cell, {_ESTIMATED}"),
    "step": _optional(float, f"A typical move between frames, {_ESTIMATED}"),
    "gate": _optional(float, f"The longest move between frames, {_ESTIMATED}"),
    "max_gap": _optional(int, "The most frames in a row that a cell may be missing."),
    "spacing": _optional(
        tuple[float, float, float],
        f"A volume's voxel size, in any one unit. {_FROM_METADATA}",
        metavar="Z Y X",
    ),
    "drift": _optional(bool, "Compensate the stage's drift.", "--drift/--no-drift"),
    "costs": _optional(
        str, "How links are scored; iou is the paper's form.", metavar="learned|iou"
    ),
}


def also_takes[Command: Callable[..., None]](
    *groups: dict[str, object],
) -> Callable[[Command], Command]:
    """Adds groups of options to a command, which gets them in its `**shared` keywords."""

    def decorate(command: Command) -> Command:
        declared = signature(command)
        own = [each for each in declared.parameters.values() if each.kind != each.VAR_KEYWORD]
        shared = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option)
            for group in groups
            for name, option in group.items()
        ]
        command.__signature__ = declared.replace(parameters=own + shared)  # type: ignore[attr-defined]
        return command

    return decorate
