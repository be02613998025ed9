"""The phase plane of two neurons."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from animat.dynamics import Equilibrium, LimitCycle, PhasePlane
from animat.errors import InputError
from animat.report import dynamics_marks as marks
from animat.report.style import BLUE, GREY, INK, ORANGE, PURPLE, RED, SKY, YELLOW, Exhibit, styled

_TINTS = SKY, YELLOW, PURPLE, GREY, ORANGE, BLUE
_ARROWS = 20  # along each side


def _mark(point: Equilibrium) -> dict[str, Any]:
    label = point.kind.split()[0]
    style = {"marker": "o", "ls": "", "ms": 6.5, "mec": INK, "mfc": INK, "zorder": 5}
    changes: dict[str, dict[str, Any]] = {
        "stable": {},
        "unstable": {"mfc": "white"},
        "saddle": {"fillstyle": "left", "mfcalt": "white"},
        "degenerate": {"marker": "D", "mfc": "white"},
    }
    return style | changes[label] | {"label": label if label == "saddle" else f"{label} point"}


def _basins(axes: Axes, plane: PhasePlane, pair: list[int]) -> list[Any]:
    """Tints each basin, outlines it in case the tints repeat or print alike, and numbers them."""
    found, image = plane.basins.attractors, plane.basin_map
    if len(found) + (image < 0).any() < 2:
        return []
    keys, picture = [], np.ones((*image.shape, 3))
    for k, attractor in enumerate(found):
        state = attractor.orbit[0] if isinstance(attractor, LimitCycle) else attractor.state
        axes.annotate(str(k + 1), tuple(state[pair]), (5, 5), textcoords="offset points", zorder=6)
        if (inside := image == k).any():
            tint = tuple(0.7 + 0.3 * np.array(to_rgb(_TINTS[k % len(_TINTS)])))
            picture[inside] = tint
            if not inside.all():
                axes.contour(plane.x, plane.y, inside, [0.5], colors=GREY, linewidths=0.4)
            keys.append(Patch(color=tint, label=f"basin of {k + 1}"))
    axes.pcolormesh(plane.x, plane.y, picture, zorder=0, rasterized=True)
    if (image < 0).any():
        keys.append(Patch(facecolor="white", edgecolor=GREY, label="unsettled"))
    return keys if len(keys) <= len(_TINTS) else []


def _arrows(axes: Axes, plane: PhasePlane) -> None:
    every = max(1, round(len(plane.x) / _ARROWS))
    part = slice(every // 2, None, every)
    sides = np.array([np.ptp(plane.x), np.ptp(plane.y)])
    flow = plane.flow[part, part] / sides
    flow /= np.linalg.norm(flow, axis=2, keepdims=True) + 1e-300
    u, v = np.moveaxis(flow * sides * 0.55 / _ARROWS, 2, 0)
    style: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "middle"}
    axes.quiver(plane.x[part], plane.y[part], u, v, color=GREY, width=0.002, headwidth=5, **style)


@styled
def phase_plane_figure(plane: PhasePlane) -> Exhibit:
    if not isinstance(plane, PhasePlane):
        raise InputError(f"Expected the result of phase_plane, not {plane!r:.80}.")
    figure = Figure((8, 5.4))
    axes = figure.subplots()
    pair = [neuron - 1 for neuron in plane.neurons]
    keys: list[Any] = []
    _arrows(axes, plane)
    for neuron, lines, style in zip(
        plane.neurons, plane.nullclines, [(BLUE, "-"), (RED, "--")], strict=True
    ):
        for line in lines:
            label = f"nullcline of neuron {neuron}"
            keys += axes.plot(*line.T, color=style[0], ls=style[1], lw=1.4, label=label)
    for cycle in plane.basins.attractors:
        if isinstance(cycle, LimitCycle):
            label = f"cycle of period {cycle.period:.4g}"
            keys += axes.plot(*cycle.orbit[:, pair].T, color=INK, lw=2, label=label, zorder=4)
    for point in plane.basins.equilibria:
        keys += axes.plot(*point.state[pair], **_mark(point))
    keys += _basins(axes, plane, pair)
    axes.set(xlim=plane.x[[0, -1]], xlabel=marks.axis_label(pair[0], False))
    axes.set(ylim=plane.y[[0, -1]], ylabel=marks.axis_label(pair[1], False))
    figure.legend(
        handles=list({k.get_label(): k for k in keys}.values()), loc="outside right center"
    )

    held = ", ".join(f"{name} at {value:g}" for name, value in plane.inputs.items())
    caption = f"The direction of flow, with {held or 'no input'}."
    caption += " Each neuron's state is momentarily still on its nullcline."
    if len(plane.through) > 2:
        where = np.array2string(plane.through, precision=3, separator=", ", threshold=8)
        caption += (
            f" This is a slice through the state {where}. Basins are those of the whole circuit,"
            " started on the slice. Equilibria and cycles are projected onto it, so they need not"
            " lie where its nullclines cross."
        )
    if plane.basins.equilibria.exhausted:
        caption += " The circuit is too large to be sure that every equilibrium is shown."
    return Exhibit("phase_plane", "Phase plane", caption, figure, plane.frame())
