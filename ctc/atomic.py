"""Outputs that have one writer at a time, and appear whole or not at all."""

import ctypes
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ctc.errors import InputError

SCRATCH_PREFIX = ".ctc-partial-"


@contextmanager
def claim_output(output: Path) -> Iterator[None]:
    """Refuses a second writer of the folder or file `output`, which need not exist yet.

    The system drops the lock when its process dies, so a killed run blocks nothing.
    """
    from filelock import FileLock, Timeout  # slow to import, and only writers need it

    real = output.resolve()
    # Beside the output, so that the claim does not create it.
    inside = real.is_dir() and not os.access(real.parent, os.W_OK)
    lock_file = (real if inside else real.parent) / f".{real.name}.ctc-lock"
    lock = FileLock(lock_file, timeout=0)
    with errors_name(output, lock_file.parent):
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"{output}: another run is writing there; wait for it, or choose another output"
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows deletes no open file; there, releasing does it
            lock_file.unlink()
        lock.release()


@contextmanager
def errors_name(output: Path, hidden: Path | None = None) -> Iterator[None]:
    """Makes the system's errors name `output`, if they name no file or one within `hidden`."""
    try:
        yield
    except OSError as error:
        named = error.filename
        if isinstance(named, str | Path) and not (hidden and Path(named).is_relative_to(hidden)):
            raise
        # numpy reports a full disk only as fewer bytes written.
        cause = error.strerror or f"could not be written; is the disk full? ({error})"
        raise OSError(error.errno, cause, str(output)) from error


@contextmanager
def scratch_for(output: Path, folder: Path) -> Iterator[Path]:
    """A hidden folder in `folder`, from which a rename to `output` is all or nothing."""
    # Not `mkdtemp`: on Windows, what is made in its folders stays private to its owner.
    scratch = folder.resolve() / f"{SCRATCH_PREFIX}{secrets.token_hex(4)}"
    with errors_name(output, scratch):
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def write_file(path: Path, content: bytes) -> None:
    with scratch_for(path, path.parent) as scratch:
        (scratch / path.name).write_bytes(content)
        (scratch / path.name).replace(path)


@contextmanager
def new_file(output: Path, overwrite: bool, folder: bool = False) -> Iterator[Path]:
    """A hidden path to write, which then becomes `output`. That may be a `folder` only if said."""
    with claim_output(output):
        if output.is_dir() and not folder:
            raise InputError(f"{output}: is a folder; name a file")
        if output.exists() and not overwrite:
            raise InputError(f"{output}: already exists; replace it with --overwrite")
        with scratch_for(output, output.parent) as scratch:
            yield (new := scratch / output.name)
            if output.is_dir():
                _replace_folder(output, new)
            else:
                new.replace(output)


def _replace_folder(old: Path, new: Path) -> None:
    """Leaves the old one beside where the new one was."""
    if exchange(old, new):
        return
    aside = old.rename(new.with_name(f"{new.name}.old"))
    try:
        new.rename(old)
    except BaseException:
        aside.rename(old)
        raise


def exchange(first: Path, second: Path) -> bool:
    """Swaps two paths in one step. False where the system or the disk cannot, as on Windows."""
    if sys.platform == "win32":
        return False
    system, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    swap, current_folder = 2, -100  # RENAME_EXCHANGE or RENAME_SWAP, and AT_FDCWD
    if hasattr(system, "renameat2"):  # Linux
        return system.renameat2(current_folder, one, current_folder, other, swap) == 0
    return hasattr(system, "renamex_np") and system.renamex_np(one, other, swap) == 0  # macOS
