"""Equilibria and trajectories in state space: Figs. 5A and 5B of Izquierdo & Harvey (2007)."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import combinations, cycle, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import patheffects
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.art3d import Line3DCollection  # type: ignore[import-untyped]
from numpy.typing import ArrayLike

from animat.circuit.ctrnn import Floats
from animat.dynamics import Diagram, arguments
from animat.dynamics.tables import state_frame
from animat.errors import InputError
from animat.report import dynamics_marks as marks
from animat.report.style import COLOURS, GREY, INK, PALE, Exhibit, styled

# Greys for the equilibria, as in the paper, which leaves the colours to the trajectories.
_SHADES = LinearSegmentedColormap.from_list("shades", ["#000000", "#c4c4c4"])
_PATH_COLOURS = [colour for colour in COLOURS if colour != INK]
_HALO = [patheffects.withStroke(linewidth=2.5, foreground="white")]
_VIEWS = list(product((25, 35, 15), (-60, -50, -70, -40, -30, -20)))  # elevation and azimuth
_MOST_LETTERS = 4  # branches of one diagram
_DOTS = 45  # along an unstable branch as long as the axes


class _Camera:
    """An orthographic view of a box, in which the box's sides have length 1."""

    def __init__(self, box: Floats, view: tuple[int, int]) -> None:
        self.box, self.view, self.sides = box, view, box[1] - box[0]
        up, turn = np.radians(view)
        right = [-np.sin(turn), np.cos(turn), 0]
        above = [-np.sin(up) * np.cos(turn), -np.sin(up) * np.sin(turn), np.cos(up)]
        self.basis = np.array([right, above]) if len(self.sides) == 3 else np.eye(2)

    def gaps(self, points: Floats, others: Floats) -> Floats:
        """How far each point looks from the nearest of the others."""
        a, b = (each / self.sides @ self.basis.T for each in (points, _thinned(others)))
        return np.array(np.linalg.norm(a[:, None] - b, axis=2).min(1))


