"""The one exception that users are meant to read."""


class InputError(ValueError):
    """Something is wrong with a file, folder or option. The message names it."""
