"""Puts a new result in the place of an old one, in a folder that may hold other files too.

A result is many files, and the program can be killed between any two of their moves. So the new
ones first wait in a hidden folder whose name says how far the swap has come, and whoever next
opens the result completes it. On most disks, nobody sees a half-way state at all: while the files
move, a copy of the old folder stands in for it.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path

from ctc.atomic import claim_output, errors_name, exchange, scratch_for
from ctc.results.names import TRACK_TABLE, result_files

WAITING = ".ctc-waiting"  # holds the whole new result; the old files are being deleted
ARRIVING = ".ctc-arriving"  # the old files are gone; the new ones are being moved out of here
MAX_OTHER_FILES = 1000  # a folder with more is someone's workplace, and is never moved


@contextmanager
def new_result(output: Path) -> Iterator[Path]:
    """A hidden folder to write into, whose files then replace the claimed `output`'s result."""
    folder = output.resolve()
    with scratch_for(output, folder if folder.is_dir() else folder.parent) as scratch:
        (new := scratch / "new").mkdir()
        yield new
        if not folder.is_dir():
            new.rename(folder)
            return
        new.rename(folder / WAITING)
    with errors_name(output, folder.parent), _behind_a_stand_in(folder) as hidden:
        _move_files(hidden)


def complete_swap(folder: Path) -> None:
    """Completes a swap that was cut short, if there is one."""
    if (folder / WAITING).is_dir() or (folder / ARRIVING).is_dir():
        with claim_output(folder):
            _move_files(folder)


def _move_files(folder: Path) -> None:
    """Can start again from any point. The track table is the first to go and the last to come."""
    waiting, arriving = folder / WAITING, folder / ARRIVING
    if waiting.is_dir():
        for path in result_files(folder):
            path.unlink()
        waiting.rename(arriving)
    if arriving.is_dir():
        for path in sorted(arriving.iterdir(), key=lambda path: path.name == TRACK_TABLE):
            path.replace(folder / path.name)
        arriving.rmdir()


@contextmanager
def _behind_a_stand_in(folder: Path) -> Iterator[Path]:
    """Gives where `folder` now is: hidden, with a copy in its place, or else where it was."""
    with ExitStack() as cleanup:
        hidden = folder
        # This takes hard links, an exchange and a writable parent.
        with suppress(OSError):
            if _has_few_other_files(folder):
                copy = cleanup.enter_context(scratch_for(folder, folder.parent)) / folder.name
                shutil.copytree(folder, copy, symlinks=True, copy_function=os.link)
                linked = {path.lstat().st_ino for path in copy.rglob("*")}
                if exchange(folder, copy):
                    cleanup.callback(_put_back, folder, copy, linked)
                    hidden = copy
        try:
            yield hidden
        except KeyboardInterrupt:
            _move_files(hidden)
            raise


def _put_back(folder: Path, copy: Path, linked: set[int]) -> None:
    """Ends the stand-in's turn, and keeps any file that someone saved in it meanwhile."""
    if not exchange(folder, copy):
        return  # the stand-in holds the new result too, still waiting
    for path in sorted(copy.rglob("*")):
        if path.is_file() and path.lstat().st_ino not in linked:
            os.renames(path, folder / path.relative_to(copy))


def _has_few_other_files(folder: Path) -> bool:
    limit = len(result_files(folder)) + len(result_files(folder / WAITING)) + MAX_OTHER_FILES
    return next(islice(folder.rglob("*"), limit, None), None) is None
