"""Finds the annotated frames of a dataset that is laid out like the challenge's."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from ctc.errors import InputError
from ctc.frames.axes import Reading
from ctc.frames.channels import Channel
from ctc.frames.files import numbered_files, outline_files
from ctc.frames.images import as_frame, open_frame, read_mask
from ctc.frames.masks import as_cells
from ctc.train.annotations import AnnotatedFrame, Layer

Kinds = Literal["GT", "ST", "GT+ST"]  # gold annotation, silver, or both


def annotated_sequences(dataset: Path) -> list[str]:
    return sorted({path.name[:-3] for path in dataset.glob("[!.]*_[GS]T") if path.is_dir()})


def chosen_sequences(dataset: Path, wanted: Sequence[str]) -> list[str]:
    """The `wanted` sequences, where `1` also names `01`, or else all the annotated ones."""
    annotated = annotated_sequences(dataset)
    names = [name if name in annotated else name.zfill(2) for name in wanted]
    if unknown := [name for name in names if name not in annotated]:
        raise InputError(f"{dataset}: has no {unknown[0]}_GT, only {', '.join(annotated)}")
    return names or annotated


def frames_of_sequence(
    sequence: Path, kinds: Kinds = "GT+ST", channel: Channel = None, axes: str | None = None
) -> list[list[AnnotatedFrame]]:
    """Those with gold outlines, and those with only silver ones."""
    frames, tracks = numbered_files(sequence), Path(f"{sequence}_GT", "TRA")
    markers = numbered_files(tracks, "man_track") if "GT" in kinds and tracks.is_dir() else {}
    gold, drawn = (
        outline_files(Path(f"{sequence}_{kind}", "SEG")) if kind in kinds else []
        for kind in ("GT", "ST")
    )
    silver = {t: path for t, z, path in drawn if z is None}
    if not gold and not silver:
        folders = " or ".join(f"{sequence.name}_{kind}/SEG" for kind in kinds.split("+"))
        raise InputError(f"{sequence.parent}: no man_seg*.tif in {folders}")

    def annotated(t: int, z: int | None = None, outlines: Path | None = None) -> AnnotatedFrame:
        if t not in frames:
            raise InputError(f"{outlines or silver[t]}: {sequence} has no frame {t}")
        image = Layer(str(frames[t]), partial(_read_frame, frames[t], Reading(channel, axes)))
        some, every, marked = map(_layer, (outlines, silver.get(t), markers.get(t)))
        return AnnotatedFrame(image, some, every, marked, z)

    in_gold = {t for t, _, _ in gold}
    return [[annotated(*each) for each in gold], [annotated(t) for t in silver if t not in in_gold]]


def _read_frame(path: Path, reading: Reading) -> np.ndarray:
    return as_frame(open_frame(path, reading).read(), str(path))


def _layer(path: Path | None) -> Layer | None:
    return Layer(str(path), lambda: as_cells(read_mask(path), str(path))) if path else None
