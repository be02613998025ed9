"""The two kinds of brain. Evolving, testing and reporting treat them alike through this."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from animat.circuit import Encoding, Parameters
from animat.runs.agent import Agent, ValencyAgent
from animat.runs.config import Config
from animat.search import Problem
from animat.search.problem import Floats
from animat.simulation import BaseTask, Rollout, Task, scoring
from animat.simulation.lifetimes import Stream
from animat.simulation.scoring import StepCheck
from animat.statistics import Estimate
from animat.valency import Valency
from animat.valency import problem as valency
from animat.workflows.circuit_problem import CircuitProblem

if TYPE_CHECKING:  # Matplotlib and pandas are slow to import, so figures load them on first use
    from animat.report.style import Exhibit

OnBatch = Callable[[int], None]


class Family(Protocol):
    def problem(self, config: Config, threads: int | None) -> Problem: ...

    def measures(self, task: Any) -> list[str]: ...

    def agent(self, config: Config, genome: Floats) -> Any: ...

    def estimates(
        self, agent: Any, lifetimes: int, stream: Stream, threads: int | None, on_batch: OnBatch
    ) -> dict[str, Estimate]: ...

    def step_check(
        self, agent: Any, lifetimes: int, stream: Stream, threads: int | None
    ) -> StepCheck | None: ...

    def figures(self, agent: Any, seed: int, threads: int | None) -> list[Exhibit]: ...


class _Circuits:
    def problem(self, config: Config, threads: int | None) -> Problem:
        assert config.circuit
        return CircuitProblem(config.task, config.circuit, config.search, threads)

    def measures(self, task: Task) -> list[str]:
        return Rollout(task).measures

    def agent(self, config: Config, genome: Floats) -> Agent:
        assert config.circuit
        decoded = Encoding(config.circuit, config.task.sensors).decode(genome[None])
        return Agent(config.task, decoded.circuit(0, config.task.sensors))

    def estimates(
        self, agent: Agent, lifetimes: int, stream: Stream, threads: int | None, on_batch: OnBatch
    ) -> dict[str, Estimate]:
        circuit = Parameters.stack([agent.circuit], agent.task.sensors)
        return scoring.estimates(Rollout(agent.task, threads), circuit, lifetimes, stream, on_batch)

    def step_check(
        self, agent: Agent, lifetimes: int, stream: Stream, threads: int | None
    ) -> StepCheck:
        circuit = Parameters.stack([agent.circuit], agent.task.sensors)
        return scoring.step_check(Rollout(agent.task, threads), circuit, lifetimes, stream)

    def figures(self, agent: Agent, seed: int, threads: int | None) -> list[Exhibit]:
        from animat.workflows.portrait import circuit_figures

        return circuit_figures(agent, seed)


class _Valency:
    def problem(self, config: Config, threads: int | None) -> Problem:
        return valency.ValencyProblem(config.task, config.search, threads)

    def measures(self, task: Valency) -> list[str]:
        return task.measures

    def agent(self, config: Config, genome: Floats) -> ValencyAgent:
        return ValencyAgent(config.task, genome.tolist())

    def estimates(
        self, agent: Any, lifetimes: int, stream: Stream, threads: int | None, on_batch: OnBatch
    ) -> dict[str, Estimate]:
        genome = np.array(agent.genome)
        return valency.estimates(agent.task, genome, lifetimes, stream, threads, on_batch)

    def step_check(self, agent: Any, lifetimes: int, stream: Stream, threads: int | None) -> None:
        """Its time is discrete."""

    def figures(self, agent: ValencyAgent, seed: int, threads: int | None) -> list[Exhibit]:
        from animat.report.valency import valency_figures
        from animat.valency.portrait import portrait

        return valency_figures(
            agent.task, portrait(agent.task, np.array(agent.genome), seed, threads)
        )


def family_of(task: BaseTask) -> Family:
    return _Valency() if isinstance(task, Valency) else _Circuits()
