"""The papers' schedule: one population, for a fixed number of generations."""

import numpy as np

from animat.search.evolution import Evolution
from animat.search.problem import Evaluation, Floats, Problem
from animat.search.settings import Search

_HALL_OF_FAME = 20


class Shaping(Evolution):
    """A stage ends when the best fitness has passed the gate in several generations running.

    With no elitism a population can lose its best, so the stage's best genomes are kept aside.
    They never breed again, but do compete to be the champion.
    """

    saved = (*Evolution.saved, "streak", "famous", "fame")

    def __init__(self, problem: Problem, settings: Search, seed: int) -> None:
        super().__init__(problem, settings, seed)
        self.streak = 0
        self.famous = np.zeros((_HALL_OF_FAME, self.optimiser.candidates().shape[1]))
        self.fame = np.full(_HALL_OF_FAME, -np.inf)

    def _review(self, best: float, genomes: Floats, result: Evaluation) -> None:
        least, leader = self.fame.argmin(), result.fitness.argmax()
        if result.fitness[leader] >= self.fame[least]:
            self.famous[least], self.fame[least] = genomes[leader], result.fitness[leader]
        self.streak = self.streak + 1 if best > self.settings.gate else 0
        if self.streak >= self.settings.gate_generations and self.stage < self.problem.stages:
            self.stage, self.streak = self.stage + 1, 0
            self.fame[:] = -np.inf

    def _candidates(self) -> Floats:
        return np.vstack([super()._candidates(), self.famous[self.fame > -np.inf]])
