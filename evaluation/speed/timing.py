"""Times a command as a whole process."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

CTC = [sys.executable, "-m", "ctc"]


class Cost(NamedTuple):
    seconds: float
    megabytes: int


def timed(*command: object, repeats: int = 1) -> Cost:
    """The fastest of the repeats, with its peak memory as Linux reports it."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([str(part) for part in command], **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"failed: {' '.join(map(str, command))}")
        costs.append(Cost(time.perf_counter() - start, usage.ru_maxrss // 1024))
    return min(costs)
