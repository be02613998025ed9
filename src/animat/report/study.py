"""A study's sentences and figures."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from animat.report.findings import listed
from animat.report.style import BLUE, COLOURS, GREY, INK, RED, Exhibit, styled
from animat.statistics import Estimate

MOST_DRAWN = 32  # conditions
_MOST_DOTS = 200  # in a condition


def _interval(row: Any) -> str:
    if row["measure"] == "successful":
        count = round(row["mean"] * row["runs"])
        return f"{count} of {row['runs']} [{row['low']:.0%}, {row['high']:.0%}]"
    return Estimate(*row[["mean", "low", "high"]]).text(".3f")


def rows(summary: pd.DataFrame, measures: Iterable[str], most: int) -> list[list[str]]:
    """A row for each of the first conditions, after the header."""
    names = summary.condition.unique()
    kept = summary[summary.condition.isin(names[:most])]
    cells = {(row.condition, row.measure): _interval(row) for _, row in kept.iterrows()}
    header = [each for each in ("successful", *measures) if each in set(kept.measure)]
    body = [[name, *(cells.get((name, each), "") for each in header)] for name in names[:most]]
    rest = [[f"{len(names) - most:,} more in summary.csv", *[""] * len(header)]]
    return [["condition", *header], *body, *rest * (len(names) > most)]


def rule(bars: Mapping[str, float]) -> str:
    needs = (f"{name} ≥ {bar:g}" for name, bar in bars.items())
    return f"A run is successful with {listed(needs)}." if bars else ""


def finding(summary: pd.DataFrame, measure: str) -> str:
    rates, means = (summary[summary.measure == name] for name in ("successful", measure))
    parts = []
    if len(rates):
        count = round((rates["mean"] * rates.runs).sum())
        parts.append(f"{count:,} of {rates.runs.sum():,} runs were successful.")
    if len(means) == 1:
        parts.append(f"The mean {measure} is {_interval(means.iloc[0])}.")
    elif len(means):
        top = means.nlargest(1, "mean").iloc[0]
        parts.append(f"The mean {measure} is highest with {top.condition}: {_interval(top)}.")
    return " ".join(parts) or f"No run has a finite {measure}."


def on_effects(effects: pd.DataFrame, measure: str) -> list[str]:
    if (pairs := effects[effects.measure == measure]).empty:
        return []
    if (clear := pairs[(pairs.low > 0) | (pairs.high < 0)]).empty:
        return [f"No difference in {measure} is clear: every interval includes 0."]
    top = clear.iloc[int(clear.difference.abs().argmax())]
    return [
        f"{len(clear):,} of {len(pairs):,} differences in {measure} have intervals that exclude 0. "
        f"The largest is {top.difference:+.3f} [{top.low:+.3f}, {top.high:+.3f}], for "
        f"{top.condition} against {top.baseline}."
    ]


def _by_condition(names: Sequence[str], panels: int) -> tuple[Figure, Sequence[Axes]]:
    figure = Figure((8, 1.1 + 0.32 * len(names)))
    row = figure.subplots(1, panels, sharey=True, squeeze=False)[0]
    row[0].set_yticks(range(len(names)), [name[:60] for name in names])
    row[0].set_ylim(len(names) - 0.5, -0.5)
    return figure, list(row)


def _bars(means: pd.DataFrame) -> Any:
    return np.abs(means[["low", "high"]].to_numpy().T - means["mean"].to_numpy())


@styled
def outcomes_figure(runs: pd.DataFrame, summary: pd.DataFrame, measures: Sequence[str]) -> Exhibit:
    names = list(runs.condition.unique())
    panels = ["successful"] * bool(runs.successful.notna().any()) + list(measures)
    figure, row = _by_condition(names, len(panels))
    dots = runs.groupby("condition").head(_MOST_DOTS)
    height = dots.condition.map(names.index) + np.random.default_rng(0).uniform(
        -0.2, 0.2, len(dots)
    )
    for axes, measure in zip(row, panels, strict=True):
        means = summary[(summary.measure == measure) & summary.condition.isin(names)]
        places = means.condition.map(names.index)
        axes.errorbar(means["mean"], places, xerr=_bars(means), fmt="D", color=INK, ms=4, zorder=3)
        axes.set_xlabel(measure)
        if measure == "successful":
            axes.set_xlim(-0.03, 1.03)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        elif measure in dots:
            axes.scatter(dots[measure].astype(float), height, 12, BLUE, alpha=0.5, lw=0)
    caption = "A dot is one run. A diamond is the mean, with its 95% interval."
    return Exhibit("outcomes", "Outcomes", caption, figure)  # its data is runs.csv


@styled
def grid_figure(
    runs: pd.DataFrame, summary: pd.DataFrame, factors: Sequence[str], measures: Sequence[str]
) -> Exhibit:
    *others, across = factors
    design = runs.drop_duplicates("condition")[["condition", *factors]].astype(str)
    levels, lines = list(design[across].unique()), list(design.groupby(others, sort=False))
    figure = Figure((8, 3.4))
    row = figure.subplots(1, len(measures), squeeze=False)[0]
    for axes, measure in zip(row, measures, strict=True):
        for i, (colour, (key, members)) in enumerate(zip(COLOURS, lines, strict=False)):
            means = members.merge(summary[summary.measure == measure], on="condition")
            places = means[across].map(levels.index) + 0.04 * (i - min(len(lines), 8) / 2 + 0.5)
            label = ", ".join(map(str, key))[:40]
            axes.errorbar(
                places, means["mean"], _bars(means), fmt="o-", c=colour, ms=4, label=label
            )
        ticks = range(0, len(levels), -(-len(levels) // 12))
        slant: Any = {"rotation": 30, "ha": "right"} if max(map(len, levels)) > 6 else {}
        axes.set_xticks(ticks, [levels[i][:40] for i in ticks], **slant)
        axes.set(xlabel=across, ylabel=measure)
    keys = row[0].get_legend_handles_labels()
    figure.legend(*keys, title=", ".join(others)[:40], loc="outside right center")
    caption = "Means over seeds, with 95% intervals."
    caption += f" Only the first {len(COLOURS)} lines are drawn." * (len(lines) > len(COLOURS))
    return Exhibit("grid", "The grid", caption, figure)  # its data is summary.csv


@styled
def stages_figure(runs: pd.DataFrame, stages: int) -> Exhibit:
    """Fig. 2A of Izquierdo & Harvey."""
    names = list(runs.condition.unique())
    counts = pd.crosstab(runs.condition, runs.stage.astype(int))
    counts = counts.reindex(index=names, columns=range(1, stages + 1), fill_value=0)
    shares = counts.div(counts.sum(axis=1), axis=0)
    figure, (axes,) = _by_condition(names, 1)
    for stage, shade in zip(shares, np.linspace(0.12, 0.95, stages), strict=True):
        left, colour = (shares.cumsum(axis=1) - shares)[stage], mpl.colormaps["Blues"](shade)
        bars = axes.barh(range(len(names)), shares[stage], 0.75, left, color=colour, label=stage)
        labels = [
            str(n) if share > 0.03 else ""
            for n, share in zip(counts[stage], shares[stage], strict=True)
        ]
        axes.bar_label(bars, labels, label_type="center", color="white" if shade > 0.5 else INK)
    axes.set(xlabel="share of runs", xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(title="furthest stage", loc="outside upper center", ncols=stages)
    figure.set_figheight(figure.get_figheight() + 0.4)
    caption = "How many runs got as far as each stage of shaping, and no further."
    return Exhibit(
        "stages", "Stages reached", caption, figure, counts.rename(columns=str).reset_index()
    )


@styled
def circuits_figure(runs: pd.DataFrame, anatomies: Sequence[Mapping[str, Any]]) -> Exhibit:
    names = list(runs.condition.unique())
    groups = runs.groupby("condition")
    spread = (groups.cumcount() + 0.5) / groups.seed.transform("size") - 0.5
    heights = runs.condition.map(names.index) + 0.7 * spread
    data = pd.DataFrame(
        [
            (name, seed, number, tau, number in anatomy["memory_neurons"], height)
            for name, seed, anatomy, height in zip(
                runs.condition, runs.seed, anatomies, heights, strict=True
            )
            for number, tau in enumerate(anatomy["time_constants"], 1)
        ],
        columns=["condition", "seed", "neuron", "time_constant", "holds_memory", "height"],
    )
    figure, (axes,) = _by_condition(names, 1)
    figure.set_figheight(min(12, 1.1 + 0.7 * len(names)))
    axes.hlines(heights, runs.fastest_tau, runs.slowest_tau, GREY, lw=0.3)
    for holds, dots in data.groupby("holds_memory"):
        colour, label = (RED, "holds the memory") if holds else (BLUE, "neuron")
        axes.scatter(dots.time_constant, dots.height, 14, colour, lw=0, label=label, zorder=3)
    axes.set(xscale="log", xlabel="time constant")
    plain = FuncFormatter(lambda value, _: f"{value:g}")
    narrow = data.time_constant.max() < 10 * data.time_constant.min()
    axes.xaxis.set(major_formatter=plain, minor_formatter=plain if narrow else NullFormatter())
    figure.legend(loc="outside right center")
    caption = "Each line is one circuit, with a dot for each neuron."
    return Exhibit("time_constants", "Time constants", caption, figure, data.drop(columns="height"))