def _thinned(points: Floats, most: int = 400) -> Floats:
    return points[:: len(points) // most + 1]


def _clearest(box: Floats, placed: list[list[Floats]]) -> _Camera:
    """The view in which the diagrams hide one another least."""
    groups = [_thinned(np.vstack(curves), 40) for curves in placed if curves]

    def clearance(camera: _Camera) -> float:
        return sum(min(camera.gaps(a, b).min(), 0.1) for a, b in combinations(groups, 2))

    return max((_Camera(box, view) for view in _VIEWS), key=clearance)


def _panel(figure: Figure, place: int, panels: int, labels: Sequence[str], camera: _Camera) -> Any:
    solid = len(labels) == 3
    axes: Any = figure.add_subplot(1, panels, place, projection="3d" if solid else None)
    for name, label, limits in zip("xyz", labels, camera.box.T, strict=False):
        axes.set(**{f"{name}label": label, f"{name}lim": limits})
    axes.locator_params(nbins=4)
    if solid:
        axes.computed_zorder = False  # trajectories go over branches, and letters over both
        axes.set_box_aspect((1, 1, 1), zoom=0.92)
        axes.patch.set_visible(False)  # it would hide the last label of the panel before
        axes.set_proj_type("ortho")
        axes.view_init(*camera.view)
        axes.tick_params(pad=0, labelsize=8)
        for axis in axes.xaxis, axes.yaxis, axes.zaxis:
            axis.set_pane_color("white")
            axis.labelpad = 0
            axis._axinfo["grid"].update(color=PALE, linewidth=0.5)  # mplot3d has no public way
    return axes


def _curve(axes: Any, points: Floats, shades: Floats, stable: bool, box: Floats) -> None:
    """A stable stretch is a thick line. Dashes would restart at each shade, so the rest is dots."""
    if stable:
        segments = np.stack([points[:-1], points[1:]], axis=1)
        collection = Line3DCollection if points.shape[1] == 3 else LineCollection
        style = {"colors": _SHADES(shades[1:]), "linewidths": 4, "capstyle": "round"}
        axes.add_collection(collection(list(segments), zorder=2, **style), autolim=False)
        return
    steps = np.linalg.norm(np.diff(points, axis=0) / (box[1] - box[0]), axis=1)
    along = np.append(0, steps.cumsum())
    evenly = np.linspace(0, along[-1], 2 + int(_DOTS * along[-1]))
    *dots, shades = (np.interp(evenly, along, column) for column in (*points.T, shades))
    flat = {"depthshade": False} if len(dots) == 3 else {}
    axes.scatter(*dots, s=5, color=_SHADES(shades), linewidths=0, zorder=2, **flat)


def _letters(placed: list[list[Floats]], camera: _Camera) -> list[tuple[str, Floats]]:
    """A letter beside each diagram's branches, wherever there is most room."""
    turns = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    ring = 0.055 * np.c_[np.cos(turns), np.sin(turns)] @ camera.basis * camera.sides
    letters: list[tuple[str, Floats]] = []
    for k, curves in enumerate(placed):
        others = [curve for j, each in enumerate(placed) if j != k for curve in each]
        for curve in curves[:_MOST_LETTERS] if others else []:
            spots = (_thinned(curve, 12)[:, None] + ring).reshape(-1, len(camera.sides))
            room = camera.gaps(spots, np.vstack(curves))
            room = np.minimum(room, camera.gaps(spots, np.vstack(others)) / 2)
            for _, taken in letters:
                room = np.minimum(room, camera.gaps(spots, taken[None]) / 2)
            room *= ((spots > camera.box[0]) & (spots < camera.box[1])).all(1) + 1
            letters.append((_name(k), spots[room.argmax()]))
    return letters


def _name(k: int) -> str:
    return chr(ord("a") + k % 26) * (1 + k // 26)


@styled
def projection_figure(
    diagrams: Mapping[str, Diagram],
    trajectories: Mapping[str, ArrayLike] | None = None,
    neurons: Sequence[int] | None = None,
    outputs: bool = False,
) -> Exhibit:
    """The titled diagrams' branches, and beside them the same with titled `trajectories` over them.

    Each trajectory has a state in each row. The axes are up to three `neurons`, counted from 1: by
    default the slowest. A lone neuron is drawn against its own output.
    """
    size = marks.common_size(diagrams)
    shown = list(diagrams.values())
    circuit = shown[0].circuit
    if len(varied := {diagram.vary for diagram in shown}) > 1:
        raise InputError(f"One scale of grey cannot stand for each of {sorted(varied)}.")
    if not isinstance(trajectories, Mapping | None):
        raise InputError("trajectories should map titles to arrays with a state in each row.")
    paths = {
        title: arguments.states(f"trajectories[{title!r}]", states, size, axes=2)
        for title, states in (trajectories or {}).items()
    }
    slowest = sorted(np.argsort(-circuit.time_constants, kind="stable")[:3] + 1)
    indices = arguments.neuron_indices(slowest if neurons is None else neurons, size, 1, 3)
    chosen = [(index, outputs) for index in indices]
    if len(chosen) == 1:
        chosen = [(indices[0], False), (indices[0], True)]

    def place(states: Floats, squashed: Floats) -> Floats:
        return np.column_stack([(squashed if out else states)[:, i] for i, out in chosen])

    placed = [[place(b.states, b.outputs) for b in diagram.branches] for diagram in shown]
    lines = {title: place(states, circuit.outputs(states)) for title, states in paths.items()}
    drawn = [*(curve for curves in placed for curve in curves), *lines.values()]
    points = np.vstack(drawn or [np.zeros(len(chosen))])
    margin = 0.08 * np.ptp(points, axis=0) + 0.02
    box = np.array([points.min(0) - margin, points.max(0) + margin])
    norm = Normalize(min(each.over[0] for each in shown), max(each.over[1] for each in shown))

    panels = 2 if lines else 1
    figure = Figure((8, 4.4 if lines else 5.2))
    labels = [marks.axis_label(*each) for each in chosen]
    camera = _clearest(box, placed)
    every = [_panel(figure, k + 1, panels, labels, camera) for k in range(panels)]
    for axes, (diagram, curves) in product(every, zip(shown, placed, strict=True)):
        for branch, curve in zip(diagram.branches, curves, strict=True):
            for rows, stable in marks.stretches(branch):
                _curve(axes, curve[rows], np.asarray(norm(branch.values[rows])), stable, box)
    for axes, (letter, spot) in product(every, _letters(placed, camera)):
        axes.text(
            *spot, letter, weight="bold", ha="center", va="center", path_effects=_HALO, zorder=5
        )
    named = [f"({_name(k)}) {title}" for k, title in enumerate(diagrams) if len(shown) > 1]
    if named:
        figure.suptitle(
            textwrap.fill("    ".join(n.replace(" ", "\xa0") for n in named), 110), size=9
        )
    keys = [marks.key("stable", color=GREY, linewidth=4)]
    if not all(branch.stable.all() for diagram in shown for branch in diagram.branches):
        keys.append(marks.key("unstable", color=GREY, linestyle=":", linewidth=2))
    styles = cycle((colour, dash) for dash in ("-", "--", "-.") for colour in _PATH_COLOURS)
    for (title, line), (colour, dash) in zip(lines.items(), styles, strict=False):
        every[-1].plot(*line.T, color=colour, linestyle=dash, zorder=3)
        every[-1].plot(*line[:1].T, "o", ms=4, mfc="white", mec=colour, zorder=4)
        every[-1].plot(*line[-1:].T, "o", ms=4, color=colour, zorder=4)
        keys.append(marks.key(str(title), color=colour, linestyle=dash))
    figure.colorbar(
        ScalarMappable(norm, _SHADES), ax=every, label=shown[0].vary, shrink=0.55, panchor=False
    )
    marks.legend_below(figure, keys)

    caption = f"Equilibria, shaded by {shown[0].vary}"
    caption += f": {'; '.join(named)}." if named else "."
    if lines:
        caption += " On the right, trajectories run over them from an open circle to a filled one."
    frames = [
        state_frame({"title": title, "step": np.arange(len(states))}, states, size)
        for title, states in paths.items()
    ]
    data = pd.concat([marks.diagram_data(diagrams), *frames], ignore_index=True)
    return Exhibit(
        "projection", "State space", caption + marks.incomplete_note(diagrams), figure, data
    )
