"""The one exception that users are meant to read, and how any other is put to them."""

import traceback


class InputError(ValueError):
    """Something is wrong with a file, folder or option. The message names it."""


def explain(error: BaseException) -> tuple[str, str | None]:
    """A short message and, unless the input or the system is at fault, the traceback."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}", None
    if isinstance(error, InputError | OSError):
        return str(error), None
    return f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error))
