"""Many sequences, one after the other or on a dask cluster."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ctc.errors import InputError, explain
from ctc.frames.files import are_frames_of_one_movie
from ctc.paths import absolute
from ctc.pipeline.one import run
from ctc.progress import log
from ctc.results.names import default_output
from ctc.verdict import Verdict

CONNECT_SECONDS = 30


class Outcome(NamedTuple):
    input: Path
    folder: Path
    tracks: int = 0
    divisions: int = 0
    reused: bool = False
    error: str | None = None
    traceback: str | None = None  # of an error that may be a bug
    verdict: Verdict | None = None
    summary: str = ""  # the counts, in words


def run_many(
    inputs: Sequence[Path | str],
    output: Path | str | None = None,
    *,
    scheduler: str | None = None,
    **options: Any,
) -> Iterator[Outcome]:
    """Gives each input's outcome once it is known. One that fails does not stop the others.

    With several inputs, `output` is the results' parent. `options` are those of `run`.
    """
    sources = [absolute(each) for each in inputs]
    _refuse_loose_frames(sources, options.get("axes"))
    jobs = output_folders(sources, absolute(output) if output else None)
    if (model := options.get("model")) and Path(model).exists():
        options["model"] = absolute(model)  # a worker has a current folder of its own
    if scheduler:
        return _on_cluster(scheduler, jobs, options)
    return (_outcome(source, folder, options) for source, folder in jobs.items())


def _refuse_loose_frames(sources: list[Path], axes: str | None) -> None:
    """`frames/*.tif` would be as many movies of one frame, and so would `plate/*/*.tif`."""
    named_alike = defaultdict(list)
    for path in filter(Path.is_file, sources):
        named_alike[path.parent, re.sub(r"[0-9]+", "0", path.name)].append(path)
    for (folder, _), files in named_alike.items():
        if are_frames_of_one_movie(files, axes):
            raise InputError(
                f"{files[0].name} to {files[-1].name} look like the frames of one movie; give "
                f"their folder, {folder}, as the input. Unrelated pictures take a run each"
            )


def output_folders(inputs: list[Path], output: Path | None) -> dict[Path, Path]:
    """Namesakes keep the folders they differ in."""
    defaults = {source: default_output(source) for source in inputs}
    # On a rerun, a pattern such as plate/* also names the results of the first run.
    results = {*defaults.values(), output} if len(inputs) > 1 else set()
    for result in defaults.keys() & results:
        log.info(f"{result}: left out, as it holds results")
        del defaults[result]
    if output and len(inputs) == 1:
        return {inputs[0]: output}
    for folder, count in Counter(defaults.values()).items():
        if count > 1:
            raise InputError(f"{folder}: would be the result of {count} inputs; rename one")
    if output is None:
        return defaults
    if len({folder.name for folder in defaults.values()}) == len(defaults):
        return {source: output / folder.name for source, folder in defaults.items()}
    shared = os.path.commonpath([folder.parent for folder in defaults.values()])
    return {source: output / folder.relative_to(shared) for source, folder in defaults.items()}


def _outcome(source: Path, folder: Path, options: dict[str, Any]) -> Outcome:
    try:
        result = run(source, folder, **options)
    except Exception as error:  # whatever it is, the other sequences still run
        return _failure(source, folder, error)
    counts = len(result.lineage), len(result.lineage.divisions)
    return Outcome(
        source,
        folder,
        *counts,
        result.reused,
        verdict=result.verdict,
        summary=result.lineage.summary,
    )


def _failure(source: Path, folder: Path, error: BaseException) -> Outcome:
    message, traceback = explain(error)
    if traceback:
        message = f"{source}: {message}"
    return Outcome(source, folder, error=message, traceback=traceback)


def _on_cluster(scheduler: str, jobs: dict[Path, Path], options: dict) -> Iterator[Outcome]:
    """dask gives a dead worker's sequence to another, and a result appears only once whole."""
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise InputError(
            '--scheduler needs dask; in the clone: pip install ".[cluster]"'
        ) from error
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{scheduler}: no dask scheduler answers there ({error})") from error
    with client:
        log.info(
            f"{len(jobs)} sequences sent to {scheduler}, with {len(client.nthreads())} workers"
        )
        futures = {client.submit(_outcome, *job, options, pure=False): job for job in jobs.items()}
        for future in as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:  # it has killed several workers, or the scheduler is gone
                yield _failure(*futures[future], error)
