"""`test`: an agent's scores on fresh lifetimes."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from animat.report.progress import Progress
from animat.runs.agent import AgentLike, as_agent
from animat.runs.config import changed_task
from animat.runs.scores import Scores
from animat.settings import checked_seed, whole_number
from animat.simulation.lifetimes import MOST_LIFETIMES
from animat.workflows.families import family_of

_STEP_CHECK = 400  # lifetimes, at most


def test(
    agent: AgentLike,
    *,
    lifetimes: int | None = None,
    seed: int = 0,
    protocols: str | Sequence[str] | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Scores:
    """Scores `agent` under each of its task's protocols, or under those named.

    Unless some are named, it also checks that a circuit's fitness survives a smaller step.
    `settings` change the task after the protocol has.
    """
    loaded, seed = as_agent(agent), checked_seed(seed)
    task = loaded.task
    count = task.test_lifetimes if lifetimes is None else lifetimes
    count = whole_number("lifetimes", count, 1, MOST_LIFETIMES)
    names = [protocols] if isinstance(protocols, str) else protocols or list(task.protocols)
    agents = {
        name: dataclasses.replace(loaded, task=changed_task(task.under(name), settings or {}))
        for name in names
    }
    line, done = Progress(progress), 0

    def on_batch(lifetimes: int) -> None:
        nonlocal done
        done += lifetimes
        line.update("testing", done / (count * len(agents)))

    try:
        scores = {
            name: family_of(task).estimates(each, count, ("test", seed), threads, on_batch)
            for name, each in agents.items()
        }
    finally:
        line.clear()
    check = None
    if not protocols:
        changed = dataclasses.replace(loaded, task=changed_task(task, settings or {}))
        check = family_of(task).step_check(
            changed, min(count, _STEP_CHECK), ("test", seed), threads
        )
    return Scores(scores, count, seed, agents[names[0]].task.verdict(scores), check)


test.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it from users' modules
