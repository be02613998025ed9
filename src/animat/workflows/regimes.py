"""A circuit's dynamics in each input regime, set beside what its life makes of them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from animat import dynamics
from animat.circuit import Circuit
from animat.circuit.ctrnn import Floats
from animat.dynamics.field import random_states, tabulate
from animat.simulation import Regime, Task
from animat.simulation.rows import numbered

_MOST_DIAGRAMS, _LARGE = 5, 8  # a circuit of more neurons gets one diagram, since each is slow
_STARTS = 100


class Landscape(NamedTuple):
    diagrams: dict[str, dynamics.Diagram]
    # regime, inputs, kind, period, share of random starts, share of lived states, and the state
    attractors: pd.DataFrame
    telling: list[int]  # the neurons whose equilibria differ most, which are the ones to plot
    lyapunov: dynamics.Exponent
    plane: dynamics.PhasePlane | None


def effort(circuit: Circuit) -> tuple[int, float]:
    """How many starts to follow to their attractors, and for how long.

    A step costs the square of the neurons, so a large circuit gets less of both.
    """
    share = min(1, _LARGE / circuit.neurons)
    return max(10, round(_STARTS * share)), 500 * share * float(circuit.time_constants.max())


def regimes(circuit: Circuit, task: Task | None, lives: pd.DataFrame | None) -> dict[str, Regime]:
    """The task's own or, failing that, each sensor's range in life or a current into neuron 1."""
    sensors = list(circuit.sensor_weights)
    if task is not None and (declared := task.dissection().regimes) and sensors:
        return dict(declared)
    found = {}
    for name in sensors:
        if lives is None:
            found[name] = Regime(name, (-1, 1))
        elif (low := float(lives[name].min())) < (high := float(lives[name].max())):
            others = {other: float(f"{lives[other].median():.2g}") for other in sensors}
            found[name] = Regime(name, (low, high), {k: v for k, v in others.items() if k != name})
    reach = max(5.0, float(np.abs(circuit.weights[:, 0]).sum()))
    found = found or {"current into neuron 1": Regime("input_1", (-reach, reach))}
    return dict(list(found.items())[: _MOST_DIAGRAMS if circuit.neurons <= _LARGE else 1])


def _near(lives: pd.DataFrame, inputs: Mapping[str, float]) -> Any:
    near = np.ones(len(lives), bool)
    for name, value in inputs.items():
        near &= abs(lives[name] - value) <= 0.05 * np.ptp(lives[name].to_numpy())
    return near


def _typical(regime: Regime, circuit: Circuit, lives: pd.DataFrame | None) -> dict[str, float]:
    """The regime's inputs, with the varied one at its median in life, or else in the middle."""
    if regime.vary not in circuit.sensor_weights:
        return dict(regime.inputs)
    value = sum(regime.over) / 2
    if lives is not None:
        others = {k: regime.inputs.get(k, 0) for k in circuit.sensor_weights if k != regime.vary}
        met = lives[regime.vary][_near(lives, others) & lives[regime.vary].between(*regime.over)]
        value = float(f"{met.quantile(0.5, 'nearest'):.3g}") if len(met) else value
    return {**regime.inputs, regime.vary: value}


def _lived(lives: pd.DataFrame, inputs: Mapping[str, float], circuit: Circuit) -> Floats:
    """Some of the states that life holds when the senses are close to `inputs`."""
    near = _near(lives, {name: inputs.get(name, 0) for name in circuit.sensor_weights})
    states: Floats = lives.loc[near, numbered("state", circuit.neurons)].dropna().to_numpy()
    return states[:: len(states) // effort(circuit)[0] + 1]


def landscape(
    circuit: Circuit, task: Task | None, lives: pd.DataFrame | None, seed: int
) -> Landscape:
    chosen = regimes(circuit, task, lives)
    diagrams = {
        title: dynamics.bifurcations(circuit, regime.vary, regime.over, regime.inputs)
        for title, regime in chosen.items()
    }
    outputs = [b.outputs for diagram in diagrams.values() for b in diagram.branches]
    spread = np.ptp(np.vstack(outputs or [np.zeros(circuit.neurons)]), axis=0)
    telling, frames = sorted((np.argsort(-spread, kind="stable")[:4] + 1).tolist()), []
    starts, duration = effort(circuit)
    for title, regime in chosen.items():
        inputs = _typical(regime, circuit, lives)
        lived = np.empty((0, circuit.neurons)) if lives is None else _lived(lives, inputs, circuit)
        # One call for both kinds of start, so that they are sorted among the same attractors.
        anywhere = random_states(tabulate(circuit, inputs), starts, seed)
        basins = dynamics.basins(
            circuit, inputs, starts=np.vstack([anywhere, lived]), duration=duration
        )
        frame = basins.frame().drop(columns="share")
        if basins.unsettled > 0.5 or frame.empty:
            frame = pd.concat([frame, pd.DataFrame({"kind": ["none reached"]})], ignore_index=True)
        reached = basins.reached[:, None] == [*range(len(basins.attractors)), -1][: len(frame)]
        frame.insert(0, "regime", title)
        frame.insert(
            1,
            "inputs",
            ", ".join(f"{k} = {v:.3g}" for k, v in sorted(inputs.items()) if v) or "none",
        )
        frame.insert(3, "from_anywhere", reached[:starts].mean(axis=0))
        frame.insert(4, "from_life", reached[starts:].mean(axis=0) if len(lived) else np.nan)
        frames.append(frame)
    inputs = _typical(next(iter(chosen.values())), circuit, lives)
    plane = None
    if 2 <= circuit.neurons <= _LARGE:
        one, two = sorted((np.argsort(-circuit.time_constants, kind="stable")[:2] + 1).tolist())
        plane = dynamics.phase_plane(circuit, (one, two), inputs, resolution=48)
    exponent = dynamics.lyapunov(circuit, inputs=inputs, seed=seed)
    return Landscape(diagrams, pd.concat(frames, ignore_index=True), telling, exponent, plane)
