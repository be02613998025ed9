"""The same model in plain Python, one life at a time: for debuggers, and to check the kernel."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animat.circuit import Parameters
from animat.circuit.folded import fold
from animat.lanes.lane import Number
from animat.lanes.program import time_at
from animat.simulation.lifetimes import Lifetimes
from animat.simulation.model import Model


class Life:
    """One circuit's life. It is also the table of floats that the model works on."""

    def __init__(
        self,
        model: Model,
        circuits: Parameters,
        index: int = 0,
        precision: type[np.floating] = np.float64,
    ) -> None:
        self.model, self.now, self._precision = model, 0, precision
        coefficients = fold(circuits, model.task.dt, precision)[index].astype(precision).ravel()
        self._trial_row = len(coefficients)
        self._rows: list[Number] = [*coefficients, *np.zeros(model.rows - len(coefficients))]
        model.birth(self)

    def __getitem__(self, index: int) -> Number:
        return self._rows[index]

    def __setitem__(self, index: int, value: Number) -> None:
        self._rows[index] = self._precision(value)

    def end_pass(self) -> None:
        """Passes matter only to the compiler."""

    def step(self, ahead: int = 0) -> int:
        return self.now + ahead

    def time(self, dt: float, ahead: int = 0) -> Number:
        return self._precision(time_at(self.now + ahead, dt))

    def load(self, lifetimes: Lifetimes, trial: Any) -> None:
        """With an array of trials, every row becomes an array, and they are lived side by side."""
        keys = lifetimes.keys[trial].T.astype(np.int64)
        values = [
            *map(self._precision, lifetimes.trials[trial].T),
            *(keys.tolist() if keys.ndim == 1 else keys),
            *(self._precision(held[trial]) for held in lifetimes.held.values()),
        ]
        self._rows[self._trial_row : self._trial_row + len(values)] = values

    def begin(self, lifetimes: Lifetimes, trial: Any) -> None:
        self.load(lifetimes, trial)
        self.now = 0
        self.model.begin(self)

    def drive(self, motors: Iterable[Number]) -> None:
        """A step in which the caller, and not the circuit, sets the motors."""
        self.model.drive(self, list(motors))
        self.now += 1

    def advance(self, steps: int = 1) -> None:
        for _ in range(steps):
            self.model.start_step(self)
            self.model.finish_step(self)
            self.now += 1


def run(
    model: Model, channels: list[str], circuits: Parameters, lifetimes: Lifetimes, every: int = 0
) -> NDArray[np.float64]:
    """What `Kernel.run` returns, computed in float64."""
    readings = []
    for index in range(len(circuits.biases)):
        for trial, steps in enumerate(lifetimes.steps.tolist()):
            if trial in lifetimes.first:
                life = Life(model, circuits, index)
            life.begin(lifetimes, trial)
            for stop in [*range(0, steps if every else 0, every or 1), steps]:
                life.advance(stop - life.now)
                values = model.channels(life)
                readings.append([values[name] for name in channels])
    return np.reshape(readings, (len(circuits.biases), -1, len(channels))).transpose(2, 0, 1)
