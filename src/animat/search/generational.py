"""The simple genetic algorithm, as in Mitchell (1998), which Damoulas et al. (2005) cite."""

import numpy as np
from numba import njit

from animat.errors import InputError
from animat.search.optimiser import GeneticAlgorithm
from animat.search.problem import Floats, Genes
from animat.search.settings import Search


@njit
def _select(merit: Floats, wheel: Floats, draws: Floats) -> int:
    """By roulette, given a wheel, or else by a tournament with an entrant for each draw."""
    if len(wheel) and wheel[-1] > 0:
        chosen = 0
        while wheel[chosen] <= draws[0] * wheel[-1] and wheel[chosen] < wheel[-1]:
            chosen += 1
        return chosen
    chosen = int(draws[0] * len(merit))
    for draw in draws:
        if merit[int(draw * len(merit))] > merit[chosen]:
            chosen = int(draw * len(merit))
    return chosen


@njit
def _mate(
    parents: Floats, merit: Floats, wheel: Floats, draws: Floats, chance: float, children: Floats
) -> None:
    """Compiled, because a generation of Model 2 is so quick that NumPy's overheads would rule."""
    lowest, total, length = 0.0, 0.0, parents.shape[1]
    for score in merit:  # roulette needs shares of 0 or more, so count from the lowest
        lowest = score if -np.inf < score < lowest else lowest
    for i in range(len(wheel)):
        total += max(merit[i] - lowest, 0.0)
        wheel[i] = total
    for pair in range(len(draws)):
        mother, father = (
            _select(merit, wheel, draws[pair, 0]),
            _select(merit, wheel, draws[pair, 1]),
        )
        crosses = draws[pair, 2, 0] < chance
        cut = 1 + int(draws[pair, 3, 0] * (length - 1)) if crosses else length
        for gene in range(length):  # one-point crossover swaps the tails
            children[2 * pair, gene] = parents[mother if gene < cut else father, gene]
            children[2 * pair + 1, gene] = parents[father if gene < cut else mother, gene]


class Generational(GeneticAlgorithm):
    def __init__(self, genes: Genes, settings: Search, rng: np.random.Generator) -> None:
        super().__init__(genes, settings, rng)
        if settings.elite >= settings.population:
            raise InputError(f"elite cannot be {settings.elite}: keep it below the population.")

    def breed(self, parents: Floats, merit: Floats) -> Floats:
        settings, size = self.settings, len(parents)
        pairs = -(-(size - settings.elite) // 2)
        children = np.empty((settings.elite + 2 * pairs, parents.shape[1]))
        born = children[settings.elite :]
        wheel = np.empty(0 if settings.tournament else size)
        draws = self.rng.random((pairs, 4, max(1, settings.tournament)))
        _mate(parents, merit, wheel, draws, settings.crossover, born)
        self.genes.redraw(self.rng, born, settings.mutation_rate)
        if settings.elite:
            children[: settings.elite] = parents[
                np.argsort(-merit, kind="stable")[: settings.elite]
            ]
        return children[:size]
