"""The simple genetic algorithm, as in Mitchell (1998), which Damoulas et al. (2005) cite."""

import numpy as np
from numpy.typing import NDArray

from animat.errors import InputError
from animat.search.optimiser import GeneticAlgorithm
from animat.search.problem import Floats, Genes
from animat.search.settings import Search


class Generational(GeneticAlgorithm):
    def __init__(self, genes: Genes, settings: Search, rng: np.random.Generator) -> None:
        super().__init__(genes, settings, rng)
        if settings.elite >= settings.population:
            raise InputError(f"elite cannot be {settings.elite}: keep it below the population.")

    def breed(self, parents: Floats, merit: Floats) -> Floats:
        genes, settings, rng = self.genes, self.settings, self.rng
        size, length = parents.shape
        pairs = -(-(size - settings.elite) // 2)
        couples = parents[self._select(merit, 2 * pairs)].reshape(2, pairs, length)

        # One-point crossover swaps the tails. A cut at the very end leaves two clones.
        crosses, places = rng.random((2, pairs, 1))
        cuts = np.where(crosses < settings.crossover, places * (length - 1), length)
        children = np.where(np.arange(length) <= cuts, couples, couples[::-1])
        children = children.reshape(2 * pairs, length)[: size - settings.elite]
        genes.redraw(rng, children, settings.mutation_rate)
        if not settings.elite:
            return children
        elite = np.argsort(-merit, kind="stable")[: settings.elite]
        return np.concatenate([parents[elite], children])

    def _select(self, merit: Floats, count: int) -> NDArray[np.intp]:
        if size := self.settings.tournament:
            entrants = self.rng.integers(len(merit), size=(count, size))
            winners: NDArray[np.intp] = entrants[np.arange(count), merit[entrants].argmax(axis=1)]
            return winners
        # Roulette needs shares of 0 or more, so negative scores count from the lowest.
        scored = merit > -np.inf
        wheel = np.maximum(merit - merit.min(where=scored, initial=0), 0).cumsum()
        if not wheel[-1]:
            wheel = (scored | ~scored.any()).cumsum(dtype=float)
        return wheel.searchsorted(self.rng.random(count) * wheel[-1], "right")
