"""The lives that a CTRNN agent's report shows."""

import itertools
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from animat.errors import InputError
from animat.report.behaviour import paths_figure, traces_figure
from animat.report.circuit import circuit_figure
from animat.report.style import Exhibit
from animat.runs.agent import Agent, AgentLike, as_agent
from animat.settings import checked_seed, whole_number
from animat.simulation.lifetimes import MOST_STEPS, Lifetimes, draw
from animat.simulation.mistakes import explained
from animat.simulation.recording import record_lives, situation

_TRIALS_SHOWN, _ROWS_IN_A_TRACE, _ROWS_IN_A_PATH = 10, 4000, 200
_PATH_LIVES, _MOST_ENVIRONMENTS = 16, 3
_MOMENTS = "naive", "after learning", "at a change", "after re-learning"


def record(
    agent: AgentLike,
    seed: int = 0,
    *,
    every: int = 1,
    stage: int | None = None,
    compiled: bool = True,
) -> pd.DataFrame:
    """One life as a data frame, with a row for each step, or for every few.

    With `compiled=False` the task runs as plain Python in float64, where a debugger can step it.
    """
    agent = as_agent(agent)
    if not isinstance(agent, Agent):
        raise InputError("Only a CTRNN's life can be recorded. For this agent, use dissect.")
    every = whole_number("every", every, 1, MOST_STEPS)
    lifetimes = draw(agent.task, 1, ("record", checked_seed(seed)), stage)
    life = record_lives(agent.task, agent.circuit, lifetimes, every, compiled)
    return life.drop(columns="lifetime")


def _opening(agent: Agent, lives: list[list[Any]], rows_per_trial: int) -> pd.DataFrame:
    lifetimes = Lifetimes.of(agent.task, lives)
    every = max(1, int(lifetimes.steps.mean()) // rows_per_trial)
    return record_lives(agent.task, agent.circuit, lifetimes, every)


def _moments(life: list[Any]) -> list[int]:
    """The trials that open the first few stretches of unscored and scored ones."""
    stretches = itertools.groupby(range(len(life)), lambda i: getattr(life[i], "scored", 1) != 0)
    return [next(trials) for _, trials in stretches][: len(_MOMENTS)]


def _by_scenery(trials: list[tuple[str | None, Any]]) -> list[dict[str, list[Any]]]:
    """A row for each environment, and in it a panel for each set of labels that trials draw."""
    labels = [{getattr(shape, "label", "") for shape in shapes} for _, shapes in trials]
    common = set.intersection(*labels)
    rows: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for (environment, shapes), own in zip(trials, labels, strict=True):
        title = ": ".join(filter(None, [environment, ", ".join(sorted(own - common))]))
        rows[environment or ""][title].append(shapes)
    return [dict(sorted(row.items())[: len(_MOMENTS)]) for row in rows.values()]


def _paths(agent: Agent, lives: list[list[Any]]) -> list[Exhibit]:
    task = agent.task
    moments = [_moments(life) for life in lives]
    lives = [life[: chosen[-1] + 1] for life, chosen in zip(lives, moments, strict=True)]
    learning = task.environment(lives[0][0]) is not None and not getattr(lives[0][0], "scored", 1)
    recorded = _opening(agent, lives, _ROWS_IN_A_PATH).groupby(["lifetime", "trial"])
    panels: dict[Any, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    drawn = []
    for i, life in enumerate(lives):
        for moment, trial in zip(_MOMENTS if learning else [""], moments[i], strict=False):
            shapes = task.draw(*situation(task, recorded.get_group((i, trial))))
            if not shapes:
                return []
            title = ": ".join(filter(None, [task.environment(life[trial]), moment]))
            panels[task.environment(life[0])][title].append(shapes)
            drawn.append((task.environment(life[trial]), shapes))
    rows = list(panels.values())[:_MOST_ENVIRONMENTS]
    if max(map(len, rows)) > len(_MOMENTS):  # these lives do not take the environments in step
        rows = _by_scenery(drawn)[:_MOST_ENVIRONMENTS]
        return [paths_figure(rows, "Early trials of a few lives.", task.axes)]
    if not learning:
        return [
            paths_figure(
                [dict(pair for row in rows for pair in row.items())],
                "The first trial of each of a few lives.",
                task.axes,
            )
        ]
    caption = (
        "Each row follows the same lives: in their first trial, after one trial in that "
        "environment, and likewise when the environment changes. Long excursions are cropped."
    )
    return [paths_figure(rows, caption, task.axes)]


def circuit_figures(agent: Agent, seed: int) -> list[Exhibit]:
    task = agent.task
    lives = draw(task, _PATH_LIVES, ("portrait", seed)).as_lists(task)
    # Of these lives, show the one whose opening trials hold the most variety.
    opening = max(
        (life[:_TRIALS_SHOWN] for life in lives),
        key=lambda life: min(3, len(list(itertools.groupby(map(task.environment, life))))),
    )
    life = _opening(agent, [opening], _ROWS_IN_A_TRACE // len(opening)).drop(columns="lifetime")
    with explained(task.name), np.errstate(all="ignore"):
        paths = _paths(agent, lives)
    traces = traces_figure(task, life, agent.circuit.neurons)
    return [*paths, traces, circuit_figure(agent.circuit, task.motors)]
