"""Fitness and test scores of circuits."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from animat.circuit import Circuit, Parameters
from animat.errors import InputError
from animat.settings import checked_seed
from animat.simulation.device import on_device
from animat.simulation.lifetimes import Stream, batches
from animat.simulation.rollout import Rollout
from animat.simulation.task import Task
from animat.statistics import Estimate, estimate


class StepCheck(NamedTuple):
    """Evolution exploits the integrator's errors if it can, and then a smaller step shows it."""

    dt: float
    fitness: float
    smaller_dt: float
    smaller_fitness: float

    @property
    def survives(self) -> bool:
        return self.smaller_fitness >= self.fitness - 0.02 * abs(self.fitness)

    def __str__(self) -> str:
        outcome = "survives" if self.survives else "does NOT survive"
        return (
            f"Its fitness {outcome} a smaller step: {self.fitness:.4f} at dt = {self.dt:g}, "
            f"and {self.smaller_fitness:.4f} at {self.smaller_dt:g}."
        )


def evaluate(
    task: Task,
    circuits: Iterable[Circuit],
    lifetimes: int = 50,
    seed: int = 0,
    threads: int | None = None,
    stage: int | None = None,
    device: str | None = None,
) -> NDArray[np.float64]:
    """The fitness of each circuit, all on the same lifetimes, by default at the last stage."""
    rollout, stream = Rollout(task, threads), ("evaluate", checked_seed(seed))
    circuits = list(circuits) if isinstance(circuits, Iterable) else [None]
    if not all(isinstance(circuit, Circuit) for circuit in circuits):
        raise InputError("circuits should be a list of Circuit, such as [agent.circuit].")
    measures = rollout.read_by(task.fitness)
    sizes, fitness = np.array([circuit.neurons for circuit in circuits]), np.empty(len(circuits))
    with on_device(device, task):
        for size in set(sizes):
            chosen = np.flatnonzero(sizes == size)
            stacked = Parameters.stack([circuits[i] for i in chosen], task.sensors)
            means = rollout.means(measures, stacked, batches(task, lifetimes, stream, stage))
            fitness[chosen] = task.fitness(means)
    return fitness


def step_check(rollout: Rollout, circuit: Parameters, lifetimes: int, stream: Stream) -> StepCheck:
    """The same lives at the task's step and at a tenth of it."""
    task = rollout.task
    finer = Rollout(task.replace(dt=max(task.dt / 10, 1e-6)), rollout.threads)
    coarse, fine = (
        float(task.fitness(r.means(r.measures, circuit, batches(r.task, lifetimes, stream)))[0])
        for r in (rollout, finer)
    )
    return StepCheck(task.dt, coarse, finer.task.dt, fine)


def estimates(
    rollout: Rollout,
    circuit: Parameters,
    lifetimes: int,
    stream: Stream,
    on_batch: Callable[[int], None] = lambda lifetimes: None,
) -> dict[str, Estimate]:
    """Every measure of one circuit, with its interval. `on_batch` is told of lifetimes done."""
    totals, counts = [], []
    for batch in batches(rollout.task, lifetimes, stream):
        totals.append(rollout.totals(rollout.measures, circuit, batch)[:, 0])
        counts.append(batch.totals(batch.scored))
        on_batch(len(batch))
    rows = zip(rollout.measures, np.concatenate(totals, axis=1), strict=True)
    return {name: estimate(row, np.concatenate(counts)) for name, row in rows}
