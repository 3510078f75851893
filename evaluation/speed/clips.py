"""Shorter and longer movies, made of links to a sequence's frames."""

from pathlib import Path

from ctc.frames.opening import open_movie


def clip(sequence: Path, frames: int, parent: Path) -> Path:
    """A longer one plays back and forth. It keeps the dataset's name, and so its recipe."""
    files = open_movie(sequence).files
    loop = [*files, *reversed(files)]
    folder = parent / str(frames) / sequence.parent.name / sequence.name
    folder.mkdir(parents=True)
    for t in range(frames):
        (folder / f"t{t:03}.tif").symlink_to(loop[t % len(loop)].absolute())
    return folder
