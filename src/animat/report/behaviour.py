"""What an agent does: its traces (Fig. 3 of Izquierdo & Harvey) and its paths."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Rectangle

from animat.circuit.ctrnn import Floats
from animat.report.style import BLUE, COLOURS, GREY, INK, KINDS, Exhibit, styled
from animat.simulation import Body, Box, Disc, Line, Shape, Task
from animat.simulation.recording import situation

Limits = tuple[float, float]

_MOST_TRACES = 14
_FAR = 1e4  # stands in for an infinite side


def environment_colours(names: Iterable[str | None]) -> dict[str, str]:
    return dict(zip(sorted(set(filter(None, names))), COLOURS, strict=False))


def _mark_trials(rows: Sequence[Axes], task: Task, life: pd.DataFrame) -> list[Patch]:
    """Draws the trials' edges, shades their environments, and returns the key to the shades."""
    trials = [rows for _, rows in life.groupby("trial")]
    names = [task.environment(situation(task, rows)[1]) for rows in trials]
    colours = environment_colours(names)
    spans = [(rows.time.iloc[0], rows.trial_duration.iloc[0]) for rows in trials]
    shades = [colours.get(name or "", "white") for name in names]
    for axes in rows:
        edge = axes.get_xaxis_transform()
        axes.broken_barh(spans, (0, 1), facecolors=shades, alpha=0.1, transform=edge)
        axes.vlines([start for start, _ in spans[1:]], 0, 1, GREY, ":", lw=0.6, transform=edge)
    return [Patch(color=colour, alpha=0.25, label=name) for name, colour in colours.items()]


