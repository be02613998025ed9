"""Bifurcation diagrams over one input or parameter."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from animat.circuit import Circuit
from animat.circuit.ctrnn import Floats
from animat.dynamics import arguments
from animat.dynamics.continuation import Family, Tracer
from animat.dynamics.crossings import Kind, Sample, with_crossings
from animat.dynamics.fixed_points import search
from animat.dynamics.intervals import affordable_boxes
from animat.dynamics.parameters import line_of
from animat.dynamics.tables import state_frame
from animat.errors import InputError
from animat.settings import whole_number

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Bifurcation:
    kind: Kind
    value: float
    state: Floats
    frequency: float | None  # at a Hopf point, in radians per unit of time


@dataclass(frozen=True, eq=False)
class Branch:
    """One connected curve of equilibria, in order along it. Its bifurcations are among its rows."""

    values: Floats
    states: Floats
    outputs: Floats
    stable: NDArray[np.bool_]
    kinds: NDArray[np.str_]  # of bifurcation, and "" in ordinary rows

    @property
    def stable_steps(self) -> NDArray[np.bool_]:
        """Whether the curve is stable between each row and the next."""
        return self.stable[:-1] | self.stable[1:]


class Interval(NamedTuple):
    low: float
    high: float
    stable: int  # equilibria


@dataclass(frozen=True, eq=False, repr=False)
class Diagram:
    circuit: Circuit
    vary: str
    over: tuple[float, float]
    inputs: dict[str, float]  # those held still
    branches: tuple[Branch, ...]
    points: tuple[Bifurcation, ...]  # folds and Hopf points, by rising value
    branch_points: tuple[Bifurcation, ...]  # where branches cross, as symmetry can make them
    intervals: tuple[Interval, ...]  # the range, cut wherever the number of stable states changes
    complete: bool  # every search finished, and every branch was followed to its end

    def frame(self) -> "pd.DataFrame":
        """One row for each point of each branch."""

        def joined(name: str) -> NDArray[np.generic]:
            return np.concatenate([getattr(branch, name) for branch in self.branches] or [[]])

        sizes = [len(branch.values) for branch in self.branches]
        columns = {
            "branch": np.repeat(np.arange(1, len(sizes) + 1), sizes),
            "value": joined("values"),
            "stable": joined("stable"),
            "bifurcation": joined("kinds"),
        }
        return state_frame(columns, joined("states"), self.circuit.neurons)

    def __repr__(self) -> str:
        points = ", ".join(f"{point.kind} at {point.value:.6g}" for point in self.points)
        doubt = "" if self.complete else "; incomplete"
        return f"<Diagram over {self.vary}: {points or 'no folds or Hopf points'}{doubt}>"


def _branch(curve: Sequence[Sample], scale: float) -> Branch:
    x = np.array([sample.node.x for sample in curve])
    return Branch(
        values=x[:, -1] / scale,
        states=x[:, :-1],
        outputs=expit(np.array([sample.node.activation for sample in curve])),
        stable=np.array([not sample.unstable and not sample.kind for sample in curve]),
        kinds=np.array([sample.kind or "" for sample in curve]),
    )


def _bifurcations(curves: Sequence[Sequence[Sample]], scale: float) -> list[Bifurcation]:
    points = [
        Bifurcation(
            kind,
            float(node.x[-1] / scale),
            node.x[:-1],
            abs(critical.imag) if kind == "hopf" else None,
        )
        for curve in curves
        for node, _, critical, kind in curve
        if kind
    ]
    return sorted(points, key=lambda point: point.value)


def _intervals(
    branches: Sequence[Branch], points: Sequence[Bifurcation], low: float, high: float
) -> list[Interval]:
    # Symmetric branches bifurcate together, to within rounding.
    edges, same = [low], 1e-8 * (high - low)
    for point in points:
        if edges[-1] + same < point.value < high - same:
            edges.append(point.value)
    intervals: list[Interval] = []
    for start, end in pairwise([*edges, high]):
        count = sum(
            int((np.diff(branch.values > (start + end) / 2) & branch.stable_steps).sum())
            for branch in branches
        )
        if intervals and intervals[-1].stable == count:
            start = intervals.pop().low
        intervals.append(Interval(start, end, count))
    return intervals


def bifurcations(
    circuit: Circuit,
    vary: str,
    over: tuple[float, float],
    inputs: arguments.Inputs = None,
    *,
    searches: int = 25,
) -> Diagram:
    """The equilibria as `vary` goes `over` a range, with the other sensors held at `inputs`.

    `vary` is a sensor, or a name like `bias_2`, `gain_2`, `time_constant_2`, `input_2` (a current
    into neuron 2), `weight_1_2` (from 1 to 2) or `weight_light_2` (from the sensor `light`).
    Branches start from complete `searches` spread over the range, so only a closed branch that
    fits between two of them can be missed.
    """
    inputs, (low, high) = arguments.held(circuit, inputs), arguments.span("over", over)
    searches = whole_number("searches", searches, 2, 10_000)
    base, direction = line_of(circuit, inputs, vary)
    # Arclength mixes the parameter with the state, so give them like units. A power of 2 is exact.
    scale = float(2 ** np.round(np.log2(np.abs(direction).max() or 1)))
    family = Family(base, direction / scale, low * scale, high * scale)
    if family.varies_time and low <= 0:
        raise InputError(f"{vary} cannot start from {low:g}: time constants must be above 0.")

    # The inner stations avoid round numbers, which is where textbook circuits bifurcate.
    inner = (np.arange(1, searches - 1) + 0.0618034) / (searches - 1)
    stations = [family.low, *(family.low + inner * (family.high - family.low)), family.high]
    boxes = affordable_boxes(circuit.neurons)
    seeds = [search(family.table(p), boxes // 8) for p in stations]
    tracer = Tracer(family, stations, seeds, most_steps=max(boxes // 4, 1500))
    curves = [with_crossings(family, nodes) for nodes in tracer.curves()]

    branches, points = [_branch(curve, scale) for curve in curves], _bifurcations(curves, scale)
    return Diagram(
        circuit,
        vary,
        (low, high),
        {name: value for name, value in inputs.items() if name != vary},
        tuple(branches),
        tuple(point for point in points if point.kind != "branch"),
        tuple(point for point in points if point.kind == "branch"),
        tuple(_intervals(branches, points, low, high)),
        tracer.complete,
    )
