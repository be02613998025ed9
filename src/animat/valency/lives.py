"""Whole lives of many genomes, on all cores."""

from typing import NamedTuple

import numpy as np

from animat.lanes.noise import random_keys
from animat.parallel import share_out, thread_count
from animat.search.problem import Floats
from animat.simulation.lifetimes import Stream
from animat.valency import genome, learning
from animat.valency.task import Valency

_INTERLEAVED = 32  # learners that take turns: their tables fill the first-level cache
_UPDATES_IN_A_CALL = 10**7  # few enough that Ctrl-C is soon noticed
_WORTH_A_THREAD = 200_000  # decisions
_NO_REWARDS = np.zeros((1, 1, 1, 1, 1))


class Lives(NamedTuple):
    fitness: Floats  # by life
    values: Floats  # Q at the end, by life, drive, state and behaviour
    levels: Floats  # in the competition, by life, step and drive
    keys: learning.Keys  # of their random numbers


def rules_of(task: Valency) -> learning.Rules:
    return learning.Rules(
        *(task.alpha, task.gamma, task.epsilon),
        episodes=task.episodes * task.learns,
        episode_steps=task.episode_steps,
        steps=task.steps,
        sign=-1 if task.inverted else 1,
        invert_within=task.invert_within,
        rivals=task.rival_drives and task.drives > 1,
        continuous=task.continuous,
        lifelong=task.learns and task.competition == "life",
    )


def live(task: Valency, genomes: Floats, stream: Stream, threads: int | None = None) -> Lives:
    """One life for each genome: it matures, and then competes."""
    rules, count = rules_of(task), len(genomes)
    q = genome.values_at_birth(task, genomes).copy()
    keys = random_keys(stream, count * task.drives).reshape(count, task.drives, 2)
    levels = np.ones((count, rules.steps + 1, task.drives))  # each drive starts at its lowest
    decisions = task.drives * (rules.episodes * rules.episode_steps + rules.steps)
    threads = min(thread_count(threads), count, 1 + count * decisions // _WORTH_A_THREAD)
    size = max(1, _UPDATES_IN_A_CALL // decisions)
    if task.learns:
        size = min(size, max(1, _INTERLEAVED // task.drives))
    calls = min(count, threads * -(-count // (size * threads)))  # as many for each thread
    parts = [slice(count * i // calls, count * (i + 1) // calls) for i in range(calls)]

    def live_part(part: slice) -> None:
        rewards = genome.rewards(task, genomes[part]) if task.learns else _NO_REWARDS
        if rules.episodes and (rules.rivals or rules.continuous):
            learning.mature(q[part], rewards, keys[part], rules)
        elif rules.episodes:
            learners = (a.reshape(-1, *a.shape[2:]) for a in (q[part], rewards, keys[part]))
            learning.mature_interleaved(*learners, rules)
        learning.compete(q[part], rewards, keys[part], rules, levels[part])

    share_out(live_part, parts, threads)
    states = np.ceil(levels[:, 1:] if task.scores_mean else levels[:, -1:])
    return Lives(states.sum(axis=(1, 2)) / states.shape[1], q, levels, keys)