def trace_labels(task: Task, neurons: int) -> dict[str, str]:
    """The columns of a recording that get a trace: as many as fit, and the motors first."""
    motors = {index % neurons: name for name, index in task.motors.items()}
    room = _MOST_TRACES - min(len(task.sensors), _MOST_TRACES // 2)
    shown = sorted(sorted(range(neurons), key=lambda i: i not in motors)[:room])
    labels = {name: name for name in task.sensors[: _MOST_TRACES // 2]}
    for i in shown:
        labels[f"output_{i + 1}"] = f"neuron {i + 1}" + (f"\n({motors[i]})" if i in motors else "")
    return labels


@styled
def traces_figure(task: Task, life: pd.DataFrame, neurons: int) -> Exhibit:
    labels = trace_labels(task, neurons)
    figure = Figure((8, 0.8 + 0.68 * len(labels)))
    rows = list(figure.subplots(len(labels), sharex=True, squeeze=False)[:, 0])
    for axes, (column, label) in zip(rows, labels.items(), strict=True):
        sensor = column in task.sensors
        axes.plot(life.time, life[column], color=INK if sensor else BLUE, lw=0.9)
        axes.set_ylabel(label, rotation=0, ha="right", va="center")
        if not sensor:
            axes.set(ylim=(-0.08, 1.08), yticks=(0, 1))
    caption = "Sensors (black) and neurons' outputs (blue). Dotted lines part the trials."
    if key := _mark_trials(rows, task, life):
        figure.legend(handles=key, loc="outside upper right", ncols=len(key))
        caption += " Shades show the environment, of which the agent is never told."
    if len(labels) < len(task.sensors) + neurons:
        caption += " The data file has the sensors and neurons that do not fit."
    rows[-1].set(xlabel="time", xlim=(0, max(life.time.iloc[-1], task.dt)))
    figure.align_ylabels()
    return Exhibit("traces", "One life", caption, figure, life)


def drawable(value: Any) -> Floats:
    """One of a shape's numbers, as an array with nothing infinite in it."""
    values: Floats = np.ravel(value).astype(float)
    return np.nan_to_num(values, nan=np.nan, posinf=_FAR, neginf=-_FAR)


def value_at(value: Any, row: int) -> float:
    """One of a shape's numbers, which may be constant or have a value for each row."""
    values = drawable(value)
    return float(values[min(row, len(values) - 1)])


def draw_scenery(axes: Axes, shape: Disc | Box | Line, row: int = -1) -> Artist:
    """Draws a shape as it is at a row: by default, where it ends up."""
    at = [value_at(value, row) for value in shape[:-2]]
    style: dict[str, Any] = {"color": KINDS[shape.kind], "label": shape.label}
    if isinstance(shape, Line):
        return axes.plot(at[::2], at[1::2], **style)[0]
    if isinstance(shape, Disc):
        return axes.add_patch(Circle((at[0], at[1]), at[2], alpha=0.35, lw=0, **style))
    left, right, bottom, top = at
    box = Rectangle((left, bottom), right - left, top - bottom, alpha=0.35, lw=0, **style)
    return axes.add_patch(box)


def view(trials: Sequence[Sequence[Shape]], cropped: float = 0.06) -> tuple[Limits, Limits]:
    """Limits across and up that hold the scenery, the starts, and most of every path."""
    xs: list[float] = []
    ys: list[float] = []
    paths = []
    for shape in (shape for shapes in trials for shape in shapes):
        if isinstance(shape, Body):
            paths.append(np.broadcast_arrays(np.atleast_1d(shape.x), shape.y, shape.radius))
            continue
        at = [np.ravel(value)[-1] for value in shape[:-2]]
        if isinstance(shape, Disc):
            at = [at[0] - at[2], at[0] + at[2], at[1] - at[2], at[1] + at[2]]
        across, up = (at[::2], at[1::2]) if isinstance(shape, Line) else (at[:2], at[2:])
        xs += across
        ys += up
    if paths:  # a lone wanderer should not shrink all the rest
        x, y, radius = np.concatenate(paths, axis=1)
        xs += [path[0][0] for path in paths]
        ys += [path[1][0] for path in paths]
        for values, path in (xs, x), (ys, y):
            values += [
                np.nanquantile(path - radius, cropped),
                np.nanquantile(path + radius, 1 - cropped),
            ]
    (left, right), (bottom, top) = (
        (min(finite, default=0), max(finite, default=0))
        for finite in ([v for v in values if np.isfinite(v)] for values in (xs, ys))
    )
    reach = max(right - left, top - bottom) or 1
    wide, tall = 0.6 * max(right - left, 0.8 * reach), 0.6 * max(top - bottom, 0.25 * reach)
    centre, level = (left + right) / 2, (bottom + top) / 2
    return (centre - wide, centre + wide), (level - tall, level + tall)


def draw_trials(axes: Axes, trials: Sequence[Sequence[Shape]]) -> None:
    """Each trial's path, over scenery that is drawn once however many trials share it."""
    seen = set()
    for shapes in trials:
        for shape in shapes:
            if isinstance(shape, Body):
                x, y = np.broadcast_arrays(np.atleast_1d(shape.x), shape.y)
                axes.plot(x, y, color=INK, lw=0.7, alpha=0.6)
                axes.plot(x[0], y[0], "o", ms=3, mfc="white", mec=INK, mew=0.6, label="start")
                axes.plot(x[-1], y[-1], "o", ms=3, color=INK, label="end")
            elif (key := tuple(np.ravel(value)[-1] for value in shape)) not in seen:
                seen.add(key)
                draw_scenery(axes, shape)


@styled
def paths_figure(
    panels: Sequence[Mapping[str, Sequence[Sequence[Shape]]]], caption: str, labels: Sequence[str]
) -> Exhibit:
    """`panels` has a row of titled panels for each environment, each with its trials' shapes."""
    columns = max(map(len, panels))
    across, up = view([t for titled in panels for trials in titled.values() for t in trials])
    height = min(3.2, 7.5 / columns * np.ptp(up) / np.ptp(across))
    figure = Figure((8, 0.9 + len(panels) * (height + 0.25)))
    grid = figure.subplots(len(panels), columns, sharex=True, sharey=True, squeeze=False)
    keys: dict[Any, Any] = {}
    for row, titled in zip(grid, panels, strict=True):
        for axes, (title, trials) in zip(row, titled.items(), strict=False):
            draw_trials(axes, trials)
            axes.set(title=title, aspect="equal")
            keys |= dict(zip(*reversed(axes.get_legend_handles_labels()), strict=True))
        row[0].set_ylabel(labels[1])
    grid[0, 0].set(xlim=across, ylim=up)
    for axes in grid[-1]:
        axes.set_xlabel(labels[0])
    figure.legend(list(keys.values()), list(keys), loc="outside lower center", ncols=len(keys) or 1)
    data = pd.DataFrame(
        [
            (title, path, x, y)
            for titled in panels
            for title, trials in titled.items()
            for path, shapes in enumerate(trials)
            for shape in shapes
            if isinstance(shape, Body)
            for x, y in np.broadcast(shape.x, shape.y)
        ],
        columns=["panel", "path", "x", "y"],
    )
    return Exhibit("paths", "Paths", caption, figure, data)
