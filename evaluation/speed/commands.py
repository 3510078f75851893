"""Times each command as a process, and as a call from a Python that has its libraries loaded.

python -m evaluation.speed.commands DATASET/02...

The first sequence is also cut to ten frames. Training is timed on that dataset's 01.
"""

import shutil
import sys
import tempfile
import timeit
from pathlib import Path

import ctc
from ctc.lineage import Lineage
from ctc.results.track_table import read_tracks
from ctc.results.writing import write_tracks
from ctc.table import Table
from evaluation.speed.clips import clip
from evaluation.speed.timing import CTC, timed

SHORT = 10


def short_clip(sequence: Path, parent: Path) -> Path:
    short, truth = clip(sequence, SHORT, parent), Path(f"{sequence}_GT", "TRA")
    (own := Path(f"{short}_GT", "TRA")).mkdir(parents=True)
    for t in range(SHORT):
        shutil.copy(truth / f"man_track{t:03}.tif", own)
    tracks = [t for t in read_tracks(truth / "man_track.txt")[0] if t.begin < SHORT]
    cut = Lineage(track._replace(end=min(track.end, SHORT - 1)) for track in tracks)
    write_tracks(own / "man_track.txt", cut)
    return short


def commands(sequence: Path, scratch: Path) -> list[str]:
    out, linked, truth = scratch / "result", scratch / "linked", f"{sequence}_GT"
    pairs = [
        (
            ["run", sequence, "-o", out, "--overwrite"],
            lambda: ctc.run(sequence, out, overwrite=True),
        ),
        (["link", out, "-o", linked, "--overwrite"], lambda: ctc.link(out, linked, overwrite=True)),
        (["evaluate", out, "--gt", truth], lambda: ctc.score(out, truth)),
        (["validate", out], lambda: ctc.validate(out)),
        (["report", out], lambda: ctc.write_report(out)),
        (
            ["export", out, "-o", scratch / "a.csv", "--overwrite"],
            lambda: ctc.write_export(out, scratch / "a.csv", overwrite=True),
        ),
    ]
    return [
        f"{timed(*CTC, *words).seconds:.2f} / {timeit.timeit(call, number=1):.2f}"
        for words, call in pairs
    ]


def training_step(dataset: Path, scratch: Path) -> str:
    import torch

    options = ["--sequences", "01", "--only", "network", "--minutes", "0.03"]
    timed(*CTC, "train", dataset, "-o", scratch / "cli", *options)
    ctc.train_model(dataset, scratch / "api", sequences=["01"], only="network", minutes=0.03)
    states = [torch.load(scratch / way / "checkpoint.pt") for way in ("cli", "api")]
    return " / ".join(f"{state['seconds'] / len(state['losses']):.2f}" for state in states)


def main(sequences: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        short = short_clip(sequences[0], Path(scratch))
        commands(short, Path(scratch))  # loads the libraries
        rows = [[f"{SHORT} frames", *commands(short, Path(scratch)), None]]
    for sequence in sequences:
        with tempfile.TemporaryDirectory() as scratch:
            step = training_step(sequence.parent, Path(scratch))
            rows.append([sequence.parent.name, *commands(sequence, Path(scratch)), step])
    header = ["s, CLI / API", "run", "link", "evaluate", "validate", "report", "export"]
    print(Table([*header, "a training step"], rows).markdown())
    print(f"`ctc --help`: {timed(*CTC, '--help', repeats=5).seconds:.2f} s")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
