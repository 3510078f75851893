"""Finds the annotated frames of a dataset folder, and holds some of them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ctc.errors import InputError
from ctc.frames.files import numbered_files, outline_files
from ctc.frames.images import image_shape, read_frame, read_mask
from ctc.frames.tiff import size_text
from ctc.regions import Regions, renumber

Kinds = Literal["GT", "ST", "GT+ST"]  # gold annotation, silver, or both
MAX_SILVER_FRAMES = 150  # per sequence: more are near copies that only fill the memory


class Annotation(NamedTuple):
    """2D label images. `markers` is None where nothing says which cells are there."""

    gold: np.ndarray
    silver: np.ndarray
    markers: np.ndarray | None


@dataclass(frozen=True)
class AnnotatedFrame:
    frame: Path
    gold: Path | None
    silver: Path | None
    markers: Path | None
    gold_slice: int | None = None

    def check_sizes(self) -> None:
        shape = image_shape(self.frame)
        if self.gold_slice is not None and (len(shape) < 3 or self.gold_slice >= shape[0]):
            raise InputError(f"{self.gold}: {self.frame.name} has no slice {self.gold_slice}")
        gold_shape = shape if self.gold_slice is None else shape[1:]
        for path, wanted in (self.gold, gold_shape), (self.silver, shape), (self.markers, shape):
            if path and (found := image_shape(path)) != wanted:
                raise InputError(
                    f"{path}: is {size_text(found)}, but its frame is {size_text(wanted)}"
                )

    def read(self) -> tuple[np.ndarray, int | None, Annotation]:
        """The frame, the slice to learn from if it is a volume, and that plane's annotation."""
        frame = read_frame(self.frame)
        gold, silver, markers = (
            read_mask(path) if path else np.zeros(frame.shape, np.uint8)
            for path in (self.gold, self.silver, self.markers)
        )
        z = self.gold_slice
        if frame.ndim == 3 and z is None:
            z = int(
                np.argmax([len(Regions.of(plane)) for plane in (gold if self.gold else silver)])
            )
        gold, silver, markers = (
            renumber(labels[z] if labels.ndim == 3 else labels)
            for labels in (gold, silver, markers)
        )
        # A slice misses the markers of most of the cells that it cuts.
        return frame, z, Annotation(gold, silver, markers if self.markers and z is None else None)


def sequences_of(dataset: Path, wanted: Sequence[str]) -> list[str]:
    """The `wanted` sequences, where `1` also names `01`, or else all the annotated ones."""
    if not dataset.is_dir():
        raise InputError(f"{dataset}: no such folder")
    annotated = sorted({path.name[:-3] for path in dataset.glob("[!.]*_[GS]T")})
    if not annotated:
        raise InputError(f"{dataset}: no annotation; expected 01/ beside 01_GT/SEG/man_seg*.tif")
    names = [name if name in annotated else name.zfill(2) for name in wanted]
    if unknown := [name for name in names if name not in annotated]:
        raise InputError(f"{dataset}: has no {unknown[0]}_GT, only {', '.join(annotated)}")
    return names or annotated


def annotated_frames(
    dataset: Path, names: Sequence[str], kinds: Kinds = "GT+ST"
) -> tuple[list[AnnotatedFrame], list[AnnotatedFrame]]:
    """The frames to train on, and those held out: every fifth gold and tenth silver one."""
    training, held_out = [], []
    for name in names:
        frames = _frames_of(dataset, name, kinds)
        if not frames:
            folders = " or ".join(f"{name}_{kind}/SEG" for kind in kinds.split("+"))
            raise InputError(f"{dataset}: no man_seg*.tif in {folders}")
        gold = [frame for frame in frames if frame.gold]
        silver = [frame for frame in frames if not frame.gold]
        silver = silver[:: -(-len(silver) // MAX_SILVER_FRAMES) or 1]
        kept_back = gold[4::5] * (len(gold) > 5) + silver[9::10]
        held_out += kept_back
        training += [frame for frame in gold + silver if frame not in kept_back]
    for frame in training + held_out:
        frame.check_sizes()
    return training, held_out


def _frames_of(dataset: Path, name: str, kinds: Kinds) -> list[AnnotatedFrame]:
    frames = numbered_files(dataset / name)
    tracks = dataset / f"{name}_GT" / "TRA"
    markers = numbered_files(tracks, "man_track") if "GT" in kinds and tracks.is_dir() else {}
    gold, drawn = (
        outline_files(dataset / f"{name}_{kind}" / "SEG") if kind in kinds else []
        for kind in ("GT", "ST")
    )
    silver = {t: path for t, z, path in drawn if z is None}
    in_gold = {t for t, _, _ in gold}
    found = []
    for t, z, path in [*gold, *((t, None, None) for t in silver if t not in in_gold)]:
        if t not in frames:
            raise InputError(f"{path or silver[t]}: {dataset / name} has no frame {t}")
        found.append(AnnotatedFrame(frames[t], path, silver.get(t), markers.get(t), z))
    return found
