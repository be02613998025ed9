"""Checks that a task declares its parts as the contract asks."""

import difflib
import re
import warnings
from collections.abc import Mapping

import numpy as np

from animat.errors import TaskError
from animat.simulation.lifetimes import Lifetimes
from animat.simulation.task import Task

_HOOKS = [name for name, value in vars(Task).items() if callable(value) and name[0].islower()]


def require_declarations(task: Task) -> None:
    if not isinstance(task, Task):
        raise TaskError(
            f"This needs a CTRNN task, such as Thermotaxis(), and not {type(task).__name__}."
        )
    title = type(task).__name__
    for name in "Trial", "World":
        if not hasattr(getattr(task, name, None), "_fields"):
            raise TaskError(f"{title} needs a nested `class {name}(NamedTuple)`.")
    for name in {"name", "custom", "unset", "seed"} & type(task).model_fields.keys():
        raise TaskError(f"{title} cannot have a setting called {name}: animat uses that name.")
    inherited = [name for name in _HOOKS if getattr(type(task), name) is getattr(Task, name)]
    for name, value in vars(type(task)).items():
        if callable(value) and name not in _HOOKS and name[0].islower():
            for meant in difflib.get_close_matches(name, inherited, 1, 0.8):
                warnings.warn(f"animat never calls {title}.{name}: is {meant} meant?", stacklevel=1)
    if "duration" not in task.Trial._fields:
        raise TaskError(f"{title}.Trial needs a field called duration.")
    if isinstance(task.sensors, str):
        raise TaskError(f"{title}.sensors should be a tuple, such as ({task.sensors!r},).")
    if len(set(task.sensors)) < len(task.sensors):
        raise TaskError(f"{title}.sensors has a name twice.")
    for name in task.sensors:
        if re.fullmatch(r"lifetime|trial(_.*)?|time|t|(state|output|start)_\d+", name):
            raise TaskError(f"{title} cannot call a sensor {name!r}: recordings use that name.")
    if not isinstance(task.motors, Mapping):
        raise TaskError(f'{title}.motors should map names to neurons, as in {{"wheel": -1}}.')


def require_sound_analysis(task: Task, lifetimes: Lifetimes) -> None:
    count = len(lifetimes.steps)
    task.events({name: np.ones(count) for name in task.sensors})
    world = np.ones((len(task.World._fields), count))
    if options := list(task.choice(*task.situation(world, lifetimes.trials.T))):
        for trial in lifetimes.trials.tolist():
            if (name := task.environment(task.Trial(*trial))) not in options:
                raise TaskError(
                    f"{task.name}'s environment gives {name!r}, but its choice is among {options}: "
                    "they must use the same names."
                )
