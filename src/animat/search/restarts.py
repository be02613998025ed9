"""The default schedule: attempts that restart on a stall, until one meets the goals."""

import numpy as np

from animat.search.evolution import Evolution
from animat.search.problem import Evaluation, Floats, Problem
from animat.search.settings import Search

_REVIEW_EVERY = 10  # generations
_TEST_EVERY = 30  # a test costs as much as several generations
# The least gain in merit, as a share of it, that counts as progress over half the patience.
_LEAST_GAIN, _LEAST_GAIN_IN_POLISH = 0.015, 0.001


class Restarts(Evolution):
    """Every decision rests on fresh lifetimes, because a generation's best is partly luck."""

    saved = (*Evolution.saved, "merits", "best", "best_rank")

    def __init__(self, problem: Problem, settings: Search, seed: int) -> None:
        super().__init__(problem, settings, seed)
        self.merits: list[float] = []  # at each review in this stage
        self.best: Floats | None = None  # over all attempts
        self.best_rank = [0, -np.inf]

    def _review(self, best: float, genomes: Floats, result: Evaluation) -> None:
        if self.generation % _REVIEW_EVERY:
            return
        genome, result = self._favourite(self._closer_look("favourite"))
        self.merits.append(merit := float(result.ranking()[0]))
        if (rank := [self.stage + self.polishing, merit]) > self.best_rank:
            self.best, self.best_rank = genome, rank
            self.champions.promote(self.attempt_start)

        last = self.stage == self.problem.stages
        due = last and self.generation % _TEST_EVERY == 0
        if due and self.problem.meets_goals(genome, self._closer_look("goals")):
            self.best, self.found = genome, True
            self.champions.promote(self.attempt_start)
        elif result.fitness[0] > self.settings.gate and not self.polishing:
            self.stage, self.polishing, self.merits = self.stage + (not last), last, []
        elif self._stalled():
            self.optimiser = self._new_optimiser()
            self.stage, self.polishing, self.merits = self.settings.first_stage, False, []
            self.restarted.append(self.generation)
            self.champions.restart()

    def _stalled(self) -> bool:
        half = self.settings.patience // _REVIEW_EVERY // (1 if self.polishing else 2)
        if len(self.merits) < 2 * half:
            return False
        before, after = sum(self.merits[-2 * half : -half]), sum(self.merits[-half:])
        least = _LEAST_GAIN_IN_POLISH if self.polishing else _LEAST_GAIN
        return not after - before > least * abs(before)

    def _candidates(self) -> Floats:
        # This early, the mean of a distribution can be far worse than the best of its samples.
        early = self.champions.lineage().values() if self.generation < _REVIEW_EVERY else []
        return np.vstack([super()._candidates(), *early])

    def champion(self) -> Floats:
        return super().champion() if self.best is None else self.best
