"""Many sequences, one after the other or on a dask cluster."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ctc.errors import InputError, explain
from ctc.frames.files import are_frames_of_one_movie
from ctc.frames.opening import positions
from ctc.frames.positions import Position, position_index
from ctc.paths import absolute
from ctc.pipeline.one import link, run
from ctc.progress import log
from ctc.results.names import default_output
from ctc.results.result import Result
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
    position: Position = None

    @property
    def name(self) -> str:
        return f"{self.input}, {self.position}" if self.position else str(self.input)


class _Job(NamedTuple):
    source: Path
    folder: Path
    position: Position


def run_many(
    inputs: Sequence[Path | str],
    output: Path | str | None = None,
    *,
    scheduler: str | None = None,
    **options: Any,
) -> Iterator[Outcome]:
    """Gives each input's outcome once it is known. One that fails does not stop the others.

    With several inputs, `output` is the results' parent. An input with several positions
    gives a result for each, in `output/<position>`. `options` are those of `run`.
    """
    sources = [absolute(each) for each in inputs]
    _refuse_loose_frames(sources, options.get("axes"))
    folders = output_folders(sources, absolute(output) if output else None)
    chosen, names = options.pop("position", None), options.get("names")
    jobs = [job for each in folders.items() for job in _jobs(*each, chosen, names)]
    if (model := options.get("model")) and Path(model).exists():
        options["model"] = absolute(model)  # a worker has a current folder of its own
    if scheduler:
        return _on_cluster(scheduler, jobs, options)
    return (_outcome(job, options) for job in jobs)


def link_many(
    masks: Path | str, output: Path | str | None = None, **options: Any
) -> Iterator[Result]:
    """A result for each position of the masks, in `output/<position>`. `options` are `link`'s."""
    chosen, names = options.pop("position", None), options.get("names")
    found = _chosen_positions(masks, chosen, None if options.get("images") else names, labels=True)
    for name in found:
        yield link(masks, Path(output, name) if output else None, position=name, **options)
    if not found:
        yield link(masks, output, position=chosen, **options)


def _chosen_positions(
    source: Path | str, chosen: Position, names: str | None, labels: bool = False
) -> list[str]:
    """All of them, unless one is chosen."""
    found = positions(source, names, labels=labels)
    if not found or chosen is None:
        return found
    return [found[position_index(str(source), found, chosen)]]


def _jobs(source: Path, folder: Path, chosen: Position, names: str | None) -> list[_Job]:
    """One for each position, in a folder of its name."""
    try:
        found = _chosen_positions(source, chosen, names)
    except Exception:  # the run meets it again, and reports it as this input's outcome
        found = []
    if len(found) > 1:
        log.info(f"{source}: {len(found)} movies: {', '.join(found)}")
    return [_Job(source, folder / name, name) for name in found] or [_Job(source, folder, chosen)]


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


def _outcome(job: _Job, options: dict[str, Any]) -> Outcome:
    source, folder, position = job
    try:
        result = run(source, folder, position=position, **options)
    except Exception as error:  # whatever it is, the other sequences still run
        return _failure(job, error)
    counts = len(result.lineage), len(result.lineage.divisions)
    return Outcome(
        source,
        folder,
        *counts,
        result.reused,
        verdict=result.verdict,
        summary=result.lineage.summary,
        position=position,
    )


def _failure(job: _Job, error: BaseException) -> Outcome:
    source, folder, position = job
    message, traceback = explain(error)
    if traceback:
        message = f"{source}: {message}"
    return Outcome(source, folder, error=message, traceback=traceback, position=position)


def _on_cluster(scheduler: str, jobs: list[_Job], options: dict) -> Iterator[Outcome]:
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
        futures = {client.submit(_outcome, job, options, pure=False): job for job in jobs}
        for future in as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:  # it has killed several workers, or the scheduler is gone
                yield _failure(futures[future], error)
