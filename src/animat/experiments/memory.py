"""Experiments on what an agent remembers. They need the task's `environment` and `choice`."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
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
MOST = 0.75  # "most choices", well clear of the half that a coin reverses
_MOST_FOR_PAIRS = 6  # neurons
_STILL_REMEMBERED = 0.9  # the share of choices that a pause must leave as they were


def options(task: Task) -> list[str]:
    """The environments that the agent chooses among. There are none if nothing is to be learned."""
    ones = (np.ones((len(kind._fields), 1)) for kind in (task.World, task.Trial))
    return list(task.choice(*task.situation(*ones)))


def moments(lifetimes: Lifetimes) -> dict[str, NDArray[np.bool_]]:
    """Which trials are which. An unscored trial opens an environment, and scored ones test it."""
    scored, (_, index, _) = lifetimes.scored, lifetimes.positions()
    after_change = scored & ~np.roll(scored, 1) & (index > 1)
    trials = index == 0, scored & (index > 0), ~scored & (index > 0), after_change
    return dict(zip(MOMENTS, trials, strict=True))


def share(life: NDArray[np.int64], hits: NDArray[np.bool_], among: NDArray[np.bool_]) -> Estimate:
    """The share of hits among some cases. Its interval treats each `life` as one sample."""
    totals, counts = np.bincount(life, hits & among), np.bincount(life, among)
    if counts.any() and totals.sum() in (0, counts.sum()):  # no variance, yet no certainty
        return proportion(totals[counts > 0] > 0)
    return estimate(totals, counts)


def learning(experiment: Experiment) -> pd.DataFrame:
    """How often the agent's choice suits the environment, at each moment of a life."""
    if not options(experiment.task):
        raise InputError(f"{experiment.task.name} declares no choice, so none can be right.")
    outcome, lifetimes = experiment.run(), experiment.lifetimes
    right = outcome.choices == outcome.environments
    rows = [
        (moment, *share(lifetimes.positions()[0], right, trials))
        for moment, trials in moments(lifetimes).items()
        if (outcome.choices[trials] != "").any() or moment == "after learning"
    ]
    return pd.DataFrame(rows, columns=["moment", "right", "low", "high"])


def has_memory(learning: pd.DataFrame, options: int) -> bool:
    """Whether choices beat a guess by enough for there to be a memory to look for."""
    return bool(learning.set_index("moment").right["after learning"] > 1 / options + 0.1)


def probes(experiment: Experiment) -> Experiment:
    """The same lives, each cut off after one of its scored trials, which is the probe."""
    rng, lives = np.random.default_rng(experiment.seed), []
    for life in experiment.lives:
        if ends := [i for i, trial in enumerate(life) if i and getattr(trial, "scored", 1)]:
            lives.append(life[: rng.choice(ends) + 1])
    if not lives or not options(experiment.task):
        raise InputError(f"{experiment.task.name} declares no choice that follows a first trial.")
    return experiment.scripting(lives)


def _waiting(probing: Experiment, waits: int = 1) -> Experiment:
    """The same lives with trials before the probe, in which every sensor is held at 0."""
    waiting = probing.scripting([*life, *life[-1:] * waits] for life in probing.lives)
    return waiting.holding(dict.fromkeys(probing.task.sensors, 0.0), range(-1 - waits, -1))


def _over_durations(
    waiting: Experiment, trial: int, longest: float
) -> Iterator[tuple[float, NDArray[Any], NDArray[Any]]]:
    """The probes' choices and truths, as one trial lasts up to `longest` times as long as usual."""
    usual = waiting.lifetimes.steps[waiting.lifetimes.first[1:] - 1].mean() * waiting.task.dt
    for duration in np.geomspace(0.01, longest, round(3 * np.log10(longest / 0.01)) + 1) * usual:
        duration = max(float(f"{duration:.2g}"), waiting.task.dt)
        outcome = waiting.changing({"duration": duration}, trial).run()
        yield duration, outcome.choices[outcome.last], outcome.environments[outcome.last]


def transplants(experiment: Experiment) -> pd.DataFrame:
    """How often a choice follows the donor, when neurons' states come from another environment.

    Overwriting a motor can sway one choice and leave the memory alone. So `after_pause` gives the
    same share when the transplant comes a `pause` earlier: as long as the memory itself lasts.
    """
    probing = probes(experiment)
    before = probing.run()
    environments, states = before.environments[before.last], before.states[before.last - 1]
    if len(set(environments)) < 2:
        raise InputError("These lives hold only one environment, so none can be a donor: use more.")
    rng, donors = np.random.default_rng(experiment.seed), np.empty(len(states), int)
    for name in sorted(set(environments)):
        own = environments == name
        donors[own] = rng.choice(np.flatnonzero(~own), own.sum())

    waiting, pause = _waiting(probing), experiment.task.dt
    for duration, choices, _ in _over_durations(waiting, -2, 1):
        if np.mean(choices == before.choices[before.last]) < _STILL_REMEMBERED:
            break
        pause = duration
    waiting = waiting.changing({"duration": pause}, -2)

    def followed(lives: Experiment, trial: int, group: tuple[int, ...]) -> Estimate:
        after = lives.transplanting(states[donors], trial, group).run()
        return proportion(after.choices[after.last] == environments[donors])

    everyone = tuple(range(1, experiment.circuit.neurons + 1))
    sizes = (0, 1, 2) if len(everyone) <= _MOST_FOR_PAIRS else (0, 1)
    groups = [group for size in sizes for group in itertools.combinations(everyone, size)]
    rows = [
        (" ".join(map(str, g)), len(g), *followed(probing, -1, g), followed(waiting, -2, g).mean)
        for g in dict.fromkeys([*groups, everyone])
    ]
    columns = ["neurons", "count", "follows_donor", "low", "high", "after_pause"]
    return pd.DataFrame(rows, columns=columns).assign(pause=pause)


def survey(experiment: Experiment) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    """`learning`, if the task has a choice; and `transplants`, if there is a memory to move."""
    if not (count := len(options(experiment.task))):
        return None, None
    learned, moved = learning(experiment), None
    if has_memory(learned, count):
        with suppress(InputError):  # lives in one environment, or of one trial, offer no donor
            moved = transplants(experiment)
    return learned, moved


def seat(transplants: pd.DataFrame, column: str) -> Any:
    """The row of the smallest transplant that reverses most choices, by `column`; or None."""
    enough = transplants[(transplants["count"] > 0) & (transplants[column] >= MOST)]
    ranked = enough.sort_values(["count", column], ascending=[True, False])
    return None if ranked.empty else ranked.iloc[0]


def forgetting(experiment: Experiment) -> pd.DataFrame:
    """How often the choice is still right, after a wait with every sensor at 0."""
    rows = [
        (name, delay, *proportion(choices[truths == name] == name))
        for delay, choices, truths in _over_durations(_waiting(probes(experiment)), -2, 100)
        for name in sorted(set(truths))
    ]
    return pd.DataFrame(rows, columns=["environment", "delay", "right", "low", "high"])


def reconditioning(experiment: Experiment) -> pd.DataFrame:
    """How often pairing a cue with its reward, with no action, reverses what was learned."""
    plan = experiment.task.dissection()
    waiting = _waiting(probes(experiment), 2 if plan.settling else 1)
    if plan.settling:
        waiting = waiting.changing({"duration": plan.settling}, -2)
    exposure = -3 if plan.settling else -2
    rows = [
        (name, duration, *proportion(choices[truths != name] == name))
        for name, inputs in plan.pairings.items()
        for duration, choices, truths in _over_durations(
            waiting.holding(inputs, exposure), exposure, 10
        )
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
