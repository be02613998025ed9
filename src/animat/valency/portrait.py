"""What one evolved agent feels, learns and does, in the normal and the inverted world."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from animat.search.problem import Floats
from animat.simulation.lifetimes import Stream
from animat.statistics import estimate
from animat.valency import genome as encoding
from animat.valency.learning import compete
from animat.valency.lives import live, rules_of
from animat.valency.task import Valency
from animat.valency.world import EFFECTS, STATES, next_state

_LIVES, _AGES = 32, 16
_STEPS_WHEN_YOUNG, _SNAPSHOTS = 20, 100  # of a competition in which learning goes on


class Portrait(NamedTuple):
    # world, drive, state, behaviour, effect, reward (absent in Model 2), value
    tables: pd.DataFrame
    # world, life, step, drive, level
    competition: pd.DataFrame
    # world, episodes, and fitness with its interval: mean, low, high
    learning: pd.DataFrame


def _tables(task: Valency, genomes: Floats, values: Floats) -> pd.DataFrame:
    drive, state, behaviour = np.indices((task.drives, STATES, len(EFFECTS))).reshape(3, -1)
    effect = np.take(EFFECTS, behaviour) * (-1 if task.inverted else 1)
    columns = {"drive": drive + 1, "state": state + 1, "behaviour": behaviour, "effect": effect}
    if task.learns:
        after = next_state(state + 1, effect).astype(int) - 1
        columns["reward"] = encoding.rewards(task, genomes[:1])[0, drive, state, behaviour, after]
    return pd.DataFrame(columns | {"value": values.ravel()})


def _ages(task: Valency, count: int) -> list[int]:
    """Numbers of episodes, from none to all, closer together early on."""
    ages = np.geomspace(1, max(1, task.episodes), count).round().clip(max=task.episodes)
    return sorted({0, *map(int, ages)})


class Showing(NamedTuple):
    """The competition, as it would go if it came at one age."""

    episodes: int
    fitness: float
    levels: Floats  # by step and drive
    values: dict[int, Floats]  # Q by drive, state and behaviour, from each of these steps on


def growing_up(task: Valency, genome: Floats, stream: Stream) -> list[Showing]:
    """One life, cut off at each of many ages."""
    rules, genomes, showings = rules_of(task), genome[None], []
    for age in _ages(task, 2 * _AGES) if task.learns else [task.episodes]:
        life = live(task.replace(episodes=age), genomes, stream, threads=1)
        values, steps = {0: life.values[0]}, task.steps
        if rules.lifelong:  # Q moves as it competes, so replay that from maturity, step by step
            unlearning = task.replace(episodes=age, competition="strict", invert_within=0)
            mature = live(unlearning, genomes, stream, threads=1).values
            rewards = encoding.rewards(task, genomes)
            steps = steps if age == task.episodes else _STEPS_WHEN_YOUNG
            for step in range(0, steps + 1, max(2, steps // _SNAPSHOTS)):
                q = mature.copy()
                compete(q, rewards, life.keys, rules._replace(steps=step), life.levels.copy())
                values[step] = q[0]
        showings.append(Showing(age, life.fitness[0], life.levels[0, : steps + 1], values))
    return showings


def portrait(task: Valency, genome: Floats, seed: int, threads: int | None = None) -> Portrait:
    """The same lives are cut off at each age, so the learning curve follows them as they grow."""
    genomes, stream = np.tile(genome, (_LIVES, 1)), ("portrait", seed)
    parts = []
    for world in task.protocols:
        here = task.under(world)
        lives = live(here, genomes, stream, threads=threads)
        life, step, drive = np.indices(lives.levels.shape).reshape(3, -1)
        levels = {
            "life": life,
            "step": step,
            "drive": drive + 1,
            "level": lives.levels.ravel() / 10,
        }
        curve = []
        for age in _ages(task, _AGES):
            young = live(here.replace(episodes=age), genomes, stream, threads=threads)
            curve.append({"episodes": age, **estimate(young.fitness)._asdict()})
        frames = _tables(here, genomes, lives.values[0]), pd.DataFrame(levels), pd.DataFrame(curve)
        for frame in frames:
            frame.insert(0, "world", world)
        parts.append(frames)
    return Portrait(*(pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True)))
