"""Spreads a stream of frames over the cores without holding the movie."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from ctc.cores import cores

T = TypeVar("T")
R = TypeVar("R")

MOST_WORKERS = 16  # more only queue for the interpreter
PIXELS_AT_ONCE = 100_000_000


def workers_for(pixels: int) -> int:
    return max(min(cores(), MOST_WORKERS, PIXELS_AT_ONCE // pixels), 1)


def stream_map(
    work: Callable[[T], R], items: Iterable[T], pixels: int = 1, most: int = MOST_WORKERS
) -> Iterator[R]:
    """`map` on at `most` so many threads, in order, and only a few items ahead of the consumer.

    Items of many `pixels` get fewer threads, so that memory does not grow with the cores.
    """
    workers = min(workers_for(pixels), most)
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
