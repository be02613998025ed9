"""What the agent and its world settle into together, when there is nothing to find."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import signal

from animat.circuit.ctrnn import Floats
from animat.experiments.experiment import Experiment
from animat.simulation.rows import numbered

_TRIALS_LONG, _ROWS, _STARTS = 40, 20_000, 8
_STILL = 1e-3  # deviation, in the units of states and senses
_REPEATS = 0.01  # mean squared difference after one period, as a share of the variance


class SearchCycle(NamedTuple):
    kind: str  # "periodic", "at rest" or "irregular"
    period: float  # NaN unless periodic
    life: pd.DataFrame  # the second half of the trial, as in `animat.record`
    share: float = 1  # of the starts tried, that end this way


def period_of(samples: Floats) -> float:
    """The smallest lag, in rows, at which every column repeats itself; or NaN."""
    varying = samples[:, samples.std(axis=0) > _STILL]
    varying = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    head = varying[: 2 * len(varying) // 3]
    overlap = signal.correlate(varying, head, "valid", "fft")[:, 0]
    energy = signal.correlate(varying**2, np.ones_like(head), "valid", "fft")[:, 0]
    mismatch = (energy + np.sum(head**2) - 2 * overlap) / head.size
    dips, _ = signal.find_peaks(-mismatch, height=-_REPEATS, prominence=0.2)
    # A later dip divides the error of a row by the number of periods that it spans.
    return (
        float(dips[-1] / round(dips[-1] / np.diff(dips, prepend=0).mean())) if len(dips) else np.nan
    )


def search_cycle(experiment: Experiment) -> SearchCycle:
    """The second prediction in section 4.4 of Izquierdo & Harvey: the commonest of a few ends."""
    trials = dict.fromkeys(life[0] for life in experiment.lives[:_STARTS])
    ends = [_settle(experiment, trial) for trial in trials]

    def alike(one: SearchCycle) -> int:
        return sum(
            one.kind == end.kind and not abs(one.period / end.period - 1) > 0.05 for end in ends
        )

    commonest = max(ends, key=alike)
    return commonest._replace(share=alike(commonest) / len(ends))


def _settle(experiment: Experiment, trial: Any) -> SearchCycle:
    task = experiment.task
    changes = {"duration": _TRIALS_LONG * trial.duration, **(task.dissection().barren or {})}
    barren = experiment.scripting([[trial]]).changing(changes)
    every = max(1, int(barren.lifetimes.steps[0]) // (2 * _ROWS))
    life = barren.record(every)
    life = life[len(life) // 2 :].drop(columns="lifetime").reset_index(drop=True)
    samples = life[[*task.sensors, *numbered("state", experiment.circuit.neurons)]].to_numpy()
    if not (samples.std(axis=0) > _STILL).any():
        return SearchCycle("at rest", np.nan, life)
    period = period_of(samples) * every * task.dt
    return SearchCycle("irregular" if np.isnan(period) else "periodic", period, life)
