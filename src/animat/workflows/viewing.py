"""`view`: an agent's lives, on an interactive page and as a GIF."""

import functools
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from animat.errors import InputError, unknown
from animat.report.film import INTACT, Film
from animat.report.gif import animation
from animat.report.page import inline
from animat.report.player import player_html
from animat.report.progress import Progress
from animat.runs import checkpoint, files, folder
from animat.runs.agent import AgentLike, ValencyAgent, as_agent
from animat.runs.config import Config, changed_agent, configure
from animat.runs.files import PathLike
from animat.runs.task_files import TaskLike
from animat.search.champions import Champions
from animat.settings import checked_seed, whole_number
from animat.simulation.mistakes import explained
from animat.workflows.evolving import Run
from animat.workflows.families import family_of
from animat.workflows.filming import Intervention, circuit_film
from animat.workflows.filming_valency import valency_film

FORMAT, VERSION, RECORD = "animat-view", 1, "view.json"
PAGE, GIF = "view.html", "view.gif"
_MOST_LIFETIMES, _MOST_CHAMPIONS = 10, 9


class Cast(NamedTuple):
    agent: Any
    champions: Mapping[int, Any] | None  # by generation; None if the agent came with no run


@dataclass(frozen=True, repr=False)
class View:
    """A notebook displays the page."""

    film: Film
    files: tuple[Path, ...] = ()

    @functools.cached_property
    def html(self) -> str:
        return player_html(self.film)

    def gif(
        self, life: int = 1, condition: str = INTACT, trials: tuple[int, int] | None = None
    ) -> bytes:
        """An animation of the trials from one number to another, counted from 1.

        By default it runs from birth until just after the first change of environment.
        """
        takes = [take for take in self.film.takes if take.generation is None]
        life = whole_number("life", life, 1, takes[-1].life)
        conditions = {take.condition: take for take in takes if take.life == life}
        if condition not in conditions:
            raise unknown("condition called", condition, conditions)
        take = conditions[condition]
        if trials is None:
            return animation(self.film, take)
        first = whole_number("The first trial", trials[0], 1, len(take.scenes))
        last = whole_number("The last trial", trials[1], first, len(take.scenes))
        return animation(self.film, take, take.scenes[first - 1 : last])

    def as_dict(self) -> dict[str, Any]:
        return {
            "files": list(map(str, self.files)),
            "findings": [self.film.finding, *self.film.details],
            "champions": [t.generation for t in self.film.takes if t.generation is not None],
        }

    def __repr__(self) -> str:
        return "\n".join([self.film.finding, *self.film.details])

    def _repr_html_(self) -> str:
        return inline(self.html)


def _champions(config: Config, kept: Champions, changes: Mapping[str, Any]) -> dict[int, Any]:
    lineage = list(kept.lineage().items())
    # Early generations are kept densely, yet look alike, so the choice leans to later ones.
    places = np.linspace(0, 1, _MOST_CHAMPIONS) ** 0.6 * (len(lineage) - 1)
    if len(lineage) > _MOST_CHAMPIONS:
        lineage = [lineage[i] for i in np.unique(places.round().astype(int))]
    agents = {}
    for generation, genome in lineage:
        then = replace(config, task=config.task.in_generation(generation))
        agents[generation] = changed_agent(family_of(then.task).agent(then, genome), changes)
    return agents


def cast_of(
    source: AgentLike | Run, task: TaskLike | None = None, changes: Mapping[str, Any] = {}
) -> Cast:
    """An agent with its task's settings changed and, for a run, its ancestors likewise."""
    if isinstance(source, Run):
        champions = _champions(source.config, source._evolution.champions, changes)
        return Cast(changed_agent(source.agent, changes), champions)
    agent = changed_agent(as_agent(source, task), changes)
    run = folder.best_run_of(Path(source).expanduser()) if isinstance(source, str | Path) else None
    if run is None or not (run / folder.RECORD).is_file():
        return Cast(agent, None)
    record = files.read_json(run / folder.RECORD)
    with files.blaming(run / folder.RECORD):
        files.require_format(record, folder.FORMAT, folder.VERSION)
        config = configure(record.get("settings", {}), {}, task=type(agent.task))
    kept = Champions(checkpoint.load(run, resuming=False) or {})
    return Cast(agent, _champions(config, kept, changes))


def _film(
    cast: Cast,
    lifetimes: int,
    seed: int,
    interventions: Mapping[str, Intervention] | None,
    threads: int | None,
    tell: Callable[[str], None],
) -> Film:
    agent, champions = cast.agent, cast.champions or {}
    if not isinstance(agent, ValencyAgent):
        with explained(agent.task.name), np.errstate(all="ignore"):
            film = circuit_film(agent, champions, lifetimes, seed, interventions, threads, tell)
    elif interventions:
        raise InputError("Interventions are for CTRNN agents, and this agent is not one.")
    else:
        tell("recording")
        film = valency_film(agent, champions, lifetimes, seed, threads)
    if cast.champions == {}:
        note = "This run's checkpoint holds no champions. Evolving it afresh would keep them."
        return replace(film, details=[*film.details, note])
    return film


def view(
    agent: AgentLike | Run | Cast,
    *,
    out: PathLike | None = None,
    lifetimes: int = 3,
    seed: int = 0,
    interventions: Mapping[str, Intervention] | None = None,
    gif: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
) -> View:
    """An interactive page of an agent's lives. With `out`, writes it there as `view.html`.

    `interventions` replace the usual ones. Each is a function from one `Experiment` to another.
    A run, or its folder, also shows champions from across evolution.
    """
    cast = agent if isinstance(agent, Cast) else cast_of(agent)
    lifetimes = whole_number("lifetimes", lifetimes, 1, _MOST_LIFETIMES)
    seed, line = checked_seed(seed), Progress(progress)
    if interventions is not None and not (
        isinstance(interventions, Mapping)
        and INTACT not in interventions
        and all(map(callable, interventions.values()))
    ):
        raise InputError(f"interventions should map names, other than {INTACT!r}, to functions.")
    if gif and out is None:
        raise InputError("gif=True needs a folder in `out`. The result's .gif() gives the bytes.")
    path = None if out is None else Path(out).expanduser()
    claim: Any = folder.claimed(path, RECORD, FORMAT, VERSION) if path else nullcontext({})
    tell = functools.partial(line.update, now=True)
    with claim as record, threadpool_limits(1):
        if path:
            folder.require_same(path, record, {"agent": folder.identity_of(cast.agent)})
        try:
            written = [path / name for name in [PAGE, *[GIF] * gif]] if path else []
            shown = View(_film(cast, lifetimes, seed, interventions, threads, tell), tuple(written))
            if path:
                files.write_json(path / RECORD, record)
                files.write(path / PAGE, shown.html)
            if path and gif:
                tell("drawing the GIF")
                files.write(path / GIF, shown.gif())
        finally:
            line.clear()
    return shown
