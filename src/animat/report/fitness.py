"""Fitness over generations: Fig. 2B of Izquierdo & Harvey, and Figs. 5 to 8 of Damoulas et al."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from animat.report.style import BLUE, GREEN, GREY, INK, RED, Exhibit, styled

_MOST_POINTS, _MOST_RESTARTS = 2000, 30


def _curves(axes: Axes, history: pd.DataFrame) -> None:
    size = -(-len(history) // _MOST_POINTS)
    shown = history.groupby(history.generation // size).mean()
    marker = "o" if len(shown) < 20 else ""
    axes.plot(shown.generation, shown["mean"], color=GREY, lw=0.7, marker=marker, label="mean")
    axes.plot(shown.generation, shown.best, color=INK, lw=0.7, marker=marker, label="best")
    axes.set(xlabel="generation" + f" (means of {size})" * (size > 1), ylabel="fitness")
    axes.margins(x=0.005)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _mark(axes: Axes, generations: Any, colour: str, line: str, label: str) -> None:
    if len(generations):
        edge = axes.get_xaxis_transform()
        axes.vlines(generations, 0, 1, colour, line, lw=0.7, transform=edge, label=label)  # type: ignore[arg-type]


def _stages(axes: Axes, attempt: pd.DataFrame, gate: float) -> None:
    axes.axhline(gate, color=GREY, lw=0.7, ls=":", label="gate")
    changes = attempt[attempt.stage.diff() > 0]
    _mark(axes, changes.generation, BLUE, "--", "new stage")
    # Where changes crowd together, the last of them gets the label.
    clear = np.diff(changes.generation, append=np.inf) > len(attempt) / 60
    for generation, stage in changes[clear][["generation", "stage"]].to_numpy():
        axes.text(
            generation,
            1.01,
            str(stage),
            color=BLUE,
            ha="center",
            transform=axes.get_xaxis_transform(),
        )


@styled
def fitness_figure(
    history: pd.DataFrame, restarts: Sequence[int], gate: float | None, new_worlds: Sequence[int]
) -> Exhibit:
    figure = Figure((8, 4.6 if restarts else 3))
    column = figure.subplots(
        1 + bool(restarts), squeeze=False, height_ratios=[2, 1][: 1 + bool(restarts)]
    )[:, 0]
    attempts = [
        rows for _, rows in history.groupby(np.searchsorted(restarts, history.generation, "right"))
    ]
    furthest = max(reversed(attempts), key=lambda rows: rows.stage.max())
    _curves(column[0], furthest)
    caption = "Best and mean fitness in each generation."
    if gate is not None:
        _stages(column[0], furthest, gate)
        caption += " The task gets harder at each numbered stage, which begins at the gate."
    _mark(column[-1], new_worlds, GREEN, "--", "world changes")
    if restarts:
        _curves(column[1], history)
        _mark(column[1], restarts if len(restarts) <= _MOST_RESTARTS else [], RED, "-", "restart")
        ends = furthest.generation.iloc[[0, -1]]
        column[1].axvspan(*ends, color=BLUE, alpha=0.15, lw=0, label="shown above")
        caption += " Above is the last attempt to get furthest; below, the whole search."
    keys = {
        label: key
        for axes in column
        for key, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(list(keys.values()), list(keys), loc="outside right center")
    return Exhibit("fitness", "Evolution", caption, figure)  # its data is history.csv
