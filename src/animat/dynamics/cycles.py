"""Limit cycles: spotted as a trajectory's close return, then solved for by Newton shooting."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animat.circuit import Circuit
from animat.circuit.ctrnn import Floats
from animat.dynamics import arguments
from animat.dynamics.field import linearised, state_scale, tabulate
from animat.dynamics.fixed_points import Equilibrium, classified
from animat.dynamics.flow import Flow, checked_duration, doubling
from animat.dynamics.newton import root_near
from animat.dynamics.tables import state_frame
from animat.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

ARRIVED = 1e-3  # this near a stable equilibrium, a trajectory has settled
_CLOSE = 1e-2  # a return this near, for the size of the loop, is worth solving from
_EXACT = 1e-6  # and a start this near a cycle is on it
_MOST_GROWTH = 3  # the logarithm of a displacement's, in a loop near a stable cycle
_MOST_LOOPS = 8  # round a cycle that has doubled its period


@dataclass(frozen=True, eq=False, repr=False)
class LimitCycle:
    period: float
    times: Floats  # from 0 to the period, closer together where the orbit bends
    orbit: Floats  # the state at each time
    multipliers: NDArray[np.complex128]  # Floquet's, by falling size. One of them is always 1

    @property
    def stable(self) -> bool:
        across = np.delete(self.multipliers, np.abs(self.multipliers - 1).argmin())
        return bool((np.abs(across) < 1).all())

    @property
    def kind(self) -> str:
        return "stable cycle" if self.stable else "unstable cycle"

    def frame(self) -> "pd.DataFrame":
        return state_frame({"time": self.times}, self.orbit, self.orbit.shape[1])

    def __repr__(self) -> str:
        return f"<{self.kind.capitalize()} of period {self.period:.6g}>"


class NoCycleError(InputError):
    """The trajectory came to rest at `equilibrium` or, if that is None, never repeated."""

    def __init__(self, message: str, equilibrium: Equilibrium | None = None) -> None:
        super().__init__(message)
        self.equilibrium = equilibrium


def _returns(flow: Flow, state: Floats, duration: float) -> list[tuple[float, float]]:
    """The time and size of each loop by which the trajectory comes back close to `state`."""
    times, path = flow.trajectory(state, duration)
    offsets = path - state
    height = offsets @ linearised(flow.table, state)[0]  # above a plane across the flow
    i = np.flatnonzero((height[:-1] < 0) & (height[1:] >= 0))
    share = height[i] / (height[i] - height[i + 1])
    miss = np.abs(offsets[i] + share[:, None] * (offsets[i + 1] - offsets[i])).max(1)
    size = np.maximum.accumulate(np.abs(offsets).max(1))[i]
    close = (miss < _CLOSE * size) & (size > ARRIVED * state_scale(flow.table))
    return list(zip((times[i] + share * np.diff(times)[i])[close], size[close], strict=True))


def _repels(flow: Flow, state: Floats, period: float) -> bool:
    """Whether one displacement still grows in a second loop. Shooting would follow n of them."""
    state, direction, _ = flow.tangents(state, np.cos(np.arange(len(state)))[None], period)
    return bool(flow.tangents(state, direction, period)[2][0] > _MOST_GROWTH)


def _shoot(table: Floats, guess: Floats, period: float, reach: float) -> LimitCycle | None:
    """Solves for a state within `reach` of `guess` that returns to itself."""
    flow, n = Flow(table, 1e-11), len(guess)
    state, longest, across = guess, 1.5 * period, linearised(table, guess)[0]
    for _ in range(12):
        end, directions, growth = flow.tangents(state, np.eye(n), period)
        if growth.max() > 30:  # too unstable for single shooting
            return None
        monodromy = directions.T * np.exp(growth)
        system = np.block(
            [[monodromy - np.eye(n), linearised(table, end)[0][:, None]], [across, np.zeros(1)]]
        )
        step = np.linalg.lstsq(system, np.append(state - end, 0))[0]
        state, period = state + step[:n], float(period + step[n])
        if not (np.abs(state - guess).max() < reach and longest / 3 < period < longest):
            return None
        if np.abs(end - state).max() < 1e-8 and np.abs(step).max() < 1e-8 * (1 + period):
            break
    else:
        return None
    for loops in range(_MOST_LOOPS, 1, -1):  # it may have gone round a shorter cycle several times
        if np.abs(flow.advance(state, period / loops) - state).max() < 1e-4 * reach:
            return _shoot(table, state, period / loops, reach) if period > 1e-6 * longest else None
    multipliers = np.linalg.eigvals(monodromy).astype(complex)
    multipliers = multipliers[np.argsort(-np.abs(multipliers))]
    return LimitCycle(period, *flow.trajectory(state, period), multipliers)


def attractor_near(
    table: Floats, state: Floats, window: float, unstable_too: bool = False
) -> Equilibrium | LimitCycle | None:
    """The attractor that `state` has all but reached, if it is a point or repeats in `window`.

    With `unstable_too`, an unstable cycle counts if `state` is exactly on it.
    """
    root = root_near(table, state, iterations=8)
    if root is not None and np.abs(root - state).max() < ARRIVED * state_scale(table):
        [point] = classified(table, root[None])
        if point.stable or np.abs(root - state).max() < 1e-12:
            return point
    flow = Flow(table, 1e-8)
    for period, size in _returns(flow, state, window)[:3]:
        if not unstable_too and _repels(flow, state, period):
            continue
        cycle = _shoot(table, state, period, 10 * _CLOSE * size)
        if cycle is None:
            continue
        # Chaos shadows unstable cycles, so one counts only if we are still on it a loop later.
        drift = np.abs(cycle.orbit[0] - state).max() * abs(cycle.multipliers[0])
        if cycle.stable or (unstable_too and drift < _EXACT * size):
            return cycle
    return None


def limit_cycle(
    circuit: Circuit,
    start: ArrayLike,
    inputs: arguments.Inputs = None,
    *,
    duration: float | None = None,
) -> LimitCycle:
    """The cycle that the trajectory from `start` approaches, or is already on.

    Raises `NoCycleError` if it comes to rest, or has not repeated within `duration`, which by
    default is 4,000 times the longest time constant.
    """
    table = tabulate(circuit, inputs)
    state = arguments.states("start", start, circuit.neurons)
    duration, flow = checked_duration(table, duration, 4000), Flow(table, 1e-8)
    windows = list(doubling(table, duration))
    # First from the start itself, before the trajectory can drift off an unstable cycle.
    found = attractor_near(table, state, duration / 8, unstable_too=True)
    while found is None and windows:
        state = flow.advance(state, window := windows.pop(0))
        found = attractor_near(table, state, window)
    if isinstance(found, LimitCycle):
        return found
    if found is None:
        raise NoCycleError(
            f"The trajectory neither settled nor repeated in {duration:g} time units. It may be "
            "chaotic or quasiperiodic (see lyapunov), or need a longer duration."
        )
    where = np.array2string(found.state, precision=4, threshold=8)
    raise NoCycleError(
        f"The trajectory comes to rest on the {found.kind} at {where}, not on a cycle. "
        "Try another start, or see attractors for what this circuit has.",
        found,
    )
