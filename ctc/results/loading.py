"""Opens a result with every edit that a person has made to it, and adds more."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.frames.movie import Source
from ctc.frames.spool import Spool
from ctc.paths import absolute
from ctc.progress import log
from ctc.results.corrections.edit import Edit, edit_of, read_edits
from ctc.results.names import EDITS, ORIGINAL
from ctc.results.reading import read_result
from ctc.results.result import Result

if TYPE_CHECKING:
    from ctc.results.corrections.session import Session

Edits = Path | str | Iterable[Mapping[str, Any]]


def load(
    result: Path | str,
    images: Source | None = None,
    *,
    channel: Channel = None,
    axes: str | None = None,
    pixel_size: float | None = None,
    interval: float | None = None,
) -> Result:
    """Reads a result folder. What is not given comes from its record, where it has one."""
    folder = absolute(result)
    read = partial(read_result, folder, images, channel, axes, pixel_size, interval)
    return _corrected(folder, (), read) if _is_behind(folder) else read()


def correct(
    result: Path | str,
    edits: Edits = (),
    *,
    images: Source | None = None,
    channel: Channel = None,
    axes: str | None = None,
) -> Result:
    """Applies edits in place: a table's path, or its rows as mappings. It makes all or none."""
    folder = absolute(result)
    return _corrected(folder, edits, partial(read_result, folder, images, channel, axes))


def is_corrected(folder: Path) -> bool:
    return (folder / EDITS).exists() or (folder / ORIGINAL).exists()


def _is_behind(folder: Path) -> bool:
    if not is_corrected(folder):
        return False
    from ctc.results.corrections.session import is_behind  # slow to import

    return is_behind(folder)


def _corrected(folder: Path, edits: Edits, read: Callable[..., Result]) -> Result:
    from ctc.results.corrections.session import Refusal, Session

    with Spool() as spool:
        session = Session(folder, read(), spool)
        named = _new_edits(edits, session)
        try:
            session.do([edit] for edit in named)
        except Refusal as error:
            raise InputError(f"{named[error.edit]}: {error}. No edit was made") from error
        session.save()
    for edit, problem in session.problems.items():
        log.warning(f"{folder / EDITS}: no longer fits: {edit}: {problem}")
    log.info(f"{folder}: {len(session.edits) - len(session.problems)} edits hold")
    return read(announce=False)


def _new_edits(edits: Edits, session: Session) -> dict[Edit, str]:
    """With where each is from. Those that were made before are passed over."""
    if isinstance(edits, Path | str):
        rows = read_edits(Path(edits), session.ndim).items()
        named = {edit._replace(step=0): f"{edits}: line {line}" for line, edit in rows}
    else:
        given = (edit_of(row, session.ndim)._replace(step=0) for row in edits)
        named = {edit: f"edit {number}" for number, edit in enumerate(given, 1)}
    made = {edit._replace(step=0) for edit in session.edits}
    return {edit: name for edit, name in named.items() if edit not in made}
