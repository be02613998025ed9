"""Flow, nullclines and basins on a plane through state space."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike, NDArray

from animat.circuit import Circuit
from animat.circuit.ctrnn import Floats
from animat.dynamics import arguments
from animat.dynamics.attraction import Basins, basins
from animat.dynamics.field import tabulate, trapping_box
from animat.dynamics.fixed_points import equilibria
from animat.dynamics.tables import state_frame
from animat.errors import InputError
from animat.settings import whole_number

if TYPE_CHECKING:
    import pandas as pd

_FINE = 400  # grid lines on which nullclines are interpolated


@dataclass(frozen=True, eq=False, repr=False)
class PhasePlane:
    """Two neurons' states vary over a grid, and the others' are as in `through`."""

    neurons: tuple[int, int]  # counted from 1
    through: Floats
    inputs: dict[str, float]
    x: Floats
    y: Floats
    flow: Floats  # the two neurons' rates of change: (y, x, 2)
    nullclines: tuple[list[Floats], list[Floats]]  # for each neuron, curves of (x, y) rows
    basins: Basins  # of the whole circuit, every neuron free, from each point of the grid

    @property
    def basin_map(self) -> NDArray[np.int64]:
        """`basins.reached` as an image: (y, x)."""
        return self.basins.reached.reshape(len(self.y), len(self.x))

    def frame(self) -> "pd.DataFrame":
        """One row for each point of the grid. Attractors count from 1, and 0 is none."""
        rates = {f"rate_{n}": self.flow[..., k].ravel() for k, n in enumerate(self.neurons)}
        columns = {"attractor": self.basins.reached + 1, **rates}
        return state_frame(columns, self.basins.starts, len(self.through))

    def __repr__(self) -> str:
        return f"<Phase plane of neurons {self.neurons[0]} and {self.neurons[1]}>"


def _landmark(circuit: Circuit, inputs: arguments.Inputs, box: Floats) -> Floats:
    """A saddle that parts two basins, if there is one: a plane through it should show both."""
    points = sorted(equilibria(circuit, inputs), key=lambda point: point.unstable_directions != 1)
    return points[0].state if points else np.array(box.mean(0))


def phase_plane(
    circuit: Circuit,
    neurons: tuple[int, int] = (1, 2),
    inputs: arguments.Inputs = None,
    *,
    through: ArrayLike | None = None,
    limits: tuple[tuple[float, float], tuple[float, float]] | None = None,
    resolution: int = 64,
    duration: float | None = None,
) -> PhasePlane:
    """The plane of two `neurons`, counted from 1, that passes `through` a state.

    By default that state is an equilibrium, and the `limits` of the two axes take in every
    attractor. `resolution` squared starts are followed for up to `duration`, as in `basins`.
    """
    inputs = arguments.held(circuit, inputs)
    box = trapping_box(tabulate(circuit, inputs))
    if circuit.neurons < 2:
        raise InputError("A phase plane needs two neurons. For one, see bifurcations.")
    pair = arguments.neuron_indices(neurons, circuit.neurons, 2, 2)
    resolution = whole_number("resolution", resolution, 2, 1000)
    through = _landmark(circuit, inputs, box) if through is None else through
    origin = arguments.states("through", through, circuit.neurons)
    if limits is None:
        margins = 0.5 + 0.05 * (box[1] - box[0])
        spans = [(box[0, i] - margins[i], box[1, i] + margins[i]) for i in pair]
    elif np.shape(np.array(limits, object)) == (2, 2):
        spans = [arguments.span("limits", each) for each in limits]
    else:
        raise InputError(f"limits cannot be {limits!r:.80}: give (low, high) for each neuron.")

    def grid(size: int) -> tuple[Floats, Floats, Floats]:
        x, y = (np.linspace(low, high, size) for low, high in spans)
        return x, y, np.stack(np.meshgrid(x, y), axis=-1)

    def placed(points: Floats) -> Floats:
        states = np.tile(origin, (len(points), 1))
        states[:, pair] = points
        return states

    def flow(points: Floats) -> Floats:
        return np.array([circuit.derivative(placed(row), inputs)[:, pair] for row in points])

    x, y, points = grid(_FINE)
    rates = flow(points)
    first, second = (
        [np.array(line) for line in contour_generator(x, y, rates[..., k]).lines(0)] for k in (0, 1)
    )
    x, y, points = grid(resolution)
    reached = basins(circuit, inputs, starts=placed(points.reshape(-1, 2)), duration=duration)
    numbers = pair[0] + 1, pair[1] + 1
    return PhasePlane(numbers, origin, inputs, x, y, flow(points), (first, second), reached)
