"""What the terminal shows of a failure: a short message, and for a bug a file to send in."""

import platform
import sys
import tempfile

import ctc


def report_failure(message: str, traceback: str | None = None) -> None:
    print(f"error: {message}", file=sys.stderr)
    if traceback is None:
        return
    system = f"Python {platform.python_version()}, {platform.platform()}"
    details = f"dmnet-ctc {ctc.__version__}, {system}\n{traceback}"
    try:
        with tempfile.NamedTemporaryFile(prefix="ctc-bug-", suffix=".txt", delete=False) as file:
            file.write(details.encode(errors="backslashreplace"))
    except OSError:
        print(details, file=sys.stderr)
    else:
        print(f"This may be a bug. For a report, the traceback is in {file.name}", file=sys.stderr)
