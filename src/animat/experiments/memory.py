"""Experiments on what an agent remembers. They need the task's `environment` and `choice`."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from animat.errors import InputError
from animat.experiments.experiment import Experiment
from animat.simulation import Task
from animat.simulation.lifetimes import Lifetimes
from animat.statistics import Estimate, estimate, proportion

MOMENTS = "naive", "after learning", "at a change", "just after a change"
_MOST_FOR_PAIRS = 6  # neurons


def options(task: Task) -> list[str]:
    """The environments that the agent chooses among. There are none if nothing is to be learned."""
    world, trial = (kind(*np.ones((len(kind._fields), 1))) for kind in (task.World, task.Trial))
    return list(task.choice(world, trial))


def moments(lifetimes: Lifetimes) -> dict[str, NDArray[np.bool_]]:
    """Which trials are which. An unscored trial opens an environment, and scored ones test it."""
    scored, (_, index, _) = lifetimes.scored, lifetimes.positions()
    after_change = scored & ~np.roll(scored, 1) & (index > 1)
    trials = index == 0, scored & (index > 0), ~scored & (index > 0), after_change
    return dict(zip(MOMENTS, trials, strict=True))


def share(lifetimes: Lifetimes, hits: NDArray[np.bool_], among: NDArray[np.bool_]) -> Estimate:
    """The share of some trials, with an interval that treats each life as one sample."""
    life = lifetimes.positions()[0]
    return estimate(np.bincount(life, hits & among), np.bincount(life, among))


def learning(experiment: Experiment) -> pd.DataFrame:
    """How often the agent's choice suits the environment, at each moment of a life."""
    outcome, lifetimes = experiment.run(), experiment.lifetimes
    right = outcome.choices == outcome.environments
    rows = [
        (moment, *share(lifetimes, right, trials))
        for moment, trials in moments(lifetimes).items()
        if (outcome.choices[trials] != "").any() or moment == "after learning"
    ]
    return pd.DataFrame(rows, columns=["moment", "right", "low", "high"])


def probes(experiment: Experiment) -> Experiment:
    """The same lives, each cut off after one of its scored trials, which is the probe."""
    rng, lives = np.random.default_rng(experiment.seed), []
    for life in experiment.lives:
        if ends := [i for i, trial in enumerate(life) if i and getattr(trial, "scored", 1)]:
            lives.append(life[: rng.choice(ends) + 1])
    if not lives or not options(experiment.task):
        raise InputError(f"{experiment.task.name} declares no choice that follows a first trial.")
    return experiment.scripting(lives)


def transplants(experiment: Experiment) -> pd.DataFrame:
    """How often a choice follows the donor, when neurons' states come from another environment."""
    probing = probes(experiment)
    before = probing.run()
    environments, states = before.environments[before.last], before.states[before.last - 1]
    if len(set(environments)) < 2:
        raise InputError("These lives hold only one environment, so none can be a donor: use more.")
    rng, donors = np.random.default_rng(experiment.seed), np.empty(len(states), int)
    for name in sorted(set(environments)):
        own = environments == name
        donors[own] = rng.choice(np.flatnonzero(~own), own.sum())
    everyone = tuple(range(1, experiment.circuit.neurons + 1))
    sizes = (0, 1, 2) if len(everyone) <= _MOST_FOR_PAIRS else (0, 1)
    groups = [group for size in sizes for group in itertools.combinations(everyone, size)]
    rows = []
    for group in dict.fromkeys([*groups, everyone]):
        after = probing.transplanting(states[donors], -1, group).run()
        followed = proportion(after.choices[after.last] == environments[donors])
        rows.append((" ".join(map(str, group)), len(group), *followed))
    return pd.DataFrame(rows, columns=["neurons", "count", "follows_donor", "low", "high"])


def _after_exposure(
    probing: Experiment, inputs: Mapping[str, float], longest: float
) -> list[tuple[float, NDArray[Any], NDArray[Any]]]:
    """Durations for which the senses are held before the probe, with the choices and truths."""
    usual = probing.lifetimes.steps.mean() * probing.task.dt
    waiting = probing.scripting([*life, life[-1]] for life in probing.lives)
    waiting = waiting.holding(dict.fromkeys(probing.task.sensors, 0.0) | {**inputs}, -2)
    results = []
    for duration in np.geomspace(0.01, longest, round(3 * np.log10(longest / 0.01)) + 1) * usual:
        duration = max(float(f"{duration:.2g}"), probing.task.dt)
        outcome = waiting.changing({"duration": duration}, -2).run()
        results.append(
            (duration, outcome.choices[outcome.last], outcome.environments[outcome.last])
        )
    return results


def forgetting(experiment: Experiment) -> pd.DataFrame:
    """How often the choice is still right, after a wait with every sensor at 0."""
    rows = [
        (name, delay, *proportion(choices[truths == name] == name))
        for delay, choices, truths in _after_exposure(probes(experiment), {}, 100)
        for name in sorted(set(truths))
    ]
    return pd.DataFrame(rows, columns=["environment", "delay", "right", "low", "high"])


def reconditioning(experiment: Experiment) -> pd.DataFrame:
    """How often pairing a cue with its reward, with no action, reverses what was learned."""
    probing = probes(experiment)
    rows = [
        (name, duration, *proportion(choices[truths != name] == name))
        for name, inputs in experiment.task.dissection().pairings.items()
        for duration, choices, truths in _after_exposure(probing, inputs, 10)
        if (truths != name).any()
    ]
    return pd.DataFrame(rows, columns=["paired", "duration", "reversed", "low", "high"])


def start_maps(experiment: Experiment, size: int = 21, repeats: int = 10) -> pd.DataFrame:
    """Fig. 4 of Izquierdo & Harvey: where the agent ends up from each start, by its history."""
    task = experiment.task
    if (plan := task.dissection().start_map) is None:
        raise InputError(f"{task.name} declares no start_map in its dissection.")
    axes = np.meshgrid(*(np.linspace(*ends, size) for ends in plan.grid.values()), indexing="ij")
    grid = {
        name: np.tile(axis.ravel(), repeats) for name, axis in zip(plan.grid, axes, strict=True)
    }
    taught = probes(experiment).lives if options(task) else []
    histories = {"naive": [experiment.lives[0][:1]]}
    for life in taught:
        histories.setdefault(task.environment(life[-1]) or "", []).append(life)
    frames = []
    for history in sorted(histories, key=lambda name: (name != "naive", name)):
        lives = itertools.islice(itertools.cycle(histories[history]), repeats)
        # The last few trials decide what is remembered, and the grid is large.
        mapped = experiment.scripting(life[-3:] for life in lives for _ in range(axes[0].size))
        outcome = mapped.changing({**plan.changes, **grid}, -1).run()
        ends = {
            "final": outcome.readings[f"world.{plan.reads}"][outcome.last],
            "as_taught": outcome.choices[outcome.last] == history if history != "naive" else np.nan,
        }
        frame = pd.DataFrame({"history": history, **grid, **ends})
        frames.append(frame.groupby(["history", *grid], as_index=False).mean())
    return pd.concat(frames, ignore_index=True)
