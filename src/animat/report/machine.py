"""The diagram of a state machine: Fig. 5C of Izquierdo & Harvey (2007)."""

import itertools
import textwrap

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, FancyArrowPatch

from animat.circuit.ctrnn import Floats
from animat.experiments import Machine
from animat.report.circuit import arc
from animat.report.style import COLOURS, INK, Exhibit, styled

_RAREST, _BEND = 0.01, 0.16  # share of transitions that earns an arrow; and its curve
_ALONG = np.array([[0.5, 0.42, 0.58, 0.34, 0.66, 0.27, 0.73]]).T  # where a label may go
_RING = np.array([3.1, 1.9])


def drawn_transitions(machine: Machine) -> pd.DataFrame:
    """The common transitions, with all the inputs between two states on one row."""
    every = machine.transitions
    usual = every.seen >= _RAREST * every.seen.sum()
    typical = every.seen >= 0.1 * every.groupby("input").seen.transform("sum")  # of a rare input
    common = every[usual | (typical & (every.seen >= 20)) | (every.state == "birth")]
    moving = common[common.state != common.next]
    return pd.DataFrame(moving.groupby(["state", "next"]).input.agg(",\n".join)).reset_index()


def layout(machine: Machine) -> dict[str, Floats]:
    """States on a ring, in the order that keeps arrows shortest, and birth just outside it."""
    names, arrows = list(machine.states.state), drawn_transitions(machine)
    angles = np.pi - 2 * np.pi * np.arange(len(names)) / len(names)
    ring = np.c_[np.cos(angles), np.sin(angles)] * _RING
    pairs = [(a, b) for a, b in zip(arrows.state, arrows.next, strict=True) if a != "birth"]

    def length(order: list[str]) -> float:
        return sum(np.hypot(*(ring[order.index(a)] - ring[order.index(b)])) for a, b in pairs)

    for _, (i, j) in itertools.product(range(4), itertools.combinations(range(len(names)), 2)):
        swapped = names.copy()
        swapped[i], swapped[j] = names[j], names[i]
        names = min(names, swapped, key=length)
    places = dict(zip(names, ring, strict=True))
    first = np.mean([places[name] for name in arrows.next[arrows.state == "birth"]], axis=0)
    return places | {"birth": np.where(first + 1e-9 > 0, 1, -1) * (_RING + np.array([0.55, 0.3]))}


def meanings(machine: Machine) -> dict[str, str]:
    """A few words for each state."""
    found = {}
    for state in machine.states.to_dict("records"):
        choice = "" if state["kind"] == "interactive" else state["chooses"]
        meaning = state["trend"] or (f"chooses\n{choice}" if choice else "")
        if not meaning and not machine.remembers:  # with no memory to show, say when it holds
            meaning = textwrap.fill(state["usual_input"], 10)
        found[state["state"]] = meaning
    return found


@styled
def machine_figure(machine: Machine, caption: str = "") -> Exhibit:
    figure = Figure((8, 5))
    axes = figure.subplots()
    places = layout(machine)
    colours = dict(zip(sorted(set(machine.states.chooses) - {""}), COLOURS, strict=False))
    scale = min(1.0, (7 / len(machine.states)) ** 0.5)
    shapes = {"birth": Ellipse(tuple(places["birth"]), 0.55, 0.4, fc="white", ec=INK, lw=0.7)}
    labels = {name: f"{name}\n{text}".strip() for name, text in meanings(machine).items()}
    labels["birth"] = "birth"
    for state in machine.states.to_dict("records"):
        name, active = state["state"], state["kind"] == "interactive"
        choice = "" if active else state["chooses"]
        width, height = (1.45 * scale, 0.7 * scale) if active else (0.95 * scale,) * 2
        fill = (colours[choice], 0.25) if choice else "#f0f0f0"
        shapes[name] = Ellipse(
            tuple(places[name]), width, height, fc=fill, ec=INK, ls="--" if active else "-"
        )
    for name, shape in shapes.items():
        axes.add_patch(shape)
        axes.text(
            places[name][0],
            places[name][1],
            labels[name],
            ha="center",
            va="center",
            size=8.5 * scale,
        )
    taken = [place + np.array([0, up]) for place in places.values() for up in (-0.25, 0.25)]
    for source, target, inputs in drawn_transitions(machine).to_numpy():
        start, end = places[source], places[target]
        arrow = FancyArrowPatch(
            tuple(start),
            tuple(end),
            patchA=shapes[source],
            patchB=shapes[target],
            connectionstyle=f"arc3,rad={_BEND}",
            arrowstyle="-|>",
            mutation_scale=12,
            color=INK,
            lw=0.9,
        )
        axes.add_patch(arrow)
        spots = arc(start, end, _BEND, _ALONG)
        # Labels are wide, so a gap across counts for less than one above or below.
        room = np.linalg.norm((spots[:, None] - np.array(taken)) * [0.3, 1], axis=2).min(axis=1)
        x, y = spot = spots[np.minimum(room, 0.45).argmax()]
        taken.append(spot)
        box = {"fc": "white", "ec": "none", "pad": 0.6, "alpha": 0.9}
        axes.text(x, y, inputs, ha="center", va="center", size=7.5, bbox=box)
    low, high = (f([y for _, y in places.values()]) + pad for f, pad in ((min, -0.7), (max, 0.7)))
    axes.set(xlim=(-4.05, 4.05), ylim=(low, high), aspect="equal")
    figure.set_figheight(high - low)
    axes.set_axis_off()
    title = f"The {'interactive' if machine.interactive else 'plain'} state machine"
    return Exhibit("machine", title, caption, figure, machine.transitions)
