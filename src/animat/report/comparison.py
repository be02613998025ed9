"""Fitness over generations, for several conditions."""

import itertools

import pandas as pd
from matplotlib.figure import Figure

from animat.report.style import COLOURS, Exhibit, styled


def _rows(names: list[str]) -> list[list[str]]:
    """Too many for one row are parted by their first factor, or else evenly."""
    if len(names) <= 6:
        return [names]
    rows = [list(row) for _, row in itertools.groupby(names, lambda name: name.split(", ")[0])]
    if len(rows) <= 6 and max(map(len, rows)) <= len(COLOURS):
        return rows
    return [names[i : i + len(COLOURS)] for i in range(0, len(names), len(COLOURS))]


@styled
def comparison_figure(name: str, title: str, caption: str, curves: pd.DataFrame) -> Exhibit:
    """`curves` has condition, fitness (best or mean), generation, value, low and high."""
    rows = _rows(list(curves.condition.unique()))
    figure = Figure((8, 0.6 + 2.2 * len(rows)))
    grid = figure.subplots(len(rows), 2, sharey=True, squeeze=False)
    for pair, conditions in zip(grid, rows, strict=True):
        for axes, (kind, panel) in zip(pair, curves.groupby("fitness"), strict=True):
            for colour, condition in zip(COLOURS, conditions, strict=False):
                line = panel[panel.condition == condition]
                axes.fill_between(line.generation, line.low, line.high, fc=colour, alpha=0.2)
                style = "-" if len(line) > 1 else "o"
                axes.plot(
                    line.generation, line.value, style, c=colour, lw=0.9, label=condition[:50]
                )
            axes.set(title=f"the population's {kind}", xlabel="generation")
            axes.margins(x=0)
        pair[0].set_ylabel("fitness")
        pair[1].legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)
    low, high = min(0, curves.value.min()), max(0, curves.value.max())
    if low < high:
        grid[0, 0].set_ylim(1.05 * low, 1.05 * high)
    return Exhibit(name, title, caption, figure, curves)
