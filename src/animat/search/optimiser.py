"""What the optimisers have in common."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from animat.search.problem import Floats, Genes
from animat.search.settings import Search

State = dict[str, Any]  # arrays, and values that JSON can hold


class Optimiser(ABC):
    """Proposes genomes and is told their merit. All its random numbers come from `rng`."""

    rounds = 1  # of ask and tell, in a generation

    def __init__(self, genes: Genes, settings: Search, rng: np.random.Generator) -> None:
        self.genes, self.settings, self.rng = genes, settings, rng

    @abstractmethod
    def ask(self) -> Floats:
        """The genomes to evaluate next."""

    @abstractmethod
    def tell(self, genomes: Floats, merit: Floats) -> None:
        """Takes those genomes, as their lives left them, and their merit. More is better."""

    @abstractmethod
    def candidates(self) -> Floats:
        """The genomes among which a champion should be sought."""

    @abstractmethod
    def state(self) -> State:
        """All that changes, apart from `rng`."""

    @abstractmethod
    def restore(self, state: State) -> None: ...


class GeneticAlgorithm(Optimiser):
    """An optimiser whose whole state is a population."""

    def __init__(self, genes: Genes, settings: Search, rng: np.random.Generator) -> None:
        super().__init__(genes, settings, rng)
        inborn = genes.draw(rng, (settings.population, genes.length))
        if genes.start is not None:
            inborn[:] = genes.start
            inborn[1:] = genes.perturb(rng, inborn[1:], settings.sigma)
        self.population = np.hstack([inborn, np.tile(genes.acquired, (len(inborn), 1))])
        self.evaluated = self.population

    def ask(self) -> Floats:
        return self.population

    def tell(self, genomes: Floats, merit: Floats) -> None:
        self.evaluated, self.population = genomes, self.breed(genomes, merit)

    @abstractmethod
    def breed(self, parents: Floats, merit: Floats) -> Floats:
        """The next population."""

    def candidates(self) -> Floats:
        return self.evaluated

    def state(self) -> State:
        return {"population": self.population, "evaluated": self.evaluated}

    def restore(self, state: State) -> None:
        self.population, self.evaluated = state["population"], state["evaluated"]
