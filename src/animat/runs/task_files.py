"""Finding a task by its name or its file, and naming it in files of our own.

A user's task is code, so nothing here runs one unless the caller gives its path.
"""

import hashlib
import inspect
import linecache
import sys
import types
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from animat.errors import InputError, TaskError, unknown
from animat.runs import files
from animat.runs.files import PathLike, read_text
from animat.simulation import BaseTask, Task
from animat.simulation.mistakes import explained
from animat.tasks import BUILT_IN

TaskLike = BaseTask | type[BaseTask] | PathLike
TASK_COPY = "task.py"  # in a run folder


def module_from(source: str, path: Path) -> types.ModuleType:
    """Runs the text of a user's file, as a module that is named after that text."""
    module = types.ModuleType(f"animat_task_{hashlib.sha256(source.encode()).hexdigest()[:12]}")
    module.__file__ = str(path)
    vars(module)["__animat_source__"] = source
    # pydantic looks up annotations here, and docstrings of settings in the line cache.
    sys.modules[module.__name__] = module
    linecache.checkcache(str(path))
    with explained(str(path)):
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def load_task_file(path: Path) -> type[Task]:
    """Runs a user's file, and returns the task that it defines."""
    module = module_from(read_text(path), path)
    own = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Task)
        if value.__module__ == module.__name__
    ]
    leaves = [task for task in own if not any(task in other.__mro__[1:] for other in own)]
    if len(set(leaves)) != 1:
        found = ", ".join(task.__name__ for task in leaves) or "none"
        raise TaskError(f"{path} should define one subclass of animat.Task, but has {found}.")
    return leaves[0]


def task_class(task: TaskLike) -> type[BaseTask]:
    """The class behind a task, a built-in name or the path of a `.py` file."""
    if isinstance(task, BaseTask):
        return type(task)
    if isinstance(task, type) and issubclass(task, BaseTask):
        return task
    if str(task).lower().endswith(".py"):
        return load_task_file(Path(str(task)).expanduser())
    if (name := str(task).strip().lower()) not in BUILT_IN:
        if not name.isidentifier():
            raise InputError(f"{task} is not a run folder, a FILE.py or a TOML file of settings.")
        raise unknown("built-in task", str(task), BUILT_IN)
    return BUILT_IN[name]


def is_built_in(task: BaseTask) -> bool:
    return type(task) is BUILT_IN.get(task.name)


def source_of(task: BaseTask) -> str | None:
    """The text of the file that defines a user's task.

    A script or notebook has none to keep: to run it again would do more than define the task.
    """
    module = inspect.getmodule(type(task))
    if is_built_in(task) or module is None or module.__name__ == "__main__":
        return None
    return vars(module).get("__animat_source__") or inspect.getsource(module)


def as_section(task: BaseTask) -> dict[str, Any]:
    custom = {} if is_built_in(task) else {"custom": True}
    return {"name": task.name, **custom, **task.model_dump(mode="json")}


def from_section(section: Any, task: TaskLike | None) -> tuple[type[BaseTask], dict[str, Any]]:
    """A file's task and its settings. `task` is the one that the user named, if any."""
    if not isinstance(section, Mapping) or not isinstance(section.get("name"), str):
        raise InputError("Its task should be a table with a name and the task's settings.")
    settings = dict(section)
    name, custom = settings.pop("name"), settings.pop("custom", False)
    if not isinstance(unset := settings.pop("unset", []), list):
        raise InputError("unset should list the task's settings that are None.")
    settings |= dict.fromkeys(map(str, unset))
    if task is not None:
        kind = task_class(task)
        if isinstance(task, BaseTask):
            return kind, task.model_dump()
        shared = {key: value for key, value in settings.items() if key in kind.model_fields}
        return kind, settings if kind.name == name else shared
    if custom:
        raise InputError(
            f"Its task, {name!r}, is a user's own, and opening a file never runs code. "
            "Name a run folder that has its task.py, or give the file with --task FILE.py. For a "
            "class from a script or notebook, use animat.Agent.load(path, task=MyTask)."
        )
    if name.strip().lower() not in BUILT_IN:  # and so never a path
        raise unknown("built-in task", name, BUILT_IN)
    return task_class(name), settings


def kept_in(folder: Path, section: Any) -> Path | None:
    """A run folder's copy of its task, if its file's `section` says that it is a user's."""
    custom = isinstance(section, Mapping) and section.get("custom")
    return folder / TASK_COPY if custom and (folder / TASK_COPY).is_file() else None


def write_template(path: Path) -> None:
    if path.suffix != ".py":
        raise InputError(f"A task's file must end in .py, as in {path}.py.")
    files.require_new(path)
    files.write(path, resources.files("animat.tasks").joinpath("template.py").read_bytes())
