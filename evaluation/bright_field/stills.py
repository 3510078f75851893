"""The few public stills of the two bright-field training sets, with their gold polygons.

`weights/README.md` says where the files come from. All of them go in one folder.
"""

import re
import zipfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import imagecodecs
import numpy as np
from skimage.draw import polygon2mask

ROW = re.compile(r"values \((\d+), '(\d\d)-GT-(SEG|TRA)-\w+','POLYGON\(\((.*?)\)")


class Still(NamedTuple):
    cells: str
    sequence: str
    frame: int
    file: str
    offset: tuple[int, int]  # (x, y) from the challenge's frame to this crop of it

    def image(self, folder: Path) -> np.ndarray:
        return imagecodecs.imread(folder / self.file)

    def markers(self, folder: Path) -> np.ndarray:
        markers = np.zeros(self.image(folder).shape, np.uint16)
        found = polygons(folder, self.cells)[self.sequence, "TRA", self.frame]
        for label, polygon in enumerate(found, 1):
            markers[polygon2mask(markers.shape, (polygon + self.offset)[:, ::-1])] = label
        return markers


STILLS = [
    Still("HSC", "01", 1763, "Training_BF-C2DL-HSC_01.jpg", (56, 18)),
    Still("MuSC", "01", 1375, "Training_BF-C2DL-MuSC_01.jpg", (48, -3)),
    Still("HSC", "02", 251, "t0251.tif", (0, 0)),
    Still("HSC", "02", 1763, "t1763.tif", (0, 0)),
    Still("MuSC", "02", 1375, "Training_BF-C2DL-MuSC_02.jpg", (-1, -1)),
]


@cache
def polygons(folder: Path, cells: str) -> dict[tuple[str, str, int], list[np.ndarray]]:
    """Corners (x, y), by sequence, SEG or TRA, and frame."""
    archive = zipfile.Path(folder / f"BFC2DL{cells}Data-SQL.zip", f"BFC2DL{cells}Data.sql")
    found = defaultdict(list)
    for frame, sequence, kind, corners in ROW.findall(archive.read_text("utf-8")):
        numbers = np.array(corners.replace(",", " ").split(), float)
        found[sequence, kind, int(frame)].append(numbers.reshape(-1, 2))
    return found
