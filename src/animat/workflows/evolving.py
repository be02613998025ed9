"""`evolve`: from settings to a tested agent and its run folder."""

from __future__ import annotations

import functools
import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from animat import search
from animat.parallel import thread_count
from animat.report.progress import Progress
from animat.runs import files, folder
from animat.runs.agent import AGENT_FILE
from animat.runs.config import Config, configure
from animat.runs.files import PathLike
from animat.runs.scores import Scores
from animat.runs.task_files import TaskLike
from animat.search import Evolution
from animat.search.problem import Floats
from animat.simulation.device import on_device
from animat.simulation.lifetimes import affordable
from animat.workflows.families import family_of
from animat.workflows.testing import test

if TYPE_CHECKING:  # slow to import, and needed only once evolution is over
    import pandas as pd

    from animat.report.page import Page

_CHECKPOINT_EVERY = 2.0  # seconds
_SAVING_SHARE = 0.02  # of the time, at most: a long history is slow to write
_MOST_MARKS = 30
TEST_LIFETIMES = 1000  # at most; `animat test` does the full test
_FEWEST_TESTED, _LIVES_FOR_EACH_TESTED = 100, 200


def history_frame(history: Floats) -> pd.DataFrame:
    import pandas as pd

    frame = pd.DataFrame(history, columns=["stage", "best", "mean"])
    return frame.astype({"stage": int}).rename_axis("generation").reset_index()


@dataclass(frozen=True, repr=False)
class Run:
    """A finished run. A notebook displays its report."""

    config: Config
    agent: Any
    scores: Scores
    folder: Path | None
    _evolution: Evolution
    _threads: int | None

    @property
    def found(self) -> bool | None:
        """Whether the agent meets the search's goals, or None if it had none."""
        goals = self.config.search.goals
        met = all(self.scores[name].mean >= goal for name, goal in goals.items())
        return met if goals else None

    @functools.cached_property
    def history(self) -> pd.DataFrame:
        return history_frame(self._evolution.history())

    @property
    def outcome(self) -> list[str]:
        """How the search went, in sentences."""
        evolution, goals = self._evolution, self.config.search.goals
        course = f"{evolution.generation:,} generation{'s' * (evolution.generation > 1)}"
        if restarts := len(evolution.restarted):
            course += f" and {restarts} restart{'s' * (restarts > 1)}"
        wanted = " and ".join(f"{name} ≥ {goal:g}" for name, goal in goals.items())
        if self.found is None:
            lines = [f"This is the best agent found in {course}."]
        elif self.found:
            lines = [f"It meets the goals, {wanted}, after {course}."]
        elif evolution.found:
            lines = [f"It met the goals, {wanted}, after {course}, but this test falls short."]
        else:
            lines = [
                f"No agent that meets the goals, {wanted}, was found in {course}: this one "
                "falls short. Try another seed or more generations."
            ]
        reached, stages = evolution.furthest_stage, evolution.problem.stages
        if reached < stages:
            lines.append(f"Evolution reached only stage {reached} of {stages}.")
        if evolution.not_finite:
            lines.append(f"{evolution.not_finite:,} scores were NaN or infinite, and ranked last.")
        return lines

    @functools.cached_property
    def report(self) -> Page:
        """The page, whose `figures` are Matplotlib's."""
        from animat.report.fitness import fitness_figure
        from animat.report.page import Page, Table

        config, evolution = self.config, self._evolution
        gate = config.search.gate if evolution.problem.stages > 1 else None
        evidence = [
            Table("The test", self.scores.method, self.scores.rows()),
            *family_of(config.task).figures(self.agent, config.seed, self._threads),
            fitness_figure(self.history, evolution.restarted, gate, self._changes_of_world()),
        ]
        title = f"animat evolve: {config.task.name}, seed {config.seed}"
        return Page(title, self.scores.verdict, self.outcome, evidence, config.flat())  # type: ignore[arg-type]

    def _changes_of_world(self) -> list[int]:
        """The generations in which the task changed, if they are few enough to mark."""
        worlds = itertools.pairwise(map(self.config.task.in_generation, range(len(self.history))))
        changes = (i for i, (one, two) in enumerate(worlds, 1) if one is not two and one != two)
        found = list(itertools.islice(changes, _MOST_MARKS + 1))
        return found if len(found) <= _MOST_MARKS else []

    def as_dict(self) -> dict[str, Any]:
        ending = {"folder": self.folder and str(self.folder), "found": self.found}
        return self.scores.as_dict() | ending | summary(self._evolution)

    def __repr__(self) -> str:
        return "\n".join([repr(self.scores), *self.outcome])

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def summary(evolution: Evolution) -> dict[str, Any]:
    return {
        "generations": evolution.generation,
        "restarts": len(evolution.restarted),
        "stage": evolution.furthest_stage,
        "not_finite": evolution.not_finite,
    }


