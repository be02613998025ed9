"""Bifurcation diagrams, side by side."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from animat.dynamics import Diagram
from animat.dynamics.arguments import neuron_indices
from animat.report import dynamics_marks as marks
from animat.report.dynamics_plane import phase_plane_figure
from animat.report.dynamics_projection import projection_figure
from animat.report.style import INK, PALE, Exhibit, styled

__all__ = ["bifurcation_figure", "phase_plane_figure", "projection_figure"]

_MOST_COLUMNS, _USUAL_ROWS, _MOST_ROWS = 5, 4, 8
_MULTISTABLE: dict[str, Any] = {"facecolor": PALE, "label": "several stable states"}
_RESTLESS: dict[str, Any] = {"facecolor": "#fbe9c6", "label": "no stable equilibrium"}


def _panel(axes: Axes, diagram: Diagram, index: int, outputs: bool) -> list[Any]:
    """Draws one neuron of one diagram, and returns what the legend needs."""
    keys: list[Any] = []
    for branch in diagram.branches:
        height = marks.coordinates(branch, outputs)[:, index]
        for rows, stable in marks.stretches(branch):
            style = marks.STABLE if stable else marks.UNSTABLE
            label = "stable" if stable else "unstable"
            keys += axes.plot(branch.values[rows], height[rows], color=INK, label=label, **style)
        for kind in np.unique(branch.kinds[branch.kinds != ""]):
            at = branch.kinds == kind
            keys += axes.plot(
                branch.values[at], height[at], zorder=3, **marks.bifurcation_mark(kind)
            )
    for low, high, count in diagram.intervals:
        if count > 1 or (count == 0 and diagram.complete):
            shade = _MULTISTABLE if count else _RESTLESS
            axes.axvspan(low, high, linewidth=0, zorder=0, **shade)
            keys.append(Patch(**shade))
    axes.set_xlim(diagram.over)
    if outputs:
        axes.set_ylim(-0.05, 1.05)
    return keys


@styled
def bifurcation_figure(
    diagrams: Mapping[str, Diagram], neurons: Sequence[int] | None = None, outputs: bool = False
) -> Exhibit:
    """A column for each titled diagram, and a row for each of `neurons`, counted from 1.

    By default these are the first four. It plots their states, or else their `outputs`.
    """
    size = marks.common_size(diagrams)
    neurons = range(1, min(size, _USUAL_ROWS) + 1) if neurons is None else neurons
    indices = neuron_indices(neurons, size, 1, _MOST_ROWS)
    blocks = -(-len(diagrams) // _MOST_COLUMNS)
    columns, rows = -(-len(diagrams) // blocks), len(indices)
    figure = Figure((8, 0.3 + blocks * (0.9 + max(1.25 * rows, 2.2))))
    grid = figure.subplots(blocks * rows, columns, squeeze=False, sharex=False)
    stacks = [grid[b * rows : (b + 1) * rows, c] for b in range(blocks) for c in range(columns)]
    keys = []
    for k, (title, diagram) in enumerate(diagrams.items()):
        for axes, first, index in zip(stacks[k], stacks[0], indices, strict=True):
            if k:
                axes.sharey(first)
            keys += _panel(axes, diagram, index, outputs)
            axes.tick_params(labelleft=k % columns == 0, labelbottom=axes is stacks[k][-1])
            axes.locator_params(nbins=max(2, 8 // columns), axis="x")
            axes.locator_params(nbins=4, axis="y")
            if k % columns == 0:
                axes.set_ylabel(marks.axis_label(index, outputs))
        stacks[k][0].set_title(textwrap.fill(str(title), 100 // columns))
        stacks[k][-1].set_xlabel(diagram.vary)
    for stack in stacks[len(diagrams) :]:
        for axes in stack:
            axes.remove()
    figure.align_ylabels()
    marks.legend_below(figure, sorted(keys, key=lambda key: isinstance(key, Patch)))
    varied = " or ".join(dict.fromkeys(diagram.vary for diagram in diagrams.values()))
    caption = f"The circuit's equilibria with {varied} held at each value in turn."
    caption += marks.incomplete_note(diagrams)
    return Exhibit("bifurcations", "Equilibria", caption, figure, marks.diagram_data(diagrams))
