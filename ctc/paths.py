"""Paths as users give them."""

import os
from pathlib import Path


def absolute(path: Path | str) -> Path:
    """Links are not followed: a sequence linked into a dataset folder belongs to that folder."""
    return Path(os.path.abspath(path))  # noqa: PTH100
