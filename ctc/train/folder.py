"""A model folder: weights, and the recipes that name them."""

import shutil
from itertools import count
from pathlib import Path

import tomlkit

from ctc.atomic import write_file
from ctc.errors import InputError
from ctc.progress import log
from ctc.recipe import GENERAL, Recipe, with_weights, write_recipe
from ctc.track.costs import SHIPPED_LINKER

NETWORK, LINKER = "network.safetensors", "linker.safetensors"
CHECKPOINT, CURVES, EXAMPLES = "checkpoint.pt", "curves.png", ".examples"


def check_is_free(output: Path) -> None:
    if output.is_file():
        raise InputError(f"{output}: is a file, not a folder")
    if any(output.glob("[!.]*")) and not (output / CHECKPOINT).exists():
        raise InputError(f"{output}: is not empty and has no checkpoint; choose a new folder")


def holds(output: Path, file: Path | None) -> bool:
    return file is not None and file.resolve().parent == output.resolve()


def set_aside(output: Path, start: Recipe) -> None:
    """Keeps the model of another run in `earlier-N`, and clears the way for a new one."""
    kept = next(path for n in count(1) if not (path := output / f"earlier-{n}").exists())
    log.info(f"{output}: held a model from other data or settings, which is now in {kept}")
    recipes = [*output.glob("*.toml")]
    kept.mkdir()
    for path in [*recipes, *(output / name for name in (NETWORK, LINKER, CURVES, CHECKPOINT))]:
        if path.exists():
            shutil.copyfile(path, kept / path.name)
    for path in recipes:
        path.unlink()
    if not holds(output, start.track.weights):
        (output / LINKER).unlink(missing_ok=True)


def complete(output: Path, recipes: dict[str, Recipe]) -> None:
    """Adds what the folder lacks to stand alone. Recipes that are there may have been edited."""
    main = recipes[GENERAL]
    for name, source in (NETWORK, main.weights), (LINKER, main.track.weights or SHIPPED_LINKER):
        if source and source.exists() and not (output / name).exists():
            write_file(output / name, source.read_bytes())
    network = Path(NETWORK) if (output / NETWORK).exists() else None
    for name, recipe in recipes.items():
        if not (path := output / f"{name}.toml").exists():
            trained = recipe.model_copy(update={"network": main.network, "train": main.train})
            write_recipe(with_weights(trained, network, Path(LINKER)), path)


def update_unedited(path: Path, first: Recipe, settings: dict[str, object]) -> None:
    """Sets those keys of `[segment]` that are still as they were `first` written."""
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))  # keeps a person's comments
    table = document.setdefault("segment", {})
    table.update({k: v for k, v in settings.items() if table.get(k) == getattr(first.segment, k)})
    write_file(path, tomlkit.dumps(document).encode())
