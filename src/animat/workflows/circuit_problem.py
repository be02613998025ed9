"""A CTRNN on a task, as a problem for the search."""

import functools
from collections.abc import Mapping
from typing import Any

from animat.circuit import Architecture, Encoding
from animat.errors import unknown
from animat.search import Evaluation, Genes, Occasion, Search
from animat.search.problem import Floats
from animat.simulation import Rollout, Task
from animat.simulation.lifetimes import batches
from animat.simulation.mistakes import explained
from animat.simulation.model import require_fit
from animat.simulation.scoring import estimates

_GLANCE, _SCRUTINY = 64, 512  # lifetimes in the two looks at a genome that may meet the goals


class CircuitProblem:
    def __init__(
        self, task: Task, architecture: Architecture, search: Search, threads: int | None
    ) -> None:
        self._task, self._search, self._threads = task, search, threads
        self.encoding = Encoding(architecture, task.sensors)
        self.genes = Genes(self.encoding.genes, -1, 1, start=self.encoding.start)
        self.stages, fastest = task.stages, self.encoding.fastest
        dt = max(task.dt, min(task.dt * search.coarseness, fastest / 4))
        self._coarse = task.replace(dt=dt)
        self._rollout = rollout = Rollout(self._coarse, threads)
        for each in task, *map(task.under, task.protocols):
            require_fit(each, architecture.neurons, fastest)
        for name in search.goals.keys() - set(rollout.measures):
            raise unknown("measure to be a goal called", name, rollout.measures)
        self.standing: dict[str, float] = {}
        needed = set(rollout.read_by(task.fitness))
        for polishing in (False, True) * search.guided:
            needed.update(rollout.read_by(functools.partial(task.merit, polishing=polishing)))
        self._measures = [name for name in rollout.measures if name in needed]

    def _means(self, measures: list[str], genomes: Floats, occasion: Occasion) -> Mapping[str, Any]:
        if (task := self._coarse.in_generation(occasion.generation)) != self._rollout.task:
            self._rollout = Rollout(task, self._threads)
        lives = batches(self._rollout.task, occasion.lifetimes, occasion.stream, occasion.stage)
        return self._rollout.means(measures, self.encoding.decode(genomes), lives)

    def evaluate(self, genomes: Floats, occasion: Occasion) -> Evaluation:
        with explained(self._task.name):
            means = self._means(self._measures, genomes, occasion)
            merit = self._task.merit(means, occasion.polishing) if self._search.guided else None
            return Evaluation(self._task.fitness(means), merit)

    def meets_goals(self, genome: Floats, occasion: Occasion) -> bool:
        """Looks ever more closely, and gives up at the first miss."""
        goals = self._search.goals.items()
        if not goals:
            return False
        rough = self._means(self._rollout.measures, genome[None], occasion)
        self.standing = {name: float(rough[name][0]) for name, _ in goals}
        if not all(rough[name][0] >= goal - 0.01 * abs(goal) for name, goal in goals):
            return False
        circuit, task = (
            self.encoding.decode(genome[None]),
            self._task.in_generation(occasion.generation),
        )
        test = Rollout(task.under(task.protocol_names()[0]), self._threads)
        # Many genomes get a look, so a lone 95% interval would let a lucky one through.
        for lifetimes, margins in (_GLANCE, 0), (_SCRUTINY, 1.5):
            found = estimates(test, circuit, lifetimes, (*occasion.stream, lifetimes))
            for name, goal in goals:
                mean, low, _ = found[name]
                if not mean - margins * (mean - low) >= goal:
                    return False
        return True
