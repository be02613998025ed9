"""Harvey's microbial genetic algorithm."""

import numpy as np

from animat.search.optimiser import GeneticAlgorithm
from animat.search.problem import Floats


class Microbial(GeneticAlgorithm):
    """Tournaments run in rounds of disjoint pairs, so that they fill the kernel's lanes."""

    rounds = 2  # a generation makes as many new individuals as the population holds

    def breed(self, parents: Floats, merit: Floats) -> Floats:
        genes, settings, rng = self.genes, self.settings, self.rng
        one, other = self._pairs(len(parents))
        wins = merit[one] >= merit[other]
        winners, losers = np.where(wins, one, other), np.where(wins, other, one)

        # The winner infects the loser, who then mutates. The winner is left as it was.
        infected = rng.random((len(losers), parents.shape[1])) < settings.infection
        children = np.where(infected, parents[winners], parents[losers])
        if genes.integer:
            genes.redraw(rng, children, settings.mutation_rate)
        else:
            inborn = children[:, : genes.length]
            inborn[:] = genes.perturb(rng, inborn, settings.mutation)
        population = parents.copy()
        population[losers] = children
        return population

    def _pairs(self, size: int) -> np.ndarray:
        if deme := self.settings.deme:
            ring = (np.arange(size) + self.rng.integers(size)) % size
            order = np.argsort(ring + self.rng.uniform(0, deme, size))
        else:
            order = self.rng.permutation(size)
        pairs = order[: size - size % 2].reshape(-1, 2)
        return self.rng.permuted(pairs, axis=1).T  # so that ties favour no place on the ring
