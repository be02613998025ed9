"""What one evolved agent feels, learns and does, in the normal and the inverted world."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from animat.search.problem import Floats
from animat.statistics import estimate
from animat.valency import genome as encoding
from animat.valency.lives import live
from animat.valency.task import Valency
from animat.valency.world import EFFECTS, STATES, next_state

_LIVES, _AGES = 32, 16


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


def portrait(task: Valency, genome: Floats, seed: int, threads: int | None = None) -> Portrait:
    """The same lives are cut off at each age, so the learning curve follows them as they grow."""
    genomes, stream = np.tile(genome, (_LIVES, 1)), ("portrait", seed)
    ages = np.geomspace(1, max(1, task.episodes), _AGES).round().clip(max=task.episodes)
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
        for age in sorted({0, *map(int, ages)}):
            young = live(here.replace(episodes=age), genomes, stream, threads=threads)
            curve.append({"episodes": age, **estimate(young.fitness)._asdict()})
        frames = _tables(here, genomes, lives.values[0]), pd.DataFrame(levels), pd.DataFrame(curve)
        for frame in frames:
            frame.insert(0, "world", world)
        parts.append(frames)
    return Portrait(*(pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True)))
