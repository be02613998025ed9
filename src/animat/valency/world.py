"""The homeostatic world. Levels are in tenths, from 1 to 10, and a state is a level rounded up."""

import functools
import math
from itertools import product

from animat.lanes import Number, clip, floor

STATES = 10
EFFECTS = -1, 0, 1  # of the three behaviours, in the normal world
_MOST_RIVAL_DRIVES = 3  # beyond this, their joint states take too long to enumerate


def decayed(level: Number, effect: Number) -> Number:
    """Equation 1, before its bounds. Whole numbers stay exact up to the division."""
    return (9 * level + 10 * effect) / 10


def next_state(state: Number, effect: Number) -> Number:
    return clip(-floor(-decayed(state, effect)), 1, STATES)


@functools.cache
def optimum(drives: int, steps: int, rivals: bool, continuous: bool, mean: bool) -> float | None:
    """The best possible score, by dynamic programming, or None where that is out of reach."""
    if drives > 1 and not rivals:
        single = optimum(1, steps, False, continuous, mean)
        return single and drives * single
    if drives > (1 if continuous else _MOST_RIVAL_DRIVES):
        return None

    @functools.cache
    def successors(levels: tuple[float, ...]) -> set[tuple[float, ...]]:
        if continuous:  # a higher level is never worse, so the other behaviours need no search
            return {(decayed(levels[0], 1),)}
        moves = product(range(drives), EFFECTS)
        return {
            tuple(sorted(next_state(k, effect * (d == served)) for d, k in enumerate(levels)))
            for served, effect in moves
        }

    best = {(1.0,) * drives: 0}
    for _ in range(steps):
        reached: dict[tuple[float, ...], int] = {}
        for levels, total in best.items():
            for after in successors(levels):
                score = total * mean + sum(map(math.ceil, after))
                reached[after] = max(reached.get(after, 0), score)
        best = reached
    return max(best.values()) / (steps if mean else 1)
