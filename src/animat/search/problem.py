"""What a search knows of the thing that it evolves."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Genes(NamedTuple):
    """A genome is `length` numbers from `low` to `high`, both included, and then any acquired."""

    length: int
    low: float
    high: float
    integer: bool = False
    # The first values of genes that only life changes, for Lamarckian inheritance.
    acquired: tuple[float, ...] = ()
    start: Floats | None = None  # the genome to search around, if not the whole range

    def draw(self, rng: np.random.Generator, shape: int | tuple[int, ...]) -> Floats:
        """Uniformly random genes."""
        values = self.low + rng.random(shape) * (self.high + self.integer - self.low)
        return np.floor(values) if self.integer else values

    def redraw(self, rng: np.random.Generator, genomes: Floats, chance: float) -> None:
        """Mutates in place: each gene is drawn afresh with the given chance."""
        (mutated,) = (rng.random(len(genomes) * self.length) < chance).nonzero()
        genomes[:, : self.length].flat[mutated] = self.draw(rng, len(mutated))

    def perturb(self, rng: np.random.Generator, genomes: Floats, share: float) -> Floats:
        """Adds Gaussian noise, whose deviation is a `share` of half the range."""
        return self.reflect(rng.normal(genomes, share * (self.high - self.low) / 2))

    def reflect(self, genomes: Floats) -> Floats:
        """Folds values beyond a bound back inside, as a mirror would."""
        span = self.high - self.low
        return self.high - np.abs((genomes - self.low) % (2 * span) - span)


class Occasion(NamedTuple):
    """The circumstances of one evaluation. They alone decide its random numbers."""

    stage: int
    generation: int
    stream: tuple[int | str, ...]  # the seed, and what sets this evaluation apart
    lifetimes: int
    polishing: bool = False


class Evaluation(NamedTuple):
    """One value for each genome."""

    fitness: Floats
    # What selection ranks by, where that is not fitness itself.
    merit: Floats | None = None
    # The genomes as life left them, for Lamarckian inheritance.
    genomes: Floats | None = None

    def ranking(self) -> Floats:
        """Merit, in which NaN is the worst of all."""
        merit = self.fitness if self.merit is None else self.merit
        return np.where(np.isfinite(merit), merit, -np.inf)


class Problem(Protocol):
    genes: Genes
    stages: int
    standing: dict[str, float]  # the goals' measures at the last look, for showing progress

    def evaluate(self, genomes: Floats, occasion: Occasion) -> Evaluation: ...

    def meets_goals(self, genome: Floats, occasion: Occasion) -> bool:
        """Whether fresh lifetimes show, with confidence, that the search may stop."""
