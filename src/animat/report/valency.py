"""Figures of a homeostatic agent: its rewards, its valencies, its drives and its learning."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from animat.report.style import BLUE, COLOURS, GREY, INK, RED, Exhibit, styled
from animat.valency import Valency
from animat.valency.portrait import Portrait
from animat.valency.world import STATES

MOST_DRIVES = 4  # that are drawn
EFFECT = {-1: "lowers", 0: "rests", 1: "raises"}


def _maps(tables: pd.DataFrame, column: str, mark_best: bool) -> Figure:
    """A state-by-behaviour map for each drive and world."""
    tables = tables[tables.drive <= MOST_DRIVES]
    drives = tables.drive.max()
    figure = Figure((8, 0.5 + 1.25 * drives))
    grid = figure.subplots(drives, 2, sharex=True, squeeze=False)
    low, high = tables[column].min(), tables[column].max()
    panels: Any = tables.groupby(["world", "drive"], sort=False)
    for axes, ((world, drive), rows) in zip(grid.T.flat, panels, strict=True):
        cells = rows[column].to_numpy().reshape(STATES, -1).T
        edges = np.arange(STATES + 1) + 0.5, np.arange(4) - 0.5
        mesh = axes.pcolormesh(*edges, cells, cmap="Blues", vmin=low, vmax=high + 1e-9)
        for (behaviour, state), value in np.ndenumerate(cells):
            colour = "white" if value > low + 0.6 * (high - low) else INK
            label = f"{value:.2f}" if abs(value) < 1 and value % 1 else f"{value:.3g}"
            axes.text(state + 1, behaviour, label, ha="center", va="center", size=6.5, color=colour)
        if mark_best:
            behaviours, states = np.nonzero(cells == cells.max(axis=0))
            axes.bar(states + 1, 0.9, 0.92, behaviours - 0.45, fill=False, ec=RED, lw=1.2)
        axes.set_yticks(range(3), [f"{i}: {EFFECT[e]}" for i, e in enumerate(rows.effect[:3])])
        axes.set(title=f"drive {drive}, {world} world", xticks=range(1, STATES + 1))
    grid[-1, 0].set_xlabel("state")
    grid[-1, 1].set_xlabel("state")
    figure.supylabel("behaviour", size=9)
    figure.colorbar(mesh, ax=grid, label=column, pad=0.01)
    return figure


def _competition(task: Valency, levels: pd.DataFrame) -> Figure:
    figure = Figure((8, 2.7))
    row = figure.subplots(1, 2, sharey=True)
    for axes, (world, rows) in zip(row, levels.groupby("world", sort=False), strict=True):
        for drive in range(1, min(task.drives, MOST_DRIVES) + 1):
            lives = rows[rows.drive == drive].pivot(index="step", columns="life", values="level")
            colour, dashes = COLOURS[drive - 1], ("-", "--", ":", "-.")[drive - 1]
            axes.fill_between(
                lives.index, lives.min(axis=1), lives.max(axis=1), fc=colour, alpha=0.15
            )
            axes.plot(lives[0], color=colour, ls=dashes, label=f"drive {drive}")
        if task.invert_within:
            inversions = np.arange(task.invert_within, task.steps, task.invert_within)
            axes.vlines(inversions, 0, 1.05, GREY, lw=0.4, label="inversion", zorder=0)
        axes.set(title=f"{world} world", xlabel="step", ylim=(0, 1.05))
        axes.xaxis.get_major_locator().set_params(integer=True)
    row[0].set_ylabel("level")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def _learning(task: Valency, curves: pd.DataFrame) -> Figure:
    figure = Figure((8, 2.7))
    axes = figure.subplots()
    styles = (BLUE, "o-"), (RED, "s--")
    for (world, rows), (colour, line) in zip(
        curves.groupby("world", sort=False), styles, strict=True
    ):
        axes.fill_between(rows.episodes, rows.low, rows.high, fc=colour, alpha=0.15)
        axes.plot(rows.episodes, rows["mean"], line, color=colour, ms=3, label=f"{world} world")
    if task.optimum is not None:
        axes.axhline(task.optimum, color=GREY, lw=0.7, ls=":", label="best possible")
    axes.set_xscale("symlog", linthresh=1, linscale=0.4)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="episodes lived", ylabel="fitness", ylim=(0, 10.5 * task.drives))
    axes.set_xlim(0, max(1, task.episodes) * 1.1)
    figure.legend(loc="outside right center")
    return figure


@styled
def valency_figures(task: Valency, portrait: Portrait) -> list[Exhibit]:
    tables, levels, curves = portrait
    lives = levels.life.nunique()
    more = f" The data file has all {task.drives} drives." if task.drives > MOST_DRIVES else ""
    exhibits = []
    if task.learns:
        origin = "designed" if task.model == "drive_reduction" else "evolved"
        caption = f"The {origin} reward that each behaviour earns in each state."
        figure = _maps(tables, "reward", mark_best=False)
        exhibits.append(Exhibit("rewards", "The reward function", caption + more, figure, tables))
    origin = "that one life learns" if task.learns else "that the genes fix"
    caption = f"The Q-values {origin}. The agent takes a behaviour outlined in red.{more}"
    exhibits.append(
        Exhibit("valencies", "Valencies", caption, _maps(tables, "value", True), tables)
    )
    caption = f"The drives in one competition, and their range over {lives} lives.{more}"
    exhibits.append(
        Exhibit("drives", "The competition", caption, _competition(task, levels), levels)
    )
    caption = (
        f"Fitness if the competition came at each age: the mean of {lives} lives, "
        "with its 95% interval." + ("" if task.learns else " Model 2 does not learn.")
    )
    exhibits.append(
        Exhibit("learning", "Learning in a life", caption, _learning(task, curves), curves)
    )
    return exhibits
