"""Evolution, on any problem that can score genomes."""

from animat.search.evolution import Evolution
from animat.search.problem import Evaluation, Genes, Occasion, Problem
from animat.search.restarts import Restarts
from animat.search.settings import Search
from animat.search.shaping import Shaping


def start(problem: Problem, settings: Search, seed: int) -> Evolution:
    """The evolution that `settings` describe, at generation 0."""
    return (Restarts if settings.restarts else Shaping)(problem, settings, seed)


__all__ = ["Evaluation", "Evolution", "Genes", "Occasion", "Problem", "Search", "start"]
