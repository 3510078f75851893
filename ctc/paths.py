"""Paths as users give them."""

import os
import re
from pathlib import Path


def absolute(path: Path | str) -> Path:
    """Links are not followed: a sequence linked into a dataset folder belongs to that folder."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def printable(path: Path | str) -> str:
    """Text for a page or XML: a byte that is not UTF-8, or a control character, becomes U+FFFD."""
    return re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", str(path))
