"""What happened in each trial of an experiment, and its statistics."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from animat.circuit.ctrnn import Floats
from animat.errors import InputError
from animat.simulation import Task
from animat.simulation.lifetimes import Lifetimes
from animat.simulation.recording import world_column
from animat.statistics import Estimate, jackknife


def _named(readings: Mapping[str, Floats], prefix: str) -> dict[str, Floats]:
    return {k.removeprefix(prefix): v for k, v in readings.items() if k.startswith(prefix)}


@dataclass(frozen=True, repr=False)
class Outcome:
    """Arrays have a value for each trial, read as it ends."""

    task: Task
    lifetimes: Lifetimes
    readings: Mapping[str, Floats]

    @property
    def measures(self) -> dict[str, Floats]:
        return _named(self.readings, "measure.")

    @property
    def states(self) -> Floats:
        """By trial and neuron."""
        return np.column_stack(list(_named(self.readings, "state_").values()))

    @property
    def last(self) -> NDArray[np.int64]:
        """The index of each life's last trial."""
        return self.lifetimes.first[1:] - 1

    @functools.cached_property
    def choices(self) -> NDArray[Any]:
        """The environment that the agent acted as if in, or "" if it made no choice."""
        situation = self.task.situation(
            _named(self.readings, "world.").values(), self.lifetimes.trials.T
        )
        choices = np.full(len(self.lifetimes.steps), "", object)
        for name, made in self.task.choice(*situation).items():
            choices[np.broadcast_to(made, choices.shape) != 0] = name
        return choices

    @functools.cached_property
    def environments(self) -> NDArray[Any]:
        trials = (self.task.Trial(*row) for row in self.lifetimes.trials.tolist())
        return np.array([self.task.environment(trial) or "" for trial in trials], object)

    def table(self) -> pd.DataFrame:
        """A row for each trial."""
        life, trial, _ = self.lifetimes.positions()
        fields = zip(self.task.Trial._fields, self.lifetimes.trials.T, strict=True)
        world = _named(self.readings, "world.").items()
        return pd.DataFrame(
            {
                "lifetime": life,
                "trial": trial,
                **{f"trial_{name}": values for name, values in fields},
                **{f"end_{world_column(self.task, name)}": values for name, values in world},
                **{f"end_state_{i}": y for i, y in _named(self.readings, "state_").items()},
                "environment": self.environments,
                "choice": self.choices,
                **self.measures,
            }
        )

    def _leave_one_out(self) -> dict[str, Floats]:
        """Each score over all lives, and then over all but each life in turn."""

        def sums(values: NDArray[Any]) -> Floats:
            totals = self.lifetimes.totals(values)
            sums: Floats = totals.sum() - np.append(0, totals)
            return sums

        with np.errstate(all="ignore"):
            counts = sums(self.lifetimes.scored)
            means = {name: sums(values) / counts for name, values in self.measures.items()}
            return means | {"fitness": self.task.fitness(means)}

    def scores(self) -> dict[str, Estimate]:
        """Each measure's mean over scored trials, and fitness, with 95% intervals."""
        scores = {name: jackknife(values) for name, values in self._leave_one_out().items()}
        with np.errstate(all="ignore"):
            by_trial = self.measures | {"fitness": self.task.fitness(self.measures)}
        shares = [k for k, v in by_trial.items() if ((v >= 0) & (v <= 1)).all()]
        return scores | {name: Estimate(*np.clip(scores[name], 0, 1).tolist()) for name in shares}

    def minus(self, baseline: "Outcome") -> dict[str, Estimate]:
        """The change in each score, from a baseline on the same lifetimes."""
        if not np.array_equal(self.lifetimes.first, baseline.lifetimes.first):
            raise InputError("These outcomes are from different lives, so they cannot be paired.")
        before = baseline._leave_one_out()
        return {k: jackknife(after - before[k]) for k, after in self._leave_one_out().items()}

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {value}" for name, value in self.scores().items())
