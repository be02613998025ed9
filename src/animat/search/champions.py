"""A few of the best genomes from across a search, kept only to be looked at."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from animat.search.optimiser import State
from animat.search.problem import Floats


class _Leader(NamedTuple):
    attempt: int  # the generation in which its attempt began
    generation: int
    genome: Floats


class Champions:
    """The leaders at ages 0, 1, 2, 3, 4, 6, 8, 12... of an attempt: 40 in a million generations.

    It holds two attempts at most: the one with the best genome so far, and the present one.
    """

    def __init__(self, state: Mapping[str, Any] = {}) -> None:
        rows = state.get("champions", ())  # a checkpoint need not have any
        self._leaders = [_Leader(int(row[0]), int(row[1]), row[2:]) for row in rows]

    def offer(self, attempt: int, generation: int, genomes: Floats, merit: Floats) -> None:
        if len(f"{generation - attempt:b}".rstrip("0")) <= 2:
            self._leaders.append(_Leader(attempt, generation, genomes[merit.argmax()].copy()))

    def promote(self, attempt: int) -> None:
        """This attempt now has the best genome, so the one before it can go."""
        self._leaders = [each for each in self._leaders if each.attempt == attempt]

    def restart(self) -> None:
        self._leaders = self._of_best_attempt()

    def _of_best_attempt(self) -> list[_Leader]:
        return [each for each in self._leaders if each.attempt == self._leaders[0].attempt]

    def lineage(self) -> dict[int, Floats]:
        """The best attempt's leaders, by generation."""
        return {each.generation: each.genome for each in self._of_best_attempt()}

    def state(self) -> State:
        return {"champions": np.array([np.hstack(each) for each in self._leaders])}
