"""A batch of lifetimes: every trial that they hold, drawn before anyone lives them."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from animat.errors import InputError, TaskError
from animat.lanes.noise import random_keys
from animat.settings import whole_number
from animat.simulation.task import Task

MOST_LIFETIMES = 10**7
MOST_TRIALS = 10**5  # in one lifetime
MOST_STEPS = 10**8  # in one trial

# A seed, and whatever else picks out one stream of random numbers, such as a generation.
Stream = tuple[int | str, ...]


def _schedule(
    task: Task, table: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each trial's number of steps, and whether it is scored."""
    fields = task.Trial._fields
    if not (finite := np.isfinite(table)).all():
        raise TaskError(f"A trial's {fields[finite.all(axis=0).argmin()]} is not finite.")
    steps = np.rint(table[:, fields.index("duration")] / task.dt)
    if not 1 <= steps.min() <= steps.max() <= MOST_STEPS:
        raise InputError(
            f"With dt = {task.dt:g}, trials would last {steps.min():,.0f} to "
            f"{steps.max():,.0f} steps, but each must last 1 to {MOST_STEPS:,}."
        )
    scored = table[:, fields.index("scored")] if "scored" in fields else steps
    return steps.astype(np.int64), scored != 0


@dataclass(frozen=True)
class Lifetimes:
    """Arrays have a row per trial, and lifetime i has the rows from `first[i]` to `first[i+1]`."""

    trials: NDArray[np.float64]  # a column for each field of the task's Trial
    steps: NDArray[np.int64]
    scored: NDArray[np.bool_]
    keys: NDArray[np.uint32]  # two words that pick out the trial's noise
    first: NDArray[np.int64]
    # Interventions: the value that a channel is held at in each trial, or NaN where it is free.
    held: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    # Likewise, but with a value for every step of every trial.
    replayed: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)

    @property
    def channels(self) -> tuple[str, ...]:
        """All that are held or replayed."""
        return *self.held, *self.replayed

    def __len__(self) -> int:
        return len(self.first) - 1

    @classmethod
    def of(cls, task: Task, lives: Iterable[Iterable[Any]], stream: Stream = (0,)) -> Self:
        """The given lives, each a sequence of the task's trials."""
        fields = task.Trial._fields
        trials: list[Any] = []
        first = [0]
        for life in lives:
            trials += itertools.islice(life, MOST_TRIALS + 1)
            if not 1 <= len(trials) - first[-1] <= MOST_TRIALS:
                raise TaskError(f"A lifetime must have from 1 to {MOST_TRIALS:,} trials.")
            first.append(len(trials))
        if set(map(type, trials)) != {task.Trial}:
            raise TaskError(f"Lives should be lists of {type(task).__name__}.Trial.")
        table = np.fromiter(itertools.chain.from_iterable(trials), float).reshape(-1, len(fields))
        keys = random_keys(stream, len(table))
        return cls(table, *_schedule(task, table), keys, np.array(first))

    def with_trials(self, task: Task, table: NDArray[np.float64]) -> Self:
        """The same lives and noise, with the trials' fields changed."""
        steps, scored = _schedule(task, table)
        return replace(self, trials=table, steps=steps, scored=scored)

    def positions(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
        """For each trial: its life, its index in that life, and that life's number of trials."""
        lengths = np.diff(self.first)
        life = np.repeat(np.arange(len(self)), lengths)
        return life, np.arange(len(life)) - self.first[life], lengths[life]

    def as_lists(self, task: Task) -> list[list[Any]]:
        """The inverse of `of`."""
        trials = [task.Trial(*row) for row in self.trials.tolist()]
        return [trials[start:stop] for start, stop in itertools.pairwise(self.first)]

    def totals(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """Each lifetime's sum over its scored trials, which are the last axis of `values`."""
        return np.add.reduceat(np.where(self.scored, values, 0), self.first[:-1], -1, float)


def affordable(lifetimes: int, neurons: int) -> int:
    """Fewer lifetimes for a circuit of over 16 neurons, since a step costs their square."""
    return min(lifetimes, max(20, lifetimes * 16**2 // neurons**2))


def batches(
    task: Task,
    count: int,
    stream: Stream,
    stage: int | None = None,
    trials: int = 100_000,
    first_index: int = 0,
) -> Iterator[Lifetimes]:
    """`count` fresh lifetimes, in batches of about `trials` trials so that memory stays flat."""
    count = whole_number("lifetimes", count, 1, MOST_LIFETIMES)
    stage = task.stages if stage is None else whole_number("stage", stage, 1, task.stages)
    rng = Random(repr(stream))
    lives: list[Sequence[Any]] = []
    size = 0
    for index in range(count):
        lives.append(
            list(itertools.islice(task.lifetime(rng, stage, first_index + index), MOST_TRIALS + 1))
        )
        size += len(lives[-1])
        if size >= trials or index == count - 1:
            yield Lifetimes.of(task, lives, (*stream, index + 1 - len(lives)))
            lives, size = [], 0


def draw(
    task: Task, count: int, stream: Stream, stage: int | None = None, first_index: int = 0
) -> Lifetimes:
    """`count` fresh lifetimes in one batch."""
    return next(batches(task, count, stream, stage, MOST_LIFETIMES * MOST_TRIALS, first_index))
