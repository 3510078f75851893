"""What a result holds beside the challenge's files: how it was made, and a row per detection."""

import json
from pathlib import Path

import numpy as np

from ctc.tracking import Tracking

RECORD, DETECTIONS = "ctc_record.json", "ctc_detections.csv"
VERSION = 1


def write_record(folder: Path, tracking: Tracking, facts: dict[str, object]) -> None:
    text = json.dumps({"version": VERSION} | facts, indent=2, default=str)
    (folder / RECORD).write_text(text + "\n", encoding="utf-8")

    axes = ["z", "y", "x"][-tracking.centre.shape[1] :]
    order = np.lexsort((tracking.label, tracking.frame))
    cells = np.array([each for _, each in sorted(tracking.lineage.cells().items())]).reshape(-1, 2)
    columns = [tracking.frame, tracking.label, *cells[tracking.label - 1].T]
    columns += [tracking.original_label, *tracking.centre.T, tracking.confidence, tracking.repaired]
    row = "%d," * 5 + "%.2f," * len(axes) + "%.6f,%d\n"
    with (folder / DETECTIONS).open("w", encoding="utf-8", newline="") as file:
        file.write(
            f"frame,label,cell,generation,original_label,{','.join(axes)},confidence,repaired\n"
        )
        for rows in np.array_split(order, len(order) // 50_000 + 1):
            values = zip(*(column[rows].tolist() for column in columns), strict=True)
            file.write("".join(map(row.__mod__, values)).replace("nan", ""))
