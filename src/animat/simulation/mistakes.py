"""Reports an exception in a task's own code at the line where the user made it."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from animat.errors import InputError, TaskError

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = _PACKAGE, *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib"))


def _is_users(filename: str) -> bool:
    if filename.startswith(("<frozen", "<string")):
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
        if "ufunc" in message and "Lane" in message:
            message = "NumPy cannot compute on an agent's values: use animat.lanes instead"
        frames = [f for f in traceback.extract_tb(error.__traceback__) if _is_users(f.filename)]
        if not frames:
            raise TaskError(f"In {what}: {message}") from error
        filename, line, _, source = frames[-1]
        raise TaskError(f"{filename}, line {line}:\n    {source}\n{message}") from error
