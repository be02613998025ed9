"""The errors that a user can put right."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A setting, file or argument is wrong. The message names the cause and the remedy."""


class TaskError(InputError):
    """A task's own code breaks the task contract."""


class DeviceError(InputError):
    """The GPU that was asked for cannot be used."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = sorted(known)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    remedy = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names)}."
    return InputError(f"There is no {kind} {name!r}. {remedy if names else 'There are none.'}")
