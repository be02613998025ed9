"""Fitness over generations, for several conditions."""

import pandas as pd
from matplotlib.figure import Figure

from animat.report.style import COLOURS, Exhibit, styled


@styled
def comparison_figure(name: str, title: str, caption: str, curves: pd.DataFrame) -> Exhibit:
    """`curves` has condition, fitness (best or mean), generation, value, low and high."""
    figure = Figure((8, 2.8))
    row = figure.subplots(1, 2, sharey=True)
    for axes, (kind, panel) in zip(row, curves.groupby("fitness"), strict=True):
        for colour, (condition, rows) in zip(COLOURS, panel.groupby("condition"), strict=False):
            axes.fill_between(rows.generation, rows.low, rows.high, fc=colour, alpha=0.2)
            axes.plot(rows.generation, rows.value, color=colour, lw=0.9, label=condition)
        axes.set(title=f"the population's {kind}", xlabel="generation")
        axes.margins(x=0)
    row[0].set(ylabel="fitness", ylim=(0, 1.05 * curves.value.max()))
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside right center")
    return Exhibit(name, title, caption, figure, curves)
