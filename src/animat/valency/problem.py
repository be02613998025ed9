"""A valency model as a problem for the search, and the test of one genome."""

from collections.abc import Callable, Iterator

import numpy as np

from animat.errors import unknown
from animat.search import Evaluation, Occasion, Search
from animat.search.problem import Floats
from animat.simulation.lifetimes import Stream
from animat.statistics import Estimate, estimate, proportion
from animat.valency import genome as encoding
from animat.valency.lives import Lives, live
from animat.valency.task import Valency

_MOST_LEVELS = 2_000_000  # held at once
_MOST_LIVES = 500  # between reports of progress


def _batches(
    task: Valency, genomes: Floats, stream: Stream, threads: int | None
) -> Iterator[Lives]:
    size = min(_MOST_LIVES, _MOST_LEVELS // (task.drives * task.steps) + 1)
    for start in range(0, len(genomes), size):
        yield live(task, genomes[start : start + size], (*stream, start), threads)


def estimates(
    task: Valency,
    genome: Floats,
    lifetimes: int,
    stream: Stream,
    threads: int | None = None,
    on_batch: Callable[[int], None] = lambda lifetimes: None,
) -> dict[str, Estimate]:
    """Fitness, and the share of lives that are perfect."""
    scores = []
    for lives in _batches(task, np.broadcast_to(genome, (lifetimes, len(genome))), stream, threads):
        scores.append(lives.fitness)
        on_batch(len(lives.fitness))
    fitness = np.concatenate(scores)
    if task.optimum is None:
        return {"fitness": estimate(fitness)}
    return {"fitness": estimate(fitness), "perfect": proportion(fitness > task.optimum - 1e-9)}


class ValencyProblem:
    stages = 1

    def __init__(self, task: Valency, search: Search, threads: int | None) -> None:
        self._task, self._goals, self._threads = task, search.goals, threads
        self.standing: dict[str, float] = {}
        self.genes = encoding.genes(task)
        for name in search.goals.keys() - set(task.measures):
            raise unknown("measure to be a goal called", name, task.measures)

    def evaluate(self, genomes: Floats, occasion: Occasion) -> Evaluation:
        task = self._task.in_generation(occasion.generation)
        total, heirs = np.zeros(len(genomes)), None
        for lifetime in range(occasion.lifetimes):
            batches = _batches(task, genomes, (*occasion.stream, lifetime), self._threads)
            fitness, values = zip(
                *((lives.fitness, lives.values) for lives in batches), strict=True
            )
            total += np.concatenate(fitness)
        if task.lamarckian:
            learned = np.concatenate(values).reshape(len(genomes), -1)
            heirs = np.hstack([genomes[:, : self.genes.length], learned])
        return Evaluation(total / occasion.lifetimes, genomes=heirs)

    def meets_goals(self, genome: Floats, occasion: Occasion) -> bool:
        if not self._goals:
            return False
        task = self._task.in_generation(occasion.generation)
        found = estimates(task, genome, 200, occasion.stream, self._threads)
        self.standing = {name: found[name].mean for name in self._goals}
        return all(found[name].low >= goal for name, goal in self._goals.items())
