"""Trajectories, and small displacements carried along them, by Dormand and Prince's 5(4) pair."""

import math
from collections.abc import Iterator

import numpy as np

from animat.circuit.ctrnn import Floats
from animat.dynamics import arguments
from animat.dynamics.field import TAU, field, jacobian, kernel, state_scale
from animat.errors import InputError

_STAGES = 7
# Each row makes the next stage. The last stage is the new state, and the last row its error.
_TABLEAU = np.array(
    [
        [0, 0, 0, 0, 0, 0, 0],
        [1 / 5, 0, 0, 0, 0, 0, 0],
        [3 / 40, 9 / 40, 0, 0, 0, 0, 0],
        [44 / 45, -56 / 15, 32 / 9, 0, 0, 0, 0],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729, 0, 0, 0],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656, 0, 0],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84, 0],
        [71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40],
    ]
)
_LONGEST = 1e8  # in units of the shortest time constant, which bounds the step


@kernel
def _steps(
    table: Floats,
    tableau: Floats,
    z: Floats,
    growth: Floats,
    clock: Floats,
    tolerance: float,
    path: Floats,
    stages: Floats,
    work: Floats,
) -> int:
    """Advances the state z[0] and the displacements z[1:], noting (state, time) in `path`.

    `clock` is the time, the next step and the end. Displacements are kept at unit length, with
    the logarithms of their true lengths in `growth`. Returns the number of rows noted.
    """
    rows, n = z.shape
    trial, outputs, slopes = stages[_STAGES], work[n], work[n + 1]
    noted = 0
    for _ in range(len(path)):
        left = clock[2] - clock[0]
        if left <= 0.0:
            break
        h = min(clock[1], left)
        for stage in range(_STAGES):
            for k in range(rows):
                for i in range(n):
                    total = 0.0
                    for earlier in range(stage):
                        total += tableau[stage, earlier] * stages[earlier, k, i]
                    trial[k, i] = z[k, i] + h * total
            field(table, trial[0], stages[stage, 0], outputs, slopes)
            if rows > 1:
                jacobian(table, slopes, work)
            for k in range(1, rows):
                for i in range(n):
                    total = 0.0
                    for j in range(n):
                        total += work[i, j] * trial[k, j]
                    stages[stage, k, i] = total
        error = 1e-10
        for k in range(rows):
            for i in range(n):
                total = 0.0
                for stage in range(_STAGES):
                    total += tableau[_STAGES, stage] * stages[stage, k, i]
                error = max(error, abs(h * total) / (tolerance + 1e-14 * abs(z[k, i])))
        clock[1] = h * min(5.0, max(0.2, 0.9 * error**-0.2))
        if error > 1.0:
            continue
        clock[0] = clock[2] if h == left else clock[0] + h
        for i in range(n):
            path[noted, i] = z[0, i] = trial[0, i]
        path[noted, n] = clock[0]
        noted += 1
        for k in range(1, rows):
            total = 0.0
            for i in range(n):
                total += trial[k, i] * trial[k, i]
            growth[k - 1] += 0.5 * math.log(total)
            for i in range(n):
                z[k, i] = trial[k, i] / math.sqrt(total)
    return noted


class Flow:
    """An integrator for one circuit. Only `tangents` needs to know of displacements."""

    def __init__(self, table: Floats, tolerance: float) -> None:
        n = table.shape[1]
        self.table, self._tolerance = table, tolerance * state_scale(table)
        self._first_step = 0.1 * table[TAU].min()
        self._path = np.empty((2 * 10**5 // (n + 8) ** 2 + 50, n + 1))  # short, for Ctrl-C
        self._work = np.empty((n + 2, n))

    def _stretches(self, z: Floats, growth: Floats, duration: float) -> Iterator[Floats]:
        clock, stages = np.array([0, self._first_step, duration]), np.empty((_STAGES + 1, *z.shape))
        rest = self._tolerance, self._path, stages, self._work
        while clock[0] < duration:
            yield self._path[: _steps(self.table, _TABLEAU, z, growth, clock, *rest)]

    def advance(self, state: Floats, duration: float, most_steps: float = math.inf) -> Floats:
        z = state[None].copy()
        for stretch in self._stretches(z, np.empty(0), duration):
            if (most_steps := most_steps - len(stretch)) <= 0:
                break
        end: Floats = z[0]
        return end

    def trajectory(self, state: Floats, duration: float) -> tuple[Floats, Floats]:
        """The time and the state at every step."""
        stretches = self._stretches(state[None].copy(), np.empty(0), duration)
        path = np.vstack([np.append(state, 0), *(stretch.copy() for stretch in stretches)])
        return path[:, -1].copy(), path[:, :-1].copy()

    def tangents(
        self, state: Floats, displacements: Floats, duration: float
    ) -> tuple[Floats, Floats, Floats]:
        """The last state, each displacement's last direction, and the log of its growth."""
        z, growth = np.vstack([state, displacements]), np.zeros(len(displacements))
        for _ in self._stretches(z, growth, duration):
            pass
        return z[0], z[1:], growth


def checked_duration(table: Floats, duration: float | None, usual: float) -> float:
    """`duration`, or by default `usual` times the longest time constant."""
    shortest, longest = float(table[TAU].min()), float(table[TAU].max())
    duration = usual * longest if duration is None else arguments.number("duration", duration)
    if duration <= 0:
        raise InputError(f"duration cannot be {duration:g}: it must be above 0.")
    if duration > _LONGEST * shortest:
        raise InputError(
            f"Following a time constant of {shortest:g} for {duration:g} time units would take "
            f"too many steps. Give a duration of at most {_LONGEST * shortest:g}."
        )
    return duration


def doubling(table: Floats, duration: float) -> Iterator[float]:
    """Lengths of time that add up to `duration`, each as long as all those before it."""
    elapsed, first = 0.0, min(8 * float(table[TAU].max()), duration / 4)
    while elapsed < duration:
        yield min(max(elapsed, first), duration - elapsed)
        elapsed += max(elapsed, first)
