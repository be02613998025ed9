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

_VECTOR = 32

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
def _first_state(episode: int, key: int, multiplier: int) -> int:
    return int((_word(START + episode, key, multiplier) >> 8) * STATES >> 24)


@njit(inline="always")
def _threshold(epsilon: float) -> int:
    """A random word below this means explore."""
    return int(epsilon * (2**32 - 1))


@njit(inline="always")
def _explored(word: int, options: int) -> int:
    """A uniform choice, from the bits that played no part in deciding to explore."""
    return (word & 0xFFFF) * options >> 16


@njit(inline="always")
def _best(q: Floats, levels: Floats, first: int, drives: int) -> float:
    best = -math.inf
    for drive in range(first, first + drives):
        for action in range(3):
            value = q[drive, math.ceil(levels[drive]) - 1, action]
            best = value if value > best else best
    return best


@njit(nogil=True, _nrt=False)  # it allocates nothing, so need not count references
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
    for group in range(1 if rules.rivals else len(levels)):
        best, luck, drive, action = _best(q, levels, group, size), -1, group, 0
        for d in range(group, group + size):
            for a in range(3):
                greedy = q[d, math.ceil(levels[d]) - 1, a] == best
                draw = (_word(tie + a, keys[d, 0], keys[d, 1]) + 1) * greedy
                wins = draw > luck
                luck, drive, action = max(luck, draw), d if wins else drive, a if wins else action
        if explore:
            word = _word(explore, keys[group, 0], keys[group, 1])
            if word < _threshold(rules.epsilon):
                option = _explored(word, 3 * size)
                drive, action = group + option // 3, option % 3
        state = math.ceil(levels[drive]) - 1
        for d in range(group, group + size):
            effect = sign * (action - 1) if d == drive else 0
            levels[d] = _next_level(levels[d], effect, rules.continuous)
        if explore:
            best = _best(q, levels, group, size)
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
                levels[drive] = _first_state(episode, key[drive, 0], key[drive, 1]) + 1
            for step in range(episode * rules.episode_steps, (episode + 1) * rules.episode_steps):
                _step(values, table, key, levels, rules, rules.sign, TIE, EXPLORE + step)


@njit(nogil=True)
def mature_interleaved(q: Floats, rewards: Floats, keys: Keys, rules: Rules) -> None:
    """`mature` for the paper's rules, with the same result. Its arrays have one row per learner.

    One learner's steps wait on each other, so many take turns, and no branch is left to guess.
    Each state has a row of four cells. In `values` they are its Q, in the order that wins ties, and
    then their maximum. In `cells` they are the cell of each behaviour, and then the greedy one.
    """
    count, size = len(q), len(q) * STATES * 4
    values, paid = np.empty(size), np.empty(size)
    cells, leads_to = np.empty(size, np.uint32), np.empty(size, np.uint32)
    padded = -(-count // _VECTOR) * _VECTOR  # so that the choices are drawn in whole vectors
    scratch = np.zeros((5, padded), np.uint32)
    rows, left, choices, key, multiplier = (
        scratch[0],
        scratch[1],
        scratch[2],
        scratch[3],
        scratch[4],
    )
    for i in range(count):
        key[i], multiplier[i] = keys[i, 0], keys[i, 1]
        for state in range(STATES):
            top = 4 * (i * STATES + state)
            for a in range(3):
                place, luck = top, _word(TIE + a, key[i], multiplier[i])
                for other in range(3):
                    place += _word(TIE + other, key[i], multiplier[i]) > luck
                after = int(_next_level(state + 1.0, rules.sign * (a - 1), False)) - 1
                values[place], paid[place] = q[i, state, a], rewards[i, state, a, after]
                cells[top + a], leads_to[place] = place, 4 * (i * STATES + after)
            _note_best(values, cells, uint64(top))
    alpha, gamma, threshold = rules.alpha, rules.gamma, uint32(_threshold(rules.epsilon))
    for episode in range(rules.episodes):
        for i in range(padded):
            rows[i] = 4 * (i * STATES + _first_state(episode, key[i], multiplier[i]))
        for step in range(episode * rules.episode_steps, (episode + 1) * rules.episode_steps):
            for i in range(padded):
                word = uint32(_word(EXPLORE + step, key[i], multiplier[i]))
                choices[i] = _explored(word, 3) if word < threshold else 3
            for i in range(count):
                row = uint64(rows[i])
                cell = cells[row + choices[i]]
                left[i] = reached = leads_to[cell]
                best_next = values[reached + uint64(3)]
                values[cell] = updated(values[cell], paid[cell], best_next, alpha, gamma)
            for i in range(count):
                _note_best(values, cells, uint64(rows[i]))
            rows, left = left, rows
    for i in range(count):
        for state in range(STATES):
            for a in range(3):
                q[i, state, a] = values[cells[4 * (i * STATES + state) + a]]


@njit(inline="always")
def _note_best(values: Floats, cells: Keys, row: int) -> None:
    one, two, three = uint64(1), uint64(2), uint64(3)  # unsigned indices skip Numba's wrap-around
    first, second, third = values[row], values[row + one], values[row + two]
    leader = second if second > first else first
    values[row + three] = third if third > leader else leader
    cells[row + three] = row + max(uint64(second > first), two * uint64(third > leader))


@njit(nogil=True, _nrt=False)
def compete(q: Floats, rewards: Floats, keys: Keys, rules: Rules, levels: Floats) -> None:
    """Fills `levels`, by life, step and drive, from their first step on."""
    for step in range(1, rules.steps + 1):
        inverted = rules.invert_within and (step - 1) // rules.invert_within % 2
        sign = -rules.sign if inverted else rules.sign
        tie, explore = COMPETE + 4 * step, (COMPETE + 4 * step + 3) * rules.lifelong
        for life in range(len(q)):  # the inner loop, since lives do not wait on each other
            for drive in range(q.shape[1]):
                levels[life, step, drive] = levels[life, step - 1, drive]
            table = rewards[life if rules.lifelong else 0]
            _step(q[life], table, keys[life], levels[life, step], rules, sign, tie, explore)
