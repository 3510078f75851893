"""Files and folders that appear whole or not at all."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ctc.errors import InputError


def write_file(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def scratch_in(folder: Path) -> tempfile.TemporaryDirectory[str]:
    """A hidden folder on the same disk, from which a rename is all or nothing."""
    return tempfile.TemporaryDirectory(prefix=".ctc-partial-", dir=folder)


@contextmanager
def new_file(output: Path, overwrite: bool, folder: bool = False) -> Iterator[Path]:
    """A hidden path to write, which then becomes `output`. That may be a `folder` only if said."""
    if output.is_dir() and not folder:
        raise InputError(f"{output}: is a folder; name a file")
    if output.exists() and not overwrite:
        raise InputError(f"{output}: already exists; replace it with --overwrite")
    output.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(output.parent) as scratch:
        yield (new := Path(scratch, output.name))
        _move_all([(output, Path(scratch, ".old"))] * output.exists() + [(new, output)])


@contextmanager
def staged(output: Path, earlier: Callable[[Path], list[Path]]) -> Iterator[Path]:
    """A hidden folder to write into. If all goes well, its files take the place of the `earlier`.

    Other files in `output` are left alone. `earlier` lists the file that marks a whole result
    first: it is the first to go and the last to arrive.
    """
    beside = output if output.is_dir() else output.parent
    beside.mkdir(parents=True, exist_ok=True)
    with scratch_in(beside) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        yield new
        if not output.exists():
            new.rename(output)
            return
        old.mkdir()
        moves = [(path, old / path.name) for path in earlier(output)]
        moves += [(path, output / path.name) for path in reversed(earlier(new))]
        _move_all(moves)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    try:
        for source, target in moves:
            source.rename(target)
    except BaseException:
        for source, target in reversed(moves):
            if target.exists() and not source.exists():
                target.rename(source)
        raise