def _status(evolution: Evolution) -> str:
    _, best, mean = evolution.history(last=1)[0]
    parts = [f"generation {evolution.generation:,} of {evolution.settings.generations:,}"]
    if evolution.restarted:
        parts.append(f"attempt {len(evolution.restarted) + 1}")
    if evolution.polishing and (standing := evolution.problem.standing):
        goals = evolution.settings.goals
        gaps = (f"{name} {value:.3f}/{goals[name]:g}" for name, value in standing.items())
        return f"{', '.join(parts)}, polishing: {', '.join(gaps)}"
    if evolution.problem.stages > 1:
        parts.append(f"stage {evolution.stage} of {evolution.problem.stages}")
    return f"{', '.join(parts)}: best {best:.3f}, mean {mean:.3f}"


@contextmanager
def evolved(
    config: Config, out: Path | None, threads: int | None, line: Progress
) -> Iterator[Evolution]:
    """Runs to the end, and goes on holding the folder."""
    # Everything is checked, and the task tried, before the folder is touched.
    problem = family_of(config.task).problem(config, thread_count(threads))
    evolution, settings = search.start(problem, config.search, config.seed), config.search

    def save() -> None:
        if out:
            folder.save(out, evolution.state())

    # BLAS would spin on the cores that the kernel needs.
    with folder.opened(out, config, evolution) if out else nullcontext(), threadpool_limits(1):
        if evolution.generation:
            line.say(f"resuming {out} at generation {evolution.generation:,}")
        next_save = time.monotonic() + _CHECKPOINT_EVERY
        try:
            while not evolution.finished:
                evolution.advance()
                if line.due:
                    share = evolution.generation / settings.generations
                    line.update(
                        _status(evolution), None if settings.restarts and settings.goals else share
                    )
                if (now := time.monotonic()) >= next_save:
                    save()
                    next_save = now + max(
                        _CHECKPOINT_EVERY, (time.monotonic() - now) / _SAVING_SHARE
                    )
            save()
            line.say(f"finished at {_status(evolution)}")
        finally:
            line.clear()
        yield evolution


def usual_test(config: Config, fewest: int) -> int:
    """Lifetimes for the test that ends a run, so that it does not outweigh a short one."""
    search = config.search
    lives = search.generations * search.population * max(search.lifetimes)
    most = affordable(TEST_LIFETIMES, config.circuit.neurons if config.circuit else 1)
    return min(config.task.test_lifetimes, most, max(fewest, lives // _LIVES_FOR_EACH_TESTED))


def champion(config: Config, evolution: Evolution) -> Any:
    """The agent to report, in the last generation's world."""
    last_world = config.task.in_generation(evolution.generation - 1)
    return family_of(config.task).agent(replace(config, task=last_world), evolution.champion())


def evolve_config(
    config: Config,
    out: Path | None,
    threads: int | None = None,
    progress: bool | None = None,
    device: str | None = None,
) -> Run:
    with (
        on_device(device, config.task),
        evolved(config, out, threads, Progress(progress)) as evolution,
    ):
        agent = champion(config, evolution)
        if out:
            agent.save(out / AGENT_FILE)
        lifetimes = usual_test(config, _FEWEST_TESTED)
        scores = test(
            agent, lifetimes=lifetimes, seed=config.seed, threads=threads, progress=progress
        )
        run = Run(config, agent, scores, out, evolution, threads)
        if out:
            content = {"format": "animat-test", "version": 1} | scores.as_dict()
            files.write_json(out / "test.json", content)
            run.report.save(out)
    return run


def evolve(
    task: TaskLike,
    *,
    out: PathLike | None = None,
    paper: bool = False,
    threads: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> Run:
    """Evolves an agent and tests it. With `out`, writes a run folder, or resumes the run there.

    `task` is a task, a built-in name, a task's file, a `config.toml` or a run folder. Any setting
    can be a keyword, such as `seed=1`, `neurons=5` or `generations=500`.
    """
    config = configure(task, settings, paper)
    return evolve_config(config, folder.chosen(task, out), threads, progress, device)
