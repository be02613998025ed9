"""Every equilibrium of a circuit, with its eigenvalues."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from animat.circuit import Circuit
from animat.circuit.ctrnn import Floats
from animat.dynamics.arguments import Inputs
from animat.dynamics.field import linearised, random_states, state_scale, tabulate, untimed
from animat.dynamics.flow import Flow
from animat.dynamics.intervals import affordable_boxes, survey
from animat.dynamics.newton import root_near
from animat.dynamics.tables import state_frame
from animat.settings import whole_number

if TYPE_CHECKING:
    import pandas as pd

_SAME = 1e-8  # roots closer than this are one root, found twice
_ADJOINING = 1e-4  # and undecided boxes closer than this are one region


@dataclass(frozen=True, eq=False)
class Equilibrium:
    state: Floats
    eigenvalues: NDArray[np.complex128]  # by rising real part
    degenerate: bool = False  # stands for an undecided region, so its eigenvalues settle nothing

    @property
    def unstable_directions(self) -> int:
        return int((self.eigenvalues.real > 0).sum())

    @property
    def stable(self) -> bool:
        return not self.degenerate and bool(self.eigenvalues[-1].real < 0)

    @property
    def kind(self) -> str:
        """One of: stable node or focus, unstable node or focus, saddle, degenerate."""
        if self.degenerate:
            return "degenerate"
        if 0 < self.unstable_directions < len(self.state):
            return "saddle"
        shape = "focus" if self.eigenvalues[-1].imag else "node"
        return f"{'stable' if self.stable else 'unstable'} {shape}"


class Region(NamedTuple):
    """A tiny box in which the field is zero to within rounding, as at an exact fold or cusp."""

    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Equilibria(Sequence[Equilibrium]):
    """A sequence of equilibria in order of state, which also says whether any may be missing."""

    points: tuple[Equilibrium, ...]
    undecided: tuple[Region, ...]
    exhausted: bool  # the budget ran out before the whole state space was searched
    neurons: int

    @property
    def complete(self) -> bool:
        return not self.exhausted and not self.undecided

    @property
    def stable(self) -> tuple[Equilibrium, ...]:
        return tuple(point for point in self if point.stable)

    @overload
    def __getitem__(self, index: int) -> Equilibrium: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Equilibrium]: ...
    def __getitem__(self, index: Any) -> Any:
        return self.points[index]

    def __len__(self) -> int:
        return len(self.points)

    def frame(self) -> "pd.DataFrame":
        columns = {
            "kind": [point.kind for point in self],
            "stable": [point.stable for point in self],
            "unstable_directions": [point.unstable_directions for point in self],
            "leading_real": [point.eigenvalues[-1].real for point in self],
            "leading_imaginary": [abs(point.eigenvalues[-1].imag) for point in self],
        }
        return state_frame(columns, [point.state for point in self], self.neurons)

    def __repr__(self) -> str:
        text = f"Equilibria: {len(self)}, {len(self.stable)} stable"
        if self.undecided:
            text += f"; undecided regions: {len(self.undecided)}"
        if self.exhausted:
            text += "; too large to search completely, so there may be more"
        return f"<{text}>"


def classified(table: Floats, states: Floats, degenerate: bool = False) -> list[Equilibrium]:
    if not len(states):
        return []
    spectra = np.linalg.eigvals(np.array([linearised(table, state)[1] for state in states]))
    spectra = np.sort(spectra.astype(complex))
    return [Equilibrium(*pair, degenerate) for pair in zip(states, spectra, strict=True)]


def _distinct(states: Floats, tolerance: float) -> Floats:
    # Repeats are neighbours along any direction, and along this one little else is.
    direction = np.cos(np.arange(1, states.shape[1] + 1))
    height = states @ direction / np.abs(direction).sum()
    order = np.argsort(height)
    states, height = states[order], height[order]
    first = np.searchsorted(height, height - tolerance)
    keep = first == np.arange(len(states))
    for i in np.flatnonzero(~keep):
        keep[i] = np.abs(states[first[i] : i] - states[i]).max(1).min() > tolerance
    return np.array(states[keep])


def _merged(boxes: Floats, gap: float) -> list[Region]:
    regions = []
    while len(boxes):
        low, high = boxes[0]
        while (near := ((boxes[:, 0] <= high + gap) & (boxes[:, 1] >= low - gap)).all(1)).any():
            low = np.minimum(low, boxes[near, 0].min(0))
            high = np.maximum(high, boxes[near, 1].max(0))
            boxes = boxes[~near]
        regions.append(Region(low, high))
    return regions


def _from_starts(table: Floats, count: int) -> list[Floats]:
    """Newton's method from random states, and from where they flow to, which finds attractors."""
    flow, starts = Flow(untimed(table), 1e-3), random_states(table, count, seed=0)
    guesses = [*starts[::2], *(flow.advance(start, 40, most_steps=1000) for start in starts)]
    return [root for guess in guesses if (root := root_near(table, guess)) is not None]


def search(table: Floats, most_boxes: int) -> Equilibria:
    roots, boxes, finished = survey(table, most_boxes)
    scale = state_scale(table)
    if not finished:
        roots = np.vstack([roots, *_from_starts(table, min(max(most_boxes // 50, 2), 500))])
    regions = _merged(boxes, _ADJOINING * scale)
    for low, high in regions:
        roots = roots[((roots < low) | (roots > high)).any(1)]
    points = classified(table, _distinct(roots, _SAME * scale))
    points += classified(table, np.array([(low + high) / 2 for low, high in regions]), True)
    points.sort(key=lambda point: point.state.round(9).tolist())
    return Equilibria(tuple(points), tuple(regions), not finished, table.shape[1])


def equilibria(
    circuit: Circuit, inputs: Inputs = None, *, most_boxes: int | None = None
) -> Equilibria:
    """All equilibria with the sensors held at `inputs`. Those left out read 0.

    The search examines at most `most_boxes` boxes of state space, by default about a second's
    worth. If that is too few the result is not `complete`, and has what Newton's method adds.
    """
    table = tabulate(circuit, inputs)
    if most_boxes is None:
        most_boxes = affordable_boxes(circuit.neurons)
    return search(table, whole_number("most_boxes", most_boxes, 1, 10**12))
