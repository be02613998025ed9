"""The marks and words that the figures of a circuit's dynamics share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from animat.circuit.ctrnn import Floats
from animat.dynamics import Branch, Diagram
from animat.errors import InputError
from animat.report.style import INK

STABLE: dict[str, Any] = {"linewidth": 1.7, "linestyle": "-"}
UNSTABLE: dict[str, Any] = {"linewidth": 0.9, "linestyle": (0, (3, 2))}
_BIFURCATIONS = {"fold": ("fold", "o"), "hopf": ("Hopf", "s"), "branch": ("branch point", "D")}


def bifurcation_mark(kind: str) -> dict[str, Any]:
    label, marker = _BIFURCATIONS[kind]
    return {"label": label, "marker": marker, "ls": "", "ms": 4.5, "mfc": "white", "mec": INK}


def key(label: str, **style: Any) -> Line2D:
    """An entry for a legend."""
    return Line2D([], [], **{"color": INK, "label": label, **style})


def legend_below(figure: Figure, handles: list[Any]) -> None:
    """One legend for all panels, without repeats."""
    distinct = list({handle.get_label(): handle for handle in handles}.values())
    if distinct:
        longest = max(len(handle.get_label()) for handle in distinct)
        rows = -(-len(distinct) // max(1, 115 // (longest + 9)))  # characters across the page
        figure.legend(handles=distinct, loc="outside lower center", ncols=-(-len(distinct) // rows))


def axis_label(index: int, outputs: bool) -> str:
    return f"{'output' if outputs else 'state'} of neuron {index + 1}"


def coordinates(branch: Branch, outputs: bool) -> Floats:
    return branch.outputs if outputs else branch.states


def stretches(branch: Branch) -> list[tuple[slice, bool]]:
    """The branch's rows, cut where its stability changes, and whether each part is stable."""
    stable = branch.stable_steps
    starts = [0, *(np.flatnonzero(np.diff(stable)) + 1)] if len(stable) else []
    ends = [*starts[1:], len(stable)]
    return [(slice(a, b + 1), bool(stable[a])) for a, b in zip(starts, ends, strict=False)]


def common_size(diagrams: Mapping[str, Diagram]) -> int:
    """The number of neurons, once it is checked that the diagrams can share a figure."""
    values = diagrams.values() if isinstance(diagrams, Mapping) else []
    if not values or not all(isinstance(diagram, Diagram) for diagram in values):
        raise InputError("diagrams should map one or more titles to results of bifurcations.")
    if len(sizes := {diagram.circuit.neurons for diagram in values}) > 1:
        raise InputError(f"Circuits of {sorted(sizes)} neurons cannot share one figure.")
    return int(sizes.pop())


def diagram_data(diagrams: Mapping[str, Diagram]) -> pd.DataFrame:
    frames = [each.frame().assign(title=title, vary=each.vary) for title, each in diagrams.items()]
    data = pd.concat(frames, ignore_index=True)
    return data[["title", "vary", *data.columns[:-2]]]


def incomplete_note(diagrams: Mapping[str, Diagram]) -> str:
    titles = [title for title, diagram in diagrams.items() if not diagram.complete]
    return f" Branches may be missing from: {'; '.join(titles)}." if titles else ""
