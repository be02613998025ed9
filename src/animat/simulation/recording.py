"""Lives as data frames."""

from collections.abc import Container
from typing import Any

import numpy as np
import pandas as pd

from animat.circuit import Circuit, Parameters
from animat.errors import InputError
from animat.lanes.noise import Draws, drawing
from animat.simulation import uncompiled
from animat.simulation.kernel import places
from animat.simulation.lifetimes import Lifetimes
from animat.simulation.model import Model, require_fit
from animat.simulation.rollout import Rollout
from animat.simulation.task import Task

_MOST_VALUES = 2 * 10**8


def world_column(task: Task, field: str) -> str:
    """The column of a field of the world: its own name, unless something else has that."""
    taken = field in (*task.sensors, "lifetime", "trial", "time", "t")
    return f"world_{field}" if taken or field.startswith(("trial_", "state_", "output_")) else field


def record_lives(
    task: Task,
    circuit: Circuit,
    lifetimes: Lifetimes,
    every: int = 1,
    compiled: bool = True,
    threads: int | None = None,
) -> pd.DataFrame:
    """A row for every `every` steps, holding what the agent senses and is as the step starts."""
    model = Model(task, circuit.neurons, lifetimes.channels)
    columns = {name: name for name in (*task.sensors, *model.states, *model.outputs)}
    columns |= {world_column(task, field): f"world.{field}" for field in task.World._fields}
    channels, starts = list(columns.values()), places(lifetimes, every)
    if starts[-1] * (len(columns) + len(task.Trial._fields)) > _MOST_VALUES:
        raise InputError(
            f"A recording of {starts[-1]:,} rows would hold over {_MOST_VALUES:,} values: "
            "thin it with a larger `every`."
        )
    circuits = Parameters.stack([circuit], task.sensors)
    if compiled:
        tape = Rollout(task, threads).read(channels, circuits, lifetimes, every)[:, 0].astype(float)
    else:
        require_fit(task, circuit.neurons, circuit.time_constants.min())
        tape = uncompiled.run(model, channels, circuits, lifetimes, every)[:, 0]
    tape = np.delete(tape, starts[1:] - 1, axis=1)  # the readings at trials' ends start no step

    rows = np.diff(starts) - 1
    trial = np.repeat(np.arange(len(rows)), rows)
    step = (np.arange(len(trial)) - (np.cumsum(rows) - rows)[trial]) * every
    lifetime = lifetimes.positions()[0][trial]
    first, elapsed = lifetimes.first[lifetime], np.cumsum(lifetimes.steps) - lifetimes.steps
    fields = (f"trial_{field}" for field in task.Trial._fields)
    return pd.DataFrame(
        {
            "lifetime": lifetime,
            "trial": trial - first,
            "time": np.round((elapsed[trial] - elapsed[first] + step) * task.dt, 9),
            "t": np.round(step * task.dt, 9),
            **dict(zip(columns, tape, strict=True)),
            **dict(zip(fields, lifetimes.trials[trial].T, strict=True)),
        }
    )


class _Calm(Draws):
    """Every draw is its mean."""

    used = False

    def uniform(self) -> float:
        self.used = True
        return 0.5

    def gaussian(self) -> float:
        self.used = True
        return 0.0


def noiseless_senses(task: Task, life: pd.DataFrame, held: Container[str]) -> dict[str, Any]:
    """What the sensors would have read without noise, in which a threshold does not flicker."""
    world = (life[world_column(task, field)].to_numpy() for field in task.World._fields)
    trial = (life[f"trial_{field}"].to_numpy() for field in task.Trial._fields)
    with drawing(calm := _Calm((0, 0), 0, 0)):
        true = task.sense(*task.situation(world, trial), life.t.to_numpy())
    noisy = task.noise or calm.used
    return {
        name: np.broadcast_to(value if noisy and name not in held else life[name], len(life))
        for name, value in zip(task.sensors, true, strict=True)
    }


def situation(task: Task, rows: pd.DataFrame) -> tuple[Any, Any]:
    """The task's World, holding arrays, and its Trial, from the rows of one trial."""
    world = (rows[world_column(task, field)].to_numpy() for field in task.World._fields)
    trial = (rows[f"trial_{field}"].iloc[0] for field in task.Trial._fields)
    return task.situation(world, trial)
