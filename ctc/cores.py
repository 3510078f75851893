"""How many cores the work may use."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from ctc.errors import InputError

MAX_THREADS = 1024
CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
GRANTS = "SLURM_CPUS_PER_TASK", "NSLOTS", "NCPUS", "LSB_DJOB_NUMPROC"  # Slurm, SGE, PBS and LSF

_chosen: ContextVar[int | None] = ContextVar("threads", default=None)


def cores() -> int:
    return _chosen.get() or granted_cores()


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Holds our own threads, and the numerical libraries', to `threads` or else to the quota."""
    if threads is not None and not (isinstance(threads, int) and 1 <= threads <= MAX_THREADS):
        raise InputError(f"threads must be a whole number from 1 to {MAX_THREADS}")
    token = _chosen.set(threads or _chosen.get())
    try:
        if cores() < _visible_cores():
            from threadpoolctl import threadpool_limits

            with threadpool_limits(cores()):
                yield
        else:
            yield
    finally:
        _chosen.reset(token)


@cache
def granted_cores() -> int:
    """A container or a job sees all of the machine's cores, but is given only some."""
    grants = [int(value) for name in GRANTS if (value := os.environ.get(name, "")).isdecimal()]
    return min(count for count in [_visible_cores(), *grants, *_quotas()] if count > 0)


def _visible_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _quotas() -> Iterator[int]:
    """Those of the process's control groups and their parents, in either of Linux's versions."""
    for line in OWN_CGROUPS.read_text("utf-8").splitlines() if OWN_CGROUPS.exists() else []:
        _, controllers, name = line.split(":", 2)
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        group = Path(name.lstrip("/"))
        for folder in (CGROUPS / controllers / each for each in (group, *group.parents)):
            with suppress(OSError, ValueError):  # there is no such file, or it says "max"
                quota, period = " ".join((folder / f).read_text("utf-8") for f in files).split()
                yield math.ceil(int(quota) / int(period))
