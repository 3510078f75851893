"""A result or a truth in the form that scoring reads, from a folder or from arrays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ctc.frames.files import numbered_files, outline_files
from ctc.frames.images import as_mask, read_mask
from ctc.frames.movie import Frames
from ctc.lineage import Lineage
from ctc.results.folders import check_is_result
from ctc.results.names import MASK_PREFIX, TRACK_TABLE
from ctc.results.track_table import TRUTH_TABLE, read_tracks
from ctc.rules import refuse

# Keyed by frame, or by (frame, slice) for one annotated slice of a volume.
OutlineArrays = Mapping[int, np.ndarray] | Mapping[tuple[int, int], np.ndarray]


class Image(NamedTuple):
    name: str
    read: Callable[[], np.ndarray]


@dataclass(frozen=True)
class Source:
    name: str
    masks: dict[int, Image]  # a truth's are its markers
    lineage: Lineage | None
    table: str
    outlines: dict[int, list[tuple[int | None, Image]]] = field(default_factory=dict)


def _file(path: Path) -> Image:
    return Image(str(path), partial(read_mask, path))


def _folder(folder: Path, prefix: str, table: Path) -> Source:
    masks = {t: _file(path) for t, path in numbered_files(folder, prefix).items()}
    lineage, faults = read_tracks(table) if table.is_file() else (None, [])
    refuse(faults)
    return Source(str(folder), masks, lineage, str(table))


def result_folder(folder: Path) -> Source:
    check_is_result(folder)
    return _folder(folder, MASK_PREFIX, folder / TRACK_TABLE)


def truth_folder(folder: Path) -> Source:
    """`folder` holds `SEG` and `TRA`, or is one of the two."""
    seg, tra = (folder / part if (folder / part).is_dir() else folder for part in ("SEG", "TRA"))
    truth = _folder(tra, "man_track", tra / TRUTH_TABLE)
    for t, z, path in outline_files(seg):
        truth.outlines.setdefault(t, []).append((z, _file(path)))
    return truth


def arrays(
    name: str,
    masks: Frames | None,
    lineage: Lineage | None,
    outlines: Frames | OutlineArrays | None = None,
) -> Source:
    def image(part: str, images: Frames | Mapping, key: int | tuple[int, int]) -> Image:
        label = f"the {name}'s {part}[{key}]"
        return Image(label, lambda: as_mask(np.asarray(images[key]), label))  # type: ignore[index]

    frames = {} if masks is None else {t: image("masks", masks, t) for t in range(len(masks))}
    source = Source(f"the {name}", frames, lineage, f"the {name}'s lineage")
    if outlines is not None:
        for key in outlines if isinstance(outlines, Mapping) else range(len(outlines)):
            t, z = key if isinstance(key, tuple) else (key, None)
            source.outlines.setdefault(t, []).append((z, image("outlines", outlines, key)))
    return source
