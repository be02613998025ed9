"""Fitness over generations: Fig. 2B of Izquierdo & Harvey, and Figs. 5 to 8 of Damoulas et al."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from animat.report.style import BLUE, GREY, INK, RED, Exhibit, styled

_MOST_POINTS = 4000


@styled
def fitness_figure(history: pd.DataFrame, restarts: Sequence[int], gate: float | None) -> Exhibit:
    figure = Figure((8, 3))
    axes = figure.subplots()
    size = -(-len(history) // _MOST_POINTS)
    shown = history.groupby(history.generation // size).mean()
    marker = "o" if len(shown) < 20 else ""
    axes.plot(shown.generation, shown["mean"], color=GREY, lw=0.7, marker=marker, label="mean")
    axes.plot(shown.generation, shown.best, color=INK, lw=0.7, marker=marker, label="best")
    caption = "Best and mean fitness in each generation"
    caption += f", averaged over {size} at a time." if size > 1 else "."
    if gate is not None:
        axes.axhline(gate, color=GREY, lw=0.7, ls=":", label="gate")
        changes = history[np.diff(history.stage, prepend=1) > 0]
        edge = axes.get_xaxis_transform()
        axes.vlines(changes.generation, 0, 1, BLUE, "--", lw=0.7, transform=edge, label="new stage")
        # Where changes crowd together, the last of them gets the label.
        clear = np.diff(changes.generation, append=np.inf) > len(history) / 90
        for generation, stage in changes[clear][["generation", "stage"]].to_numpy():
            axes.text(generation, 1.01, str(stage), color=BLUE, ha="center", transform=edge)
        caption += " The task gets harder at each numbered stage, which begins at the gate."
    if restarts:
        axes.vlines(
            restarts, 0, 1, RED, lw=0.9, transform=axes.get_xaxis_transform(), label="restart"
        )
        caption += " The search starts afresh when it stalls."
    axes.set(xlabel="generation", ylabel="fitness")
    axes.margins(x=0.005)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    figure.legend(loc="outside right center")
    return Exhibit("fitness", "Evolution", caption, figure)
