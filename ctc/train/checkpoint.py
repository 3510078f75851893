"""The file from which a run resumes, and the plan that says which run it is."""

import io
import json
from pathlib import Path

import torch

from ctc.atomic import write_file
from ctc.errors import InputError

VERSION = 2


def write_checkpoint(path: Path, plan: dict, state: dict) -> None:
    torch.save({"version": VERSION, "plan": json.dumps(plan), **state}, buffer := io.BytesIO())
    write_file(path, buffer.getvalue())


def state_to_resume(path: Path, plan: dict) -> dict | None:
    """None if there is no checkpoint, or if it is of a run with other data or settings."""
    if not path.exists():
        return None
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        version, stored = state["version"], json.loads(state["plan"])
    except Exception as error:  # a damaged file fails in many ways
        raise InputError(f"{path}: not a readable checkpoint") from error
    if version > VERSION:
        raise InputError(f"{path}: is from a later release; upgrade, or choose another folder")
    if version == 1:
        network, settings, seed, *sets = stored
        names = [name for name, *_ in sets]
        stored = {"network": network, "settings": settings, "seed": seed, "sets": names}
    return state if all(plan[key] == value for key, value in stored.items()) else None
