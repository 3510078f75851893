"""Recipes: the settings of a model, as TOML that a person can edit."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError
from pydantic_core import ErrorDetails

from ctc.atomic import write_file
from ctc.errors import InputError
from ctc.shipped import MODELS, WEIGHTS

GENERAL = "general"
GENERAL_WEIGHTS = WEIGHTS / "general.safetensors"
MIN_RESIZE, MAX_RESIZE = 0.05, 8

Repair = Literal["select", "remove", "rejoin", "fill", "split"]


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SegmentSettings(_Settings):
    """`resize` and `min_area` are worked out from the movie if they are left out."""

    resize: float | None = Field(default=None, ge=MIN_RESIZE, le=MAX_RESIZE)
    marker_threshold: float = Field(default=0.9, gt=0, lt=1)
    mask_threshold: float = Field(default=0.5, gt=0, lt=1)
    peak_threshold: float = Field(default=0, ge=0, lt=1)  # which a marker must reach somewhere
    min_certainty: float = Field(default=0, ge=0, lt=1)  # the mask's mean over a cell
    min_area: int | None = Field(default=None, ge=0)
    views: Literal[1, 2, 4, 8] = 1  # turns and mirror images that are averaged

    def resized(self, factor: float) -> SegmentSettings:
        return self.model_copy(update={"resize": factor})


class TrackSettings(_Settings):
    """Lengths are in pixels. Those left out are estimated from the movie."""

    costs: Literal["learned", "iou"] = "learned"
    weights: Path | None = None  # of the learned costs; the shipped ones if left out
    cell_size: float | None = Field(default=None, gt=0)
    step: float | None = Field(default=None, gt=0)
    gate: float | None = Field(default=None, gt=0)
    spacing: tuple[PositiveFloat, PositiveFloat, PositiveFloat] | None = None  # z, y, x
    max_gap: int = Field(default=3, ge=0, le=50)
    drift: bool = True
    repairs: tuple[Repair, ...] = get_args(Repair)


class TrainSettings(_Settings):
    patch: int | None = Field(default=None, ge=64, le=2048, multiple_of=32)
    batch: int = Field(default=12, ge=1, le=1024)
    epochs: int = Field(default=50, ge=1)
    optimiser: Literal["muon", "adam"] = "muon"
    learning_rate: float = Field(default=2e-3, gt=0)
    weight_decay: float = Field(default=0.02, ge=0)
    schedule: Literal["cosine", "constant"] = "cosine"
    finish: float = Field(default=0.4, ge=0, le=1)  # the last share of a run, on wider patches
    min_scale: float = Field(default=0.7, ge=0.1, le=1)
    max_scale: float = Field(default=1.5, ge=1, le=10)
    distort: float = Field(default=1, ge=0, le=1)  # the share of patches in other light and noise
    linker_steps: int = Field(default=300, ge=20)


class Recipe(_Settings):
    version: Literal[1] = 1
    network: Literal["lean", "sizing", "paper"] = "lean"
    weights: Path | None = None
    segment: SegmentSettings = SegmentSettings()
    track: TrackSettings = TrackSettings()
    train: TrainSettings = TrainSettings()

    @property
    def reads_size(self) -> bool:
        """Whether the network says how large the cells are."""
        return self.network == "sizing"


def find_recipe(model: str | Path | None = None, dataset: str = "") -> Path:
    """`model` is a recipe file, a model folder or the name of a shipped recipe.

    A folder gives its recipe for `dataset` if it has one, and otherwise its general one.
    """
    known = sorted(path.stem for path in MODELS.glob("*.toml"))
    path = Path(model or MODELS)
    if path.is_file():
        return path
    for name in (dataset, GENERAL):
        if (path / f"{name}.toml").is_file():
            return path / f"{name}.toml"
    if str(model) in known:
        return MODELS / f"{model}.toml"
    raise InputError(
        f"{model}: not a recipe file, a folder with {GENERAL}.toml, or one of {', '.join(known)}"
    )


def read_recipe(path: Path) -> Recipe:
    """A recipe names its weights relative to itself."""
    try:
        recipe = _checked(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not a TOML recipe in UTF-8 ({error})") from error
    files = (each and path.parent / each for each in (recipe.weights, recipe.track.weights))
    recipe = with_weights(recipe, *files)
    # Copies of the first release's recipes name the shipped weights as those of a `lean` network.
    if recipe.weights and _is_shipped(recipe.weights):
        return recipe.model_copy(update={"network": "sizing"})
    return recipe


def _is_shipped(weights: Path) -> bool:
    is_named_so = (MODELS / f"{weights.stem}.toml").is_file()
    return is_named_so and weights.resolve().parent == WEIGHTS.resolve()


def with_settings(recipe: Recipe, settings: dict[str, object]) -> Recipe:
    """Overrides keys of `[segment]` and `[track]`. None leaves a key as it is.

    Where the recipe was made for cells of another size, its scale follows the new size.
    """
    changed = _overridden(recipe, settings)
    made_for, size, segment = recipe.track.cell_size, changed.track.cell_size, recipe.segment
    if not (made_for and size and segment.resize) or size == made_for:
        return changed
    growth = size / made_for
    followers = {
        "resize": min(max(round(segment.resize / growth, 3), MIN_RESIZE), MAX_RESIZE),
        "min_area": segment.min_area and round(segment.min_area * growth**2),
        "gate": recipe.track.gate and recipe.track.gate * growth,
    }
    return _overridden(changed, {k: v for k, v in followers.items() if settings.get(k) is None})


def _overridden(recipe: Recipe, settings: Mapping[str, object]) -> Recipe:
    tables = recipe.model_dump()
    for key, value in settings.items():
        if value is not None:
            tables["segment" if key in SegmentSettings.model_fields else "track"][key] = value
    return _checked(tables, "options")


def _checked(tables: dict[str, object], source: str) -> Recipe:
    try:
        return Recipe.model_validate(tables)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, each['loc']))}: {_cause(each)}" for each in error.errors()]
        raise InputError(f"{source}: {'; '.join(faults)}") from error


def _cause(fault: ErrorDetails) -> str:
    if fault["type"] != "extra_forbidden":
        return fault["msg"]
    tables: dict[str, type[BaseModel]] = {
        "segment": SegmentSettings,
        "track": TrackSettings,
        "train": TrainSettings,
    }
    places = {k: f"{k} under [{name}]" for name, each in tables.items() for k in each.model_fields}
    places |= {k: f"[{k}]" if k in tables else f"{k} at the top" for k in Recipe.model_fields}
    alike = get_close_matches(str(fault["loc"][-1]).lower(), places, n=1)
    return "unknown key" + "".join(f"; did you mean {places[each]}?" for each in alike)


def with_weights(recipe: Recipe, network: Path | None, linker: Path | None) -> Recipe:
    track = recipe.track.model_copy(update={"weights": linker})
    return recipe.model_copy(update={"weights": network, "track": track})


def recipe_text(recipe: Recipe) -> str:
    """Has every setting, so that the model does not depend on later defaults."""
    import tomlkit

    return tomlkit.dumps(recipe.model_dump(mode="json", exclude_none=True))


def write_recipe(recipe: Recipe, path: Path) -> None:
    write_file(path, recipe_text(recipe).encode())
