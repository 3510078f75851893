"""Progress bars and notices, on standard error."""

import logging
import threading
from collections.abc import Iterable, Iterator

from tqdm import tqdm

log = logging.getLogger("ctc")


class _Bar(tqdm):
    """With a lock of its own: tqdm's is for processes, and starts one to look after it."""


_Bar.set_lock(threading.RLock())


def bar(task: str, total: int, unit: str = "frame") -> tqdm:
    """A bar that appears once the work has taken a second."""
    return _Bar(desc=task, total=total, unit=unit, delay=1, mininterval=0.5, leave=False)


def progress[T](items: Iterable[T], task: str, total: int, unit: str = "frame") -> Iterator[T]:
    with bar(task, total, unit) as shown:
        for item in items:
            yield item
            shown.update()
