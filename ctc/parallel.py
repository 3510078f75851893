"""Spreads a stream of frames over the cores without holding the movie."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from ctc.cores import cores

MOST_WORKERS = 16  # more only queue for the interpreter
PIXELS_AT_ONCE = 100_000_000


def workers_for(pixels: int) -> int:
    return max(min(cores(), MOST_WORKERS, PIXELS_AT_ONCE // pixels), 1)


Start = Callable[..., Callable[[], Any]]


@contextmanager
def helper_thread() -> Iterator[Start]:
    """Gives `start(work, *arguments)`, which returns a function that waits for the result.

    It pays only for work that frees the interpreter, as a search in a tree does.
    """
    if cores() < 2:
        yield partial
        return
    with ThreadPoolExecutor(1) as pool:
        yield lambda work, *arguments: pool.submit(work, *arguments).result


def stream_map[T, R](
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
