"""`test`: an agent's scores on fresh lifetimes."""

from collections.abc import Mapping, Sequence
from typing import Any

from animat.report.progress import Progress
from animat.runs.agent import AgentLike, as_agent
from animat.runs.config import changed_agent
from animat.runs.scores import Scores
from animat.settings import checked_seed, whole_number
from animat.simulation.device import on_device
from animat.simulation.lifetimes import MOST_LIFETIMES
from animat.workflows.families import family_of

_FEWEST_FOR_A_VERDICT = 20  # lifetimes; fewer may all agree by luck
_STEP_CHECK = 400  # lifetimes, at most


def test(
    agent: AgentLike,
    *,
    lifetimes: int | None = None,
    seed: int = 0,
    protocols: str | Sequence[str] | None = None,
    threads: int | None = None,
    device: str | None = None,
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
    names = [protocols] if isinstance(protocols, str) else protocols or task.protocol_names()
    agents = {name: changed_agent(loaded, settings or {}, name) for name in names}
    # Where the settings make protocols alike, only the one whose name is still true is run.
    untouched = [name for name in names if agents[name].task == task.under(name)]
    for name in reversed(names):
        if name not in untouched and sum(agents[name] == each for each in agents.values()) > 1:
            del agents[name]
    line, done = Progress(progress), 0

    def on_batch(lifetimes: int) -> None:
        nonlocal done
        done += lifetimes
        line.update("testing", done / (count * len(agents)))

    with on_device(device, task):
        try:
            scores = {
                name: family_of(task).estimates(each, count, ("test", seed), threads, on_batch)
                for name, each in agents.items()
            }
        finally:
            line.clear()
        check = None
        if not protocols:
            changed = changed_agent(loaded, settings or {})
            check = family_of(task).step_check(
                changed, min(count, _STEP_CHECK), ("test", seed), threads
            )
    verdict = next(iter(agents.values())).task.verdict(scores)
    if count < min(_FEWEST_FOR_A_VERDICT, task.test_lifetimes):
        verdict = f"A verdict needs at least {_FEWEST_FOR_A_VERDICT} lifetimes."
    return Scores(scores, count, seed, verdict, check)


test.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it from users' modules
