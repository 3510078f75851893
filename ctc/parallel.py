"""Spreads a stream of frames over the cores without holding the movie."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
WORKERS = min(CORES, 16)  # more only queue for the interpreter
PIXELS_AT_ONCE = 100_000_000


def threads_for_each(frames: int, pixels: int) -> int:
    """The cores for one frame's work. A core to a frame is fastest, if there are enough frames."""
    workers = max(_workers(pixels), 1)
    return CORES // workers if frames >= 4 * workers else CORES


def _workers(pixels: int) -> int:
    return min(WORKERS, PIXELS_AT_ONCE // pixels)


def stream_map(work: Callable[[T], R], items: Iterable[T], pixels: int = 1) -> Iterator[R]:
    """`map` on threads, in order, and only a few items ahead of the consumer.

    Items of many `pixels` get fewer threads, so that memory does not grow with the cores.
    """
    workers = _workers(pixels)
    if workers < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
