"""Reports an exception in a task's own code at the line where the user made it."""

import re
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from animat.errors import InputError, TaskError

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = _PACKAGE, *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib"))

# Other libraries' messages, in the user's terms.
_ADVICE = {
    "ufunc.*Lane|Lane.*ufunc": "NumPy cannot compute on an agent's values: use animat.lanes",
    "ufunc '(bitwise_|invert)": "&, | and ~ are for conditions: annotate the field as bool",
    "truth value of an array": "if, and, or and not cannot decide on an array: use &, | and ~",
    "PydanticUserError.*annotat": "a setting in this class needs a type, as in `size: float = 1`",
    "Instance is frozen": "a task cannot change itself: keep what changes in its World",
    "Lane doesn't define __round__": "for round(x), write animat.lanes.floor(x + 0.5)",
}


class Breach(TypeError):
    """A task's method has returned the wrong thing, so the traceback no longer holds it."""

    def __init__(self, method: Any, message: str) -> None:
        super().__init__(message)
        filename, line = method.__code__.co_filename, method.__code__.co_firstlineno
        self.frame = traceback.FrameSummary(filename, line, method.__name__)


def _is_users(filename: str) -> bool:
    if filename.startswith(("<frozen", "<string", "numpy/")):
        return False
    return not any(map(Path(filename).is_relative_to, _LIBRARIES))


@contextmanager
def explained(what: str) -> Iterator[None]:
    """Turns any error inside into a `TaskError`. `what` names the task or its file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        message = f"{type(error).__name__}: {error}"
        message = next(
            (advice for sign, advice in _ADVICE.items() if re.search(sign, message, re.S)), message
        )
        frames = list(traceback.extract_tb(error.__traceback__))
        if isinstance(error, Breach):
            frames, message = [error.frame], str(error)
        elif isinstance(error, SyntaxError):
            frames = [traceback.FrameSummary(error.filename or what, error.lineno, "")]
        frames = [frame for frame in frames if _is_users(frame.filename)]
        if not frames:
            raise TaskError(f"In {what}: {message}") from error
        filename, line, _, source = frames[-1]
        raise TaskError(f"{filename}, line {line}:\n    {source}\n{message}") from error
