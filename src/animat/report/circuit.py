"""The circuit diagram: Fig. 1B of Izquierdo & Harvey (2007)."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch

from animat.circuit import Circuit
from animat.circuit.ctrnn import Floats
from animat.report.style import BLUE, INK, RED, Exhibit, styled

_MOST_DRAWN = 10  # neurons; a larger circuit is clearer as its matrix alone
_MOST_NUMBERED = 8


def layout(circuit: Circuit) -> tuple[Floats, Floats, Floats]:
    """Where the neurons and the sensors go, and each neuron's radius. Slower ones are larger."""
    n, sensors = circuit.neurons, len(circuit.sensor_weights)
    angles = np.pi / 2 + np.pi / n - 2 * np.pi * np.arange(n) / n
    slowness = np.log(circuit.time_constants / circuit.time_constants.min())
    radii = (0.14 + 0.12 * slowness / max(slowness.max(), 1)) * min(1, (6 / n) ** 0.7)
    across = np.linspace(-1, 1, sensors + 2)[1:-1] * 2.1
    return np.c_[np.cos(angles), np.sin(angles)], np.c_[across, np.full(sensors, 1.75)], radii


def _arrow(axes: Axes, start: Floats, end: Floats, share: float, bend: float) -> None:
    arrow = FancyArrowPatch(
        (start[0], start[1]),
        (end[0], end[1]),
        connectionstyle=f"arc3,rad={bend}",
        arrowstyle="-|>",
        mutation_scale=7 + 4 * abs(share),
        color=BLUE if share > 0 else RED,
        linewidth=0.3 + 2.7 * abs(share),
        joinstyle="miter",
        alpha=0.85,
    )
    axes.add_patch(arrow)


def _turned(vector: Floats, angle: float) -> Floats:
    turned = complex(*vector) * np.exp(1j * angle) / np.hypot(*vector)
    return np.array([turned.real, turned.imag])


def arc(start: Floats, end: Floats, bend: float, along: Floats) -> Floats:
    """Points on the curve that Matplotlib's arc3 draws."""
    control = (start + end) / 2 + bend * np.array([1, -1]) * (end - start)[::-1]
    points: Floats = (1 - along) ** 2 * start + 2 * along * (1 - along) * control + along**2 * end
    return points


def _clear_bend(start: Floats, end: Floats, places: Floats, radii: Floats) -> float:
    """The least curve that keeps an arrow off the neurons at `places`."""

    def crowding(bend: float) -> float:
        curve = arc(start, end, bend, np.linspace(0, 1, 30)[:, None])
        gaps = np.linalg.norm(curve[:, None] - places, axis=2) - radii
        return -min(float(gaps.min(initial=1)), 0.1)

    return min((side * size / 20 for size in range(11) for side in (1, -1)), key=crowding)


class Wire(NamedTuple):
    source: int | str  # a neuron's index, or a sensor's name
    start: Floats
    end: Floats
    share: float  # of the largest weight, with its sign
    bend: float


def wires(circuit: Circuit) -> Iterator[Wire]:
    places, sensor_places, radii = layout(circuit)
    largest = np.abs(circuit.weights).max() or 1
    for j, i in np.argwhere(circuit.weights):
        if i == j:
            start, end = (places[i] + radii[i] * _turned(places[i], a) for a in (-0.6, 0.6))
        else:
            start = places[j] + radii[j] * _turned(places[i] - places[j], -0.3)
            end = places[i] + radii[i] * _turned(places[j] - places[i], 0.3)
        yield Wire(int(j), start, end, circuit.weights[j, i] / largest, 2.4 if i == j else 0.1)
    for place, (name, row) in zip(sensor_places, circuit.sensor_weights.items(), strict=True):
        for i in np.flatnonzero(row):
            others = np.arange(circuit.neurons) != i
            bend = _clear_bend(place, places[i], places[others], radii[others])
            end = places[i] + radii[i] * _turned(place - places[i], np.arctan(2 * bend))
            yield Wire(name, place, end, row[i] / max(largest, np.abs(row).max()), bend)


