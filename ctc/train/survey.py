"""Reads each annotated frame once, for what must be known before training, and holds some out."""

from dataclasses import dataclass, replace

import numpy as np

from ctc.regions import Regions
from ctc.train.annotations import AnnotatedFrame
from ctc.train.targets import merged_cells

FEW_FRAMES = 5  # of so few, no whole one can be spared
FEW_CELLS = 15  # of so few, no cell can


@dataclass(frozen=True)
class Surveyed:
    """The arrays have one value for each outlined cell."""

    frame: AnnotatedFrame
    digest: str
    in_volume: bool
    areas: np.ndarray
    lengths: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, frame: AnnotatedFrame) -> Surveyed:
        sample = frame.read()
        cells = Regions.of(merged_cells(sample.annotation))
        reach = np.zeros(len(cells))
        np.maximum.at(reach, cells.owner, np.hypot(*(cells.corners - cells.centres[cells.owner]).T))
        in_volume = sample.plane is not None
        return cls(frame, sample.digest(), in_volume, cells.areas, 2 * reach, cells.centres[:, 1])


def hold_out(frames: list[Surveyed]) -> tuple[list[Surveyed], list[Surveyed]]:
    """The frames to train on, and those held out: every fifth, or every tenth of over fifty.

    Of a few frames, each gives the strip that holds the rightmost fifth of its cells.
    """
    if len(frames) > FEW_FRAMES:
        period = 5 if len(frames) <= 50 else 10
        training = [frame for number, frame in enumerate(frames, 1) if number % period]
        return training, frames[period - 1 :: period]
    if sum(len(frame.areas) for frame in frames) < FEW_CELLS:
        return frames, []
    training, held_out = list[Surveyed](), list[Surveyed]()
    for whole in frames:
        if len(whole.areas) < 5:
            training.append(whole)
            continue
        cut = max(1, int(np.quantile(whole.columns, 0.8)))
        for part, columns in (training, (0, cut)), (held_out, (cut, None)):
            part.append(replace(whole, frame=replace(whole.frame, columns=columns)))
    return training, held_out
