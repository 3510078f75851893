"""Times each command as a process, and as a call from a Python that has its libraries loaded.

python -m evaluation.speed.commands

The movies are simulated. Training is given three seconds, so the rest of its time is overhead.
"""

import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import ctc
from ctc.results.truth import write_sequence
from ctc.table import Table
from evaluation.speed.timing import CTC, timed

MOVIES = {"tiny": (3, 96, 4), "usual": (30, 512, 100), "ten times": (300, 512, 100)}
DATASET = "Fluo-N2DH-SIM+"  # it has the general model, and `package` takes it


def write_movie(sequence: Path, frames: int, side: int, cells: int) -> Path:
    """Gives a table with one edit."""
    movie = ctc.simulate(frames, (side, side), cells, cycle=max(3 * frames, 50))
    write_sequence(movie, sequence)
    y, x = ctc.link(movie.masks[:1]).tracking.centre[0].round().astype(int)
    (edits := sequence.with_name("edits.csv")).write_text(f"action,frame,y,x\ndelete,0,{y},{x}\n")
    return edits


def commands(sequence: Path, edits: Path) -> dict[str, tuple[list, Callable[[], object]]]:
    """Each writes to `new`, which is cleared before each is timed."""
    result, new = Path(f"{sequence}_RES"), sequence.parents[1] / "new"
    training = ["--only", "network", "--minutes", "0.05"]
    return {
        "run": ([sequence, "--overwrite"], lambda: ctc.run(sequence, overwrite=True)),
        "link": ([result, "-o", new], lambda: ctc.link(result, new)),
        "evaluate": ([result], lambda: ctc.score(result)),
        "validate": ([result], lambda: ctc.validate(result)),
        "report": ([result], lambda: ctc.write_report(result)),
        "export": ([result, "-o", new / "a.csv"], lambda: ctc.write_export(result, new / "a.csv")),
        "package": (
            [result, "-o", new / "a.zip"],
            lambda: ctc.package(result, output=new / "a.zip"),
        ),
        "correct": ([new, edits], lambda: ctc.correct(new, edits)),
        "train": (
            [sequence.parent, "-o", new, *training],
            lambda: ctc.train_model(sequence.parent, new, only="network", minutes=0.05),
        ),
    }


def until_review_is_served(result: Path) -> float:
    start = time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*CTC, "review", result, "--no-browser"], **pipes) as server:
        server.stdout.readline()
        server.terminate()
        return time.perf_counter() - start


def times(size: tuple[int, int, int]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        sequence, new = Path(scratch, DATASET, "01"), Path(scratch, "new")
        result, found = Path(f"{sequence}_RES"), {}

        def prepare(name: str) -> None:
            shutil.rmtree(new, ignore_errors=True)
            if name == "correct":
                shutil.copytree(result, new)

        for name, (words, call) in commands(sequence, write_movie(sequence, *size)).items():
            prepare(name)
            as_process = timed(*CTC, name, *words).seconds
            prepare(name)
            found[name] = f"{as_process:.1f} / {timeit.timeit(call, number=1):.2f}"
        return found | {"review": f"{until_review_is_served(result):.1f}"}


def start_up() -> str:
    with tempfile.TemporaryDirectory() as scratch:
        write_movie(sequence := Path(scratch, "01"), *MOVIES["tiny"])
        link = "link", f"{sequence}_GT/SEG", "-o", Path(scratch, "linked"), "--overwrite"
        ours = timed(*CTC, *link, repeats=7).seconds
    imports = timed(sys.executable, "-c", "import numpy, tifffile, scipy.spatial", repeats=7)
    return f"`ctc link` on the tiny movie: {ours / imports.seconds:.2f} times the imports"


def main() -> None:
    times(MOVIES["tiny"])  # loads the libraries
    columns = [times(size) for size in MOVIES.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print(Table(["s, command / Python", *MOVIES], rows).markdown())
    print(start_up())
    for name in "--help", "leaderboard", "demo":
        print(f"`ctc {name}`: {timed(*CTC, name).seconds:.1f} s")


if __name__ == "__main__":
    main()