def _diagram(axes: Axes, circuit: Circuit, motors: Mapping[str, int]) -> None:
    places, sensor_places, radii = layout(circuit)
    for wire in wires(circuit):
        _arrow(axes, *wire[1:])
    for place, name in zip(sensor_places, circuit.sensor_weights, strict=True):
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": INK, "linewidth": 0.7}
        size = 9 if len(sensor_places) < 4 else 6
        axes.text(place[0], place[1], name, ha="center", va="bottom", bbox=box, size=size)
    shades = ScalarMappable(CenteredNorm(0, np.abs(circuit.biases).max() or 1), colormaps["Greys"])
    for i, (place, bias) in enumerate(zip(places, circuit.biases, strict=True)):
        axes.add_patch(Circle(place, radii[i], fc=shades.to_rgba(bias), ec=INK, lw=0.8, zorder=3))
        colour = "white" if bias > 0 else INK
        axes.text(
            place[0],
            place[1],
            str(i + 1),
            ha="center",
            va="center_baseline",
            color=colour,
            zorder=4,
        )
    for name, i in motors.items():
        x, y = places[i] * (1.55 + radii[i])
        axes.text(x, y, name, ha="center", va="center", style="italic")
    axes.set(xlim=(-2, 2), ylim=(-1.9, 2.05), aspect="equal")
    axes.set_axis_off()
    keys = [Line2D([], [], color=colour, lw=2) for colour in (BLUE, RED)]
    axes.legend(keys, ["excites", "inhibits"], loc="lower center", ncols=2, borderaxespad=-1)


def _matrix(axes: Axes, circuit: Circuit) -> None:
    n = circuit.neurons
    signed = np.vstack([circuit.weights, *circuit.sensor_weights.values(), circuit.biases])
    largest = np.abs(signed).max() or 1
    shaded = np.vstack([signed, np.full(n, np.nan)])
    mesh = axes.pcolormesh(shaded, cmap="RdBu", vmin=-1.5 * largest, vmax=1.5 * largest)
    if n <= _MOST_NUMBERED:
        for (row, column), value in np.ndenumerate(np.vstack([signed, circuit.time_constants])):
            axes.text(column + 0.5, row + 0.5, f"{value:.2f}", ha="center", va="center", size=8)
    else:
        axes.figure.colorbar(
            mesh, ax=axes, boundaries=np.linspace(-largest, largest, 101), format="%.2g"
        )
    numbers = range(0, n, -(-n // 16))
    others = [*circuit.sensor_weights, "bias", *["time constant"] * (n <= _MOST_NUMBERED)]
    axes.set_xticks(np.add(numbers, 0.5), [str(i + 1) for i in numbers])
    rows = np.add([*numbers, *range(n, n + len(others))], 0.5)
    axes.set_yticks(rows, [*(f"from {i + 1}" for i in numbers), *others])
    axes.set(xlabel="to neuron", ylim=(len(shaded), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _table(circuit: Circuit) -> pd.DataFrame:
    sources: dict[Any, Floats] = dict(enumerate(circuit.weights, 1))
    sources |= circuit.sensor_weights
    return pd.DataFrame(
        {
            "neuron": range(1, circuit.neurons + 1),
            **{f"weight_from_{source}": row for source, row in sources.items()},
            "bias": circuit.biases,
            "time_constant": circuit.time_constants,
            "gain": circuit.gains,
        }
    )


@styled
def circuit_figure(circuit: Circuit, motors: Mapping[str, int]) -> Exhibit:
    figure = Figure((8, 4))
    if circuit.neurons > _MOST_DRAWN:
        _matrix(figure.subplots(), circuit)
        caption = "The weights and biases: blue is positive, and red negative."
    else:
        left, right = figure.subplots(1, 2, width_ratios=(1.3, 1))
        _diagram(left, circuit, motors)
        _matrix(right, circuit)
        caption = (
            "Wider arrows are stronger weights, larger neurons are slower, and darker ones have a "
            "higher bias. Motors are named in italics. No parameter changes during a life."
        )
    return Exhibit("circuit", "The circuit", caption, figure, _table(circuit))
