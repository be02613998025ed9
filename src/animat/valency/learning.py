"""Q-learning and the competition, as Numba kernels. States count from 0 here.

Arrays have a first axis of lives and a second of drives. Each drive of each life has a key, and
every random number is a function of that key and a counter.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit, uint32, uint64
from numpy.typing import NDArray

from animat.lanes.noise import random_word
from animat.search.problem import Floats
from animat.valency.world import STATES, decayed

Keys = NDArray[np.uint32]

# Where the counters of each kind of draw begin.
START, EXPLORE, TIE, COMPETE = (kind << 28 for kind in range(4))

_word = njit(inline="always")(random_word)
_decayed = njit(inline="always")(decayed)


class Rules(NamedTuple):
    alpha: float
    gamma: float
    epsilon: float
    episodes: int
    episode_steps: int
    steps: int  # of the competition
    sign: int  # of the effects: -1 in the inverted world
    invert_within: int
    rivals: bool
    continuous: bool
    lifelong: bool  # whether learning goes on in the competition


@njit(inline="always")
def updated(q: float, reward: float, best_next: float, alpha: float, gamma: float) -> float:
    """Equation 2 of Damoulas et al. (2005)."""
    return q + alpha * (reward + gamma * best_next - q)


@njit(inline="always")
def _next_level(level: float, effect: int, continuous: bool) -> float:
    level = min(max(_decayed(level, effect), 1.0), STATES)
    return level if continuous else np.ceil(level)


@njit(inline="always")
def _first_state(episode: int, key: Keys) -> int:
    return _word(START + episode, key[0], key[1]) * STATES >> 32  # type: ignore[no-any-return]


@njit(inline="always")
def _explored(word: int, options: int) -> int:
    """A uniform choice, from the bits that played no part in deciding to explore."""
    return (word & 0xFFFF) * options >> 16


@njit(nogil=True)
def _step(
    q: Floats,
    rewards: Floats,
    keys: Keys,
    levels: Floats,
    rules: Rules,
    sign: int,
    tie: int,
    explore: int,
) -> None:
    """One decision for each drive, or one for all if they are rivals. It learns if `explore`."""
    size = len(levels) if rules.rivals else 1
    for first in range(0, len(levels), size):
        best, luck, drive, action = -math.inf, 0, first, 0
        for d in range(first, first + size):
            for a in range(3):
                value = q[d, math.ceil(levels[d]) - 1, a]
                draw = _word(tie + a, keys[d, 0], keys[d, 1])
                if value > best or (value == best and draw > luck):
                    best, luck, drive, action = value, draw, d, a
        if explore:
            word = _word(explore, keys[first, 0], keys[first, 1])
            if word < rules.epsilon * 2**32:
                option = _explored(word, 3 * size)
                drive, action = first + option // 3, option % 3
        state, best = math.ceil(levels[drive]) - 1, -math.inf
        for d in range(first, first + size):
            effect = sign * (action - 1) if d == drive else 0
            levels[d] = _next_level(levels[d], effect, rules.continuous)
            for a in range(3):
                best = max(best, q[d, math.ceil(levels[d]) - 1, a])
        if explore:
            reward = rewards[drive, state, action, math.ceil(levels[drive]) - 1]
            old = q[drive, state, action]
            q[drive, state, action] = updated(old, reward, best, rules.alpha, rules.gamma)


@njit(nogil=True)
def mature(q: Floats, rewards: Floats, keys: Keys, rules: Rules) -> None:
    """The episodes of learning, under any rules."""
    levels = np.empty(q.shape[1])
    for life in range(len(q)):
        values, table, key = q[life], rewards[life], keys[life]
        for episode in range(rules.episodes):
            for drive in range(len(levels)):
                levels[drive] = _first_state(episode, key[drive]) + 1
            for step in range(episode * rules.episode_steps, (episode + 1) * rules.episode_steps):
                _step(values, table, key, levels, rules, rules.sign, TIE, EXPLORE + step)


@njit(nogil=True)
def mature_interleaved(q: Floats, rewards: Floats, keys: Keys, rules: Rules) -> None:
    """`mature` for the paper's rules, with the same result. Its arrays have one row per learner.

    One learner's steps wait on each other, so many take turns, and no branch is left to guess.
    A row of `values` holds a state's three Q, in the order that wins ties, and then their maximum.
    """
    count = len(q)
    values, paid = np.empty(count * STATES * 4), np.empty(count * STATES * 4)
    leads_to = np.empty(count * STATES * 4, np.uint32)  # its fourth column is the greedy cell
    columns, rows = np.zeros(count * 4, np.uint32), np.empty(count, np.uint32)
    for i in range(count):
        for a in range(3):
            for b in range(3):
                luck = _word(TIE + a, keys[i, 0], keys[i, 1])
                columns[4 * i + a] += _word(TIE + b, keys[i, 0], keys[i, 1]) > luck
        for state in range(STATES):
            top = 4 * (i * STATES + state)
            for a in range(3):
                after = int(_next_level(state + 1.0, rules.sign * (a - 1), False)) - 1
                place = top + columns[4 * i + a]
                values[place], paid[place] = q[i, state, a], rewards[i, state, a, after]
                leads_to[place] = 4 * (i * STATES + after)
            _note_best(values, leads_to, uint64(top))
    alpha, gamma, threshold = rules.alpha, rules.gamma, math.ceil(rules.epsilon * 2**32)
    three, words = uint64(3), np.empty(count, np.uint32)
    first_keys, second_keys = keys[:, 0].copy(), keys[:, 1].copy()
    for episode in range(rules.episodes):
        for i in range(count):
            rows[i] = 4 * (i * STATES + _first_state(episode, keys[i]))
        for step in range(episode * rules.episode_steps, (episode + 1) * rules.episode_steps):
            for i in range(count):
                words[i] = _word(EXPLORE + step, first_keys[i], second_keys[i])
            for i in range(count):
                row = uint64(rows[i])
                explored = row + columns[uint32(4 * i + _explored(words[i], 3))]
                greedy = uint64(leads_to[row + three])
                cell = explored if words[i] < threshold else greedy
                rows[i] = reached = uint64(leads_to[cell])
                values[cell] = updated(values[cell], paid[cell], values[reached + three], alpha, gamma)
                _note_best(values, leads_to, row)
    for i in range(count):
        for state in range(STATES):
            for a in range(3):
                q[i, state, a] = values[4 * (i * STATES + state) + columns[4 * i + a]]


@njit(inline="always")
def _note_best(values: Floats, leads_to: Keys, row: int) -> None:
    one, two, three = uint64(1), uint64(2), uint64(3)  # unsigned indices skip Numba's wrap-around
    first, second, third = values[row], values[row + one], values[row + two]
    leader = second if second > first else first
    values[row + three] = third if third > leader else leader
    leads_to[row + three] = row + max(uint64(second > first), two * uint64(third > leader))


@njit(nogil=True)
def compete(q: Floats, rewards: Floats, keys: Keys, rules: Rules, levels: Floats) -> None:
    """Fills `levels`, by life, step and drive. Every drive starts at its lowest."""
    for life in range(len(q)):
        for step in range(rules.steps + 1):
            for drive in range(q.shape[1]):
                levels[life, step, drive] = levels[life, step - 1, drive] if step else 1
            if step:
                inverted = rules.invert_within and (step - 1) // rules.invert_within % 2
                sign = -rules.sign if inverted else rules.sign
                tie, explore = COMPETE + 4 * step, (COMPETE + 4 * step + 3) * rules.lifelong
                table = rewards[life if rules.lifelong else 0]
                _step(q[life], table, keys[life], levels[life, step], rules, sign, tie, explore)
