"""What a study records of each evolved agent."""

from dataclasses import replace
from typing import Any

import numpy as np

from animat import dynamics, experiments
from animat.experiments import memory
from animat.runs.agent import Agent
from animat.runs.scores import Scores
from animat.simulation import BaseTask, Task
from animat.simulation.mistakes import explained
from animat.studies.plan import Test
from animat.workflows.regimes import effort
from animat.workflows.testing import test

_LIFETIMES = 100


def placed(agent: Any, plan: Test, task: BaseTask, generations: int) -> Any:
    """The agent of a run of `task`, in the world that it is tested in."""
    return replace(agent, task=task.in_generation(generations)) if plan.next_world else agent


def tested(agent: Any, plan: Test, seed: int, threads: int | None) -> Scores:
    protocol = plan.protocol or agent.task.protocol_names()[0]
    return test(
        agent,
        lifetimes=plan.lifetimes,
        seed=seed,
        protocols=protocol,
        threads=threads,
        progress=False,
    )


def scores(agent: Any, plan: Test, seed: int, threads: int | None) -> dict[str, list[float]]:
    """Fitness and each measure, with their intervals, on fresh lifetimes."""
    found = tested(agent, plan, seed, threads)
    (protocol,) = found.protocols
    table = {name: list(estimate) for name, estimate in found.headline.items()}
    if isinstance(agent.task, Task):
        means = {name: np.array([values[0]]) for name, values in table.items()}
        fitness = float(agent.task.under(protocol).fitness(means)[0])
        if table.get("fitness", [None])[0] != fitness:
            return table | {"fitness": [fitness]}
    return table


def memory_neurons(agent: Agent, threads: int | None) -> list[int]:
    """The fewest neurons whose transplant reverses most choices, if the agent remembers at all."""
    _, moved = memory.survey(experiments.Experiment(agent, _LIFETIMES, threads=threads))
    seat = None if moved is None else memory.seat(moved, "after_pause")
    return [] if seat is None else [int(number) for number in seat.neurons.split()]


def anatomy(agent: Any, threads: int | None) -> dict[str, Any]:
    if not isinstance(agent, Agent):
        return {}
    starts, duration = effort(agent.circuit)
    with explained(agent.task.name):
        remembering = memory_neurons(agent, threads)
    return {
        "time_constants": agent.circuit.time_constants.tolist(),
        "memory_neurons": remembering,
        "attractors": len(dynamics.attractors(agent.circuit, starts=starts, duration=duration)),
    }
