"""Attractors, and which of them each starting state reaches."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animat.circuit import Circuit
from animat.circuit.ctrnn import Floats
from animat.dynamics import arguments
from animat.dynamics.cycles import ARRIVED, LimitCycle, attractor_near
from animat.dynamics.field import random_states, state_scale, tabulate
from animat.dynamics.fixed_points import Equilibria, Equilibrium, equilibria
from animat.dynamics.flow import Flow, checked_duration, doubling
from animat.dynamics.tables import state_frame
from animat.settings import checked_seed, whole_number

if TYPE_CHECKING:
    import pandas as pd

Attractor = Equilibrium | LimitCycle

UNSETTLED = -1
_MOST_FAILURES = 3  # in each round, among the unsettled states examined for a new attractor
_BEADS = 1000  # along a cycle, to measure distance from it


@dataclass(frozen=True, eq=False, repr=False)
class Basins:
    attractors: tuple[Attractor, ...]  # every stable equilibrium, and each cycle that was reached
    starts: Floats
    reached: NDArray[np.int64]  # for each start, an index into `attractors`, or -1 for none
    equilibria: Equilibria  # unstable ones too

    @property
    def shares(self) -> Floats:
        """The share of the starts that reached each attractor."""
        counts = np.bincount(self.reached + 1, minlength=len(self.attractors) + 1)
        return counts[1:] / len(self.reached)

    @property
    def unsettled(self) -> float:
        """The share that reached none: they are chaotic, quasiperiodic or very slow."""
        return float(np.mean(self.reached == UNSETTLED))

    def frame(self) -> "pd.DataFrame":
        """One row for each attractor. A cycle's state is one point on it."""
        found = self.attractors
        columns = {
            "kind": [each.kind for each in found],
            "share": self.shares,
            "period": [each.period if isinstance(each, LimitCycle) else np.nan for each in found],
        }
        states = [each.orbit[0] if isinstance(each, LimitCycle) else each.state for each in found]
        return state_frame(columns, states, self.starts.shape[1])

    def __repr__(self) -> str:
        parts = [f"{a.kind} {s:.0%}" for a, s in zip(self.attractors, self.shares, strict=True)]
        return f"<Basins: {', '.join([*parts, f'unsettled {self.unsettled:.0%}'])}>"


def _captured(table: Floats, attractor: Attractor, states: Floats) -> NDArray[np.bool_]:
    if isinstance(attractor, Equilibrium):
        return np.array(np.abs(states - attractor.state).max(1) < ARRIVED * state_scale(table))
    orbit, states = attractor.orbit - attractor.orbit[0], states - attractor.orbit[0]
    along = np.append(0, np.linalg.norm(np.diff(orbit, axis=0), axis=1).cumsum())
    marks, spacing = np.linspace(0, along[-1], _BEADS, retstep=True)
    beads = np.array([np.interp(marks, along, y) for y in orbit.T])
    parts = np.array_split(states, len(states) // 500 + 1)
    nearest = np.concatenate([((beads**2).sum(0) - 2 * part @ beads).min(1) for part in parts])
    return np.array(nearest + (states**2).sum(1) < spacing**2)


def _known(table: Floats, new: Attractor, found: list[Attractor]) -> bool:
    state = new.orbit[:1] if isinstance(new, LimitCycle) else new.state[None]
    return any(type(old) is type(new) and _captured(table, old, state)[0] for old in found)


def basins(
    circuit: Circuit,
    inputs: arguments.Inputs = None,
    *,
    starts: int | ArrayLike = 200,
    seed: int = 0,
    duration: float | None = None,
) -> Basins:
    """Follows each start until it reaches a stable equilibrium or cycle.

    `starts` has a state in each row, or is how many to draw evenly from the box that holds every
    attractor. A start is given up after `duration`: 500 times the longest time constant by default.
    """
    table, seed = tabulate(circuit, inputs), checked_seed(seed)
    if np.isscalar(starts):
        origins = random_states(table, whole_number("starts", starts, 1, 10**6), seed)
    else:
        origins = arguments.states("starts", starts, circuit.neurons, axes=2)
    duration, flow = checked_duration(table, duration, 500), Flow(table, 1e-5)
    points, rng = equilibria(circuit, inputs), np.random.default_rng(seed)
    found: list[Attractor] = list(points.stable)
    states, reached = origins.copy(), np.full(len(origins), UNSETTLED)

    def capture(index: int) -> NDArray[np.intp]:
        """Labels the states at one attractor, and returns those still moving."""
        moving = np.flatnonzero(reached == UNSETTLED)
        reached[moving[_captured(table, found[index], states[moving])]] = index
        return np.flatnonzero(reached == UNSETTLED)

    moving = np.arange(len(states))
    for window in doubling(table, duration):
        for i in moving:
            states[i] = flow.advance(states[i], window)
        for index in range(len(found)):
            moving = capture(index)
        failures = 0
        while len(moving) and failures < _MOST_FAILURES:
            new = attractor_near(table, states[rng.choice(moving)], 2 * window)
            if new is None or not new.stable or _known(table, new, found):
                failures += 1
            else:
                found.append(new)
                moving = capture(len(found) - 1)
    return Basins(tuple(found), origins, reached, points)


def attractors(
    circuit: Circuit,
    inputs: arguments.Inputs = None,
    *,
    starts: int | ArrayLike = 200,
    seed: int = 0,
    duration: float | None = None,
) -> tuple[Attractor, ...]:
    """Every stable equilibrium, and the stable cycles that any of the `starts` reach."""
    return basins(circuit, inputs, starts=starts, seed=seed, duration=duration).attractors
