"""The error for bad usage or input."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something the user can put right. The message names the file, the place and the cause."""


@contextmanager
def reading(place: object) -> Iterator[None]:
    """Turns whatever goes wrong while reading `place` into an `InputError` that names it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{place}: not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: {error}") from error


class RunStopped(RuntimeError):
    """Training ended early, for a reason that the message gives in full."""
