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
    # A process's peak starts from its parent's, so a small one is put in between.
    words = [sys.executable, __file__, *map(str, command)]
    printed = (subprocess.check_output(words).split() for _ in range(repeats))
    return min(Cost(float(seconds), int(megabytes)) for seconds, megabytes in printed)


def main(command: list[str]) -> None:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    print(time.perf_counter() - start, usage.ru_maxrss // 1024)


if __name__ == "__main__":
    main(sys.argv[1:])
