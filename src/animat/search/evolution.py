"""The loop of generations, and its record."""

import math
from abc import ABC, abstractmethod
from array import array
from typing import ClassVar

import numpy as np

from animat.search.champions import Champions
from animat.search.cma import Cma
from animat.search.generational import Generational
from animat.search.microbial import Microbial
from animat.search.optimiser import Optimiser, State
from animat.search.problem import Evaluation, Floats, Occasion, Problem
from animat.search.settings import Search
from animat.settings import whole_number

_OPTIMISERS: dict[str, type[Optimiser]] = {
    "cma": Cma,
    "microbial": Microbial,
    "generational": Generational,
}
_CLOSER_LOOK = 4  # times the usual lifetimes, when choosing a champion


class Evolution(ABC):
    """Nothing here depends on how many generations will run, so a run can be extended."""

    # The attributes that a checkpoint holds, besides the history and the optimiser.
    saved: ClassVar[tuple[str, ...]] = ("stage", "polishing", "found", "restarted", "not_finite")

    def __init__(self, problem: Problem, settings: Search, seed: int) -> None:
        self.problem, self.settings, self.seed = problem, settings, seed
        self.rng = np.random.default_rng(seed)
        self.optimiser = self._new_optimiser()
        self.stage, self.polishing = (
            whole_number("first_stage", settings.first_stage, 1, problem.stages),
            False,
        )
        self.found = False  # whether the goals are met
        self.restarted: list[int] = []  # the first generation of each later attempt
        self.not_finite = 0  # evaluations that gave NaN or infinity
        self.champions = Champions()
        self._history = array("d")

    @property
    def generation(self) -> int:
        """How many generations have run."""
        return len(self._history) // 3

    @property
    def attempt_start(self) -> int:
        return self.restarted[-1] if self.restarted else 0

    @property
    def finished(self) -> bool:
        return self.found or self.generation >= self.settings.generations

    @property
    def furthest_stage(self) -> int:
        """Over all attempts."""
        return int(max(self._history[::3]))

    def history(self, last: int = 0) -> Floats:
        """Stage, best fitness and mean fitness, for every generation or for the `last` few."""
        return np.array(self._history[-3 * last :]).reshape(-1, 3)

    def advance(self) -> None:
        """Runs one generation."""
        scores = []
        for round_ in range(self.optimiser.rounds):
            genomes = self.optimiser.ask()
            result = self.problem.evaluate(genomes, self._occasion(self.generation, round_))
            merit = result.ranking()
            self.optimiser.tell(genomes if result.genomes is None else result.genomes, merit)
            scores += result.fitness.tolist()
        self.champions.offer(self.attempt_start, self.generation, genomes, merit)
        finite = list(filter(math.isfinite, scores))
        self.not_finite += len(scores) - len(finite)
        best, mean = (max(finite), math.fsum(finite) / len(finite)) if finite else (np.nan, np.nan)
        self._history.extend((self.stage, best, mean))
        self._review(best, genomes, result)

    @abstractmethod
    def _review(self, best: float, genomes: Floats, result: Evaluation) -> None:
        """Decides, after each generation, how the search goes on, given its last round."""

    def champion(self) -> Floats:
        """The genome to report if the run ended now."""
        occasion = self._closer_look("champion")
        return self._favourite(occasion._replace(lifetimes=max(32, occasion.lifetimes)))[0]

    def _candidates(self) -> Floats:
        return self.optimiser.candidates()

    def _favourite(self, occasion: Occasion) -> tuple[Floats, Evaluation]:
        """The best candidate and its scores, on lifetimes that selection has not seen."""
        genomes = self._candidates()
        result = self.problem.evaluate(genomes, occasion)
        ranking = result.ranking()
        best = ranking.argmax()
        return genomes[best], Evaluation(result.fitness[[best]], ranking[[best]])

    def _occasion(self, generation: int, purpose: int | str, factor: int = 1) -> Occasion:
        counts = self.settings.lifetimes
        lifetimes = factor * counts[min(self.stage + self.polishing, len(counts)) - 1]
        stream = self.seed, generation, purpose
        return Occasion(self.stage, generation, stream, lifetimes, self.polishing)

    def _closer_look(self, purpose: str) -> Occasion:
        return self._occasion(self.generation - 1, purpose, _CLOSER_LOOK)

    def _new_optimiser(self) -> Optimiser:
        return _OPTIMISERS[self.settings.optimiser](self.problem.genes, self.settings, self.rng)

    def state(self) -> State:
        optimiser = {f"optimiser.{name}": value for name, value in self.optimiser.state().items()}
        own = {name: getattr(self, name) for name in self.saved} | self.champions.state()
        return own | optimiser | {"history": self.history(), "rng": self.rng.bit_generator.state}

    def restore(self, state: State) -> None:
        for name in self.saved:
            setattr(self, name, state[name])
        names = self.optimiser.state()
        self.optimiser.restore({name: state[f"optimiser.{name}"] for name in names})
        self.champions = Champions(state)
        self._history = array("d", state["history"].tobytes())
        self.rng.bit_generator.state = state["rng"]
