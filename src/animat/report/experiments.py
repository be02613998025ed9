"""Figures of the behavioural experiments. A report passes its finding as the caption."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure

from animat.experiments import SearchCycle
from animat.report.style import BLUE, COLOURS, GREY, INK, ORANGE, Exhibit, styled

_MOST_BARS = 24


def _bars(axes: Axes, labels: Sequence[str], rows: pd.DataFrame, column: str) -> None:
    values = rows[column].to_numpy()
    errors = np.nan_to_num([values - rows.low, rows.high - values]).clip(0)
    axes.barh(range(len(rows)), values, xerr=errors, color=BLUE, error_kw={"lw": 0.8})
    axes.set_yticks(range(len(rows)), labels)
    axes.set_ylim(len(rows) - 0.5, -0.5)


@styled
def transplant_figure(transplants: pd.DataFrame, caption: str = "") -> Exhibit:
    shown = transplants.iloc[
        np.sort(np.argsort(-transplants.follows_donor.to_numpy())[:_MOST_BARS])
    ]
    figure = Figure((8, 1.1 + 0.2 * len(shown)))
    axes = figure.subplots()
    everyone = transplants["count"].max()
    labels = [
        "none" if not count else "all" if count == everyone else names.replace(" ", " and ")
        for names, count in zip(shown.neurons, shown["count"], strict=True)
    ]
    _bars(axes, labels, shown, "follows_donor")
    axes.plot(
        shown.after_pause,
        range(len(shown)),
        "D",
        color=ORANGE,
        mec=INK,
        mew=0.5,
        ms=4,
        clip_on=False,
        label=f"after a pause of {shown.pause.iloc[0]:g}",
    )
    figure.legend(loc="outside upper right")
    axes.set(xlim=(0, 1), xlabel="share of choices that follow the donor", ylabel="neurons moved")
    return Exhibit("transplants", "Where the memory is", caption, figure, transplants)


def _curves(frame: pd.DataFrame, legend: str, x_label: str, y_label: str) -> Figure:
    """The frame's columns are a name, a time, a share, and the ends of its interval."""
    figure = Figure((8, 2.6))
    axes = figure.subplots()
    name, time, share = frame.columns[:3]
    for i, (title, rows) in enumerate(frame.groupby(name)):
        colour, marker = COLOURS[i % len(COLOURS)], "os^D"[i % 4]
        axes.fill_between(rows[time], rows.low, rows.high, fc=colour, alpha=0.15)
        axes.plot(rows[time], rows[share], marker=marker, ms=3, color=colour, label=title)
    axes.axhline(0.5, color=GREY, lw=0.7, ls=":")
    axes.set(xscale="log", xlabel=x_label, ylabel=y_label, ylim=(-0.03, 1.03))
    axes.xaxis.set_major_formatter("{x:,g}")
    figure.legend(loc="outside right center", title=legend)
    return figure


@styled
def forgetting_figure(forgetting: pd.DataFrame, caption: str = "") -> Exhibit:
    figure = _curves(forgetting, "learned", "wait, in units of time", "share of right choices")
    return Exhibit("forgetting", "Forgetting", caption, figure, forgetting)


@styled
def reconditioning_figure(pairings: pd.DataFrame, caption: str = "") -> Exhibit:
    figure = _curves(pairings, "paired", "pairing, in units of time", "share of choices reversed")
    return Exhibit("reconditioning", "Reconditioning by pairing alone", caption, figure, pairings)


@styled
def start_map_figure(maps: pd.DataFrame, reads: str, caption: str = "") -> Exhibit:
    histories = maps.groupby("history", sort=False)
    figure = Figure((8, 2.9))
    row = figure.subplots(1, histories.ngroups, sharey=True, squeeze=False)[0]
    across, up = maps.columns[1:3]
    low, high = maps.final.min(), maps.final.max()
    # Most starts end in the same few places, which one stray should not wash out.
    norm = (
        CenteredNorm(0, float(maps.final.abs().quantile(0.95)))
        if low < 0 < high
        else Normalize(low, high)
    )
    for axes, (history, rows) in zip(row, histories, strict=True):
        grid = rows.pivot(index=up, columns=across, values="final")
        mesh = axes.pcolormesh(grid.columns, grid.index, grid, cmap="RdBu_r", norm=norm)
        title = history if history == "naive" else f"after {history}"
        axes.set(title=title, xlabel=f"starting {across}")
    row[0].set_ylabel(f"starting {up}")
    figure.colorbar(mesh, ax=row, label=f"mean final {reads}", pad=0.01)
    return Exhibit("start_maps", "Experience against the starting pose", caption, figure, maps)


@styled
def lesion_figure(lesions: pd.DataFrame, caption: str = "") -> Exhibit:
    fitness = lesions[lesions.measure == "fitness"]
    parts, cuts = fitness[fitness.kind != "connection"], fitness[fitness.kind == "connection"]
    if max(len(parts), len(cuts)) > _MOST_BARS:
        caption += f" Each panel has the {_MOST_BARS} largest effects, and the data file all."
    parts, cuts = (rows.loc[rows.change.abs().nlargest(_MOST_BARS).index] for rows in (parts, cuts))
    parts, cuts = parts.sort_index(), cuts.sort_values("change")
    figure = Figure((8, 0.9 + 0.16 * max(len(parts), len(cuts), 6)))
    row = figure.subplots(1, 2, sharex=True)
    for axes, rows, title in zip(row, (parts, cuts), ("held at its mean", "cut"), strict=True):
        if len(rows):
            _bars(axes, list(rows.name), rows, "change")
        axes.axvline(0, color=INK, lw=0.7)
        axes.set(title=title, xlabel="change in fitness")
    return Exhibit("lesions", "Lesions", caption, figure, lesions)


@styled
def cycle_figure(cycle: SearchCycle, sensors: Sequence[str], caption: str = "") -> Exhibit:
    life = cycle.life
    span = 4 * cycle.period if cycle.kind == "periodic" else np.ptp(life.t.to_numpy()) / 4
    life = life[life.t >= life.t.max() - span]
    varying = [name for name in sensors if life[name].std() > 0][:4]
    outputs = [name for name in life.columns if name.startswith("output_")][: len(COLOURS)]
    panels = [("senses", varying)] * bool(varying) + [("outputs", outputs)]
    figure = Figure((8, 0.6 + 1.4 * len(panels)))
    column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axes, (label, names) in zip(column, panels, strict=True):
        for i, name in enumerate(names):
            axes.plot(
                life.t, life[name], ls=("-", "--")[i % 2], label=name.replace("output_", "neuron ")
            )
        axes.set_ylabel(label)
        axes.margins(x=0)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    column[-1].set_xlabel("time")
    figure.align_ylabels()
    return Exhibit("cycle", "In the long run", caption, figure, life)
