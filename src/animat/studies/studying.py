"""`study`: from a grid of settings and seeds to a table, a best agent and a report."""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from animat.errors import InputError, unknown
from animat.report import study as shown
from animat.report.comparison import comparison_figure
from animat.report.page import Page, Table, as_csv
from animat.report.progress import Progress
from animat.runs import files, folder, task_files
from animat.runs.agent import AGENT_FILE, Agent
from animat.runs.files import PathLike
from animat.runs.scores import Scores, aligned
from animat.runs.task_files import TaskLike
from animat.search import start
from animat.simulation.device import on_device
from animat.studies import judging, tables
from animat.studies.dispatch import Job, run_all
from animat.studies.plan import Plan, make_plan
from animat.workflows.families import family_of

FORMAT, VERSION, RECORD = "animat-study", 1, "study.json"
_MOST_EXAMINED = 30  # circuits in each condition
_FEWEST_RETESTED = 200  # lifetimes
_MOST_ROWS = 60  # of a table in the report; its file has them all


@dataclass(frozen=True, repr=False)
class Study:
    """`runs`, `summary` and `effects` are data frames. A notebook displays the report."""

    plan: Plan
    jobs: Mapping[str, Sequence[Job]]  # by condition
    runs: pd.DataFrame
    factors: list[str]
    measures: list[str]
    folder: Path
    threads: int | None

    @property
    def failed(self) -> int:
        return int((self.runs.error != "").sum())

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        measures = dict.fromkeys([*self.plan.compare, *self.measures, *tables.OUTCOMES])
        return tables.summary_table(self.runs, measures)

    @functools.cached_property
    def effects(self) -> pd.DataFrame:
        return tables.effects_table(self.plan, self.runs)

    def job(self, row: Any) -> Job:
        return self.jobs[row.condition][self.plan.seeds.index(row.seed)]

    def agent(self, row: Any) -> Any:
        """The agent of one row of `runs`."""
        job = self.job(row)
        return Agent.load(job.folder, type(job.condition.task))

    @functools.cached_property
    def best_run(self) -> Any:
        """The row of the fittest agent, among the successful ones if there are any."""
        done = self.runs[self.runs.error == ""]
        return done.sort_values(["successful", "fitness"], ascending=False, kind="stable").iloc[0]

    @functools.cached_property
    def best(self) -> Any:
        return self.agent(self.best_run)

    @functools.cached_property
    def scores(self) -> Scores:
        """The best agent's, on lifetimes that had no part in choosing it."""
        row, job = self.best_run, self.job(self.best_run)
        assert job.test
        usual = min(_FEWEST_RETESTED, self.best.task.test_lifetimes)
        closer = job.test.replace(lifetimes=max(usual, job.test.lifetimes or 0))
        agent = judging.placed(self.best, job.test, job.condition.task, int(row.generations_run))
        return judging.tested(agent, closer, job.seed ^ 1, self.threads)

    def curves(self, conditions: Sequence[str]) -> pd.DataFrame:
        done = self.runs[(self.runs.error == "") & self.runs.condition.isin(conditions)]
        frames = (
            tables.curves(
                str(name),
                (self.job(row).history() for row in rows.itertuples()),
                int(rows.generations_run.max()),
            )
            for name, rows in done.groupby("condition", sort=False)
        )
        return pd.concat(frames, ignore_index=True)

    def _sentences(self) -> list[str]:
        plan, best = self.plan, self.best_run
        rules = {shown.rule(plan.bars(each)) for each in plan.conditions}
        lines = [shown.finding(self.summary, plan.compare[0]), *sorted(filter(None, rules))]
        lines += shown.on_effects(self.effects, plan.compare[0])
        lines.append(f"The best agent is in {best.folder}. {self.scores.verdict}")
        if self.failed:
            first = self.runs[self.runs.error != ""].iloc[0]
            lines.append(
                f"{self.failed:,} of {len(self.runs):,} runs failed, and are left out of these "
                f"figures; repeat the command to retry them. In {first.folder}: {first.error}"
            )
        return lines

    def _conditions(self) -> Table:
        measures = dict.fromkeys([*self.plan.compare, *self.measures])
        tested = self.job(self.best_run).test
        assert tested
        caption = (
            f"Means over seeds, with 95% intervals. Each run's agent was tested on "
            f"{tested.lifetimes:,} fresh lifetimes."
        )
        return Table("Conditions", caption, shown.rows(self.summary, measures, _MOST_ROWS))

    @functools.cached_property
    def report(self) -> Page:
        done = self.runs[self.runs.error == ""]
        drawn = done[done.condition.isin(done.condition.unique()[: shown.MOST_DRAWN])]
        names = list(drawn.condition.unique())
        evidence: list[Any] = [self._conditions()]
        if len(self.factors) > 1:
            evidence.append(shown.grid_figure(done, self.summary, self.factors, self.plan.compare))
        evidence.append(shown.outcomes_figure(drawn, self.summary, self.plan.compare))
        if len(self.effects):
            caption = (
                "Each condition minus a baseline that differs in one factor, with a 95% interval "
                "that is not corrected for the number of comparisons. Hedges' g is the difference "
                "in standard deviations."
            )
            evidence.append(Table.of("Effect sizes", caption, self.effects[:_MOST_ROWS]))
        if (stages := max(getattr(c.config.task, "stages", 1) for c in self.plan.conditions)) > 1:
            evidence.append(shown.stages_figure(drawn, stages))
        caption = "Means over seeds, with 95% intervals. A run that has ended keeps its last value."
        evidence.append(comparison_figure("curves", "Evolution", caption, self.curves(names)))
        if "attractors" in done:
            caption = (
                f"The first {_MOST_EXAMINED} seeds of each condition. The memory is the fewest "
                "neurons whose transplant reverses most choices. Attractors are counted with "
                "every input at 0."
            )
            circuits = tables.circuits_table(done)[:_MOST_ROWS]
            evidence.append(Table.of("The evolved circuits", caption, circuits))
            if (examined := drawn.dropna(subset="attractors")).size:
                found = [self.job(row).result() or {} for row in examined.itertuples()]
                evidence.append(shown.circuits_figure(examined, [r["anatomy"] for r in found]))
        evidence.append(
            Table("The best agent, tested again", self.scores.method, self.scores.rows())
        )
        evidence += family_of(self.best.task).figures(self.best, 0, self.threads)
        flat = [each.config.flat() for each in self.plan.conditions]
        common = {k: v for k, v in flat[0].items() if all(f.get(k) == v for f in flat)}
        finding, *details = self._sentences()
        count = f"{len(flat):,} condition{'s' * (len(flat) > 1)}"
        title = f"animat study: {count} by {len(self.plan.seeds):,} seeds"
        return Page(title, finding, details, evidence, common | {"seed": self.plan.seeds[:100]})

    def save(self) -> None:
        """Writes the tables and the best agent, with which the folder can stand for an agent."""
        for name in "runs", "summary", "effects":
            files.write(self.folder / f"{name}.csv", as_csv(getattr(self, name)))
        if source := task_files.source_of(self.best.task):
            files.write(self.folder / task_files.TASK_COPY, source)
        self.best.save(self.folder / AGENT_FILE)

    def as_dict(self) -> dict[str, Any]:
        best = {"condition": self.best_run.condition, "seed": int(self.best_run.seed)}
        return {
            "folder": str(self.folder),
            "runs": len(self.runs),
            "failed": self.failed,
            "best": self.scores.as_dict() | {"run": best},
            "summary": json.loads(self.summary.to_json(orient="records")),
            "effects": json.loads(self.effects.to_json(orient="records")),
        }

    def __repr__(self) -> str:
        finding, *details = self._sentences()
        return "\n".join([finding, "", *aligned(self._conditions().rows), "", *details])

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def _checked_measures(plan: Plan) -> list[str]:
    """Tries every condition before the folder is touched, and gives the names of the measures."""
    measures: dict[str, None] = {"fitness": None}
    for each in plan.conditions:
        config = each.config
        with files.blaming(each.name if each.levels else None):
            family = family_of(config.task)
            start(family.problem(config, 1), config.search, 0)
            if plan.test.protocol:
                config.task.under(plan.test.protocol)
            own = family.measures(config.task)
            for name in {*plan.bars(each)} - {*own, *tables.OUTCOMES}:
                raise unknown("measure of success called", name, [*own, *tables.OUTCOMES])
            measures |= dict.fromkeys(map(tables.column_of, own))
    for name in {*plan.compare} - {*measures, *tables.OUTCOMES}:
        raise unknown("measure to compare called", name, [*measures, *tables.OUTCOMES])
    return list(measures)


def _carry_out(
    plan: Plan, measures: list[str], out: Path, scheduler: Any, threads: int | None, line: Progress
) -> Study:
    """Runs whatever is left of `plan` in a claimed folder."""
    tests = plan.tests()
    jobs = {
        each.name: [
            Job(
                out / "runs" / each.folder / f"seed{seed}",
                each.config,
                seed,
                plan.stop,
                tests[each.name],
                anatomy=place < _MOST_EXAMINED,
            )
            for place, seed in enumerate(plan.seeds)
        ]
        for each in plan.conditions
    }
    # Seed by seed, so that a mistake shows early and every condition gets its turn.
    in_order = [job for alike in zip(*jobs.values(), strict=True) for job in alike]
    failures = run_all(in_order, scheduler, threads, line)
    if len(failures) == len(in_order):
        raise InputError(f"Every run failed. {next(iter(failures.values()))}")
    runs, factors = tables.runs_table(plan, jobs, failures)
    return Study(plan, jobs, runs, factors, measures, out, threads)


def run_study(
    source: PathLike | Mapping[str, Any],
    changes: Mapping[str, Any],
    out: Path,
    scheduler: Any,
    threads: int | None,
    progress: bool | None,
    device: str | None = None,
) -> Study:
    path = None if isinstance(source, Mapping) else Path(source).expanduser()
    content: Any = files.read_toml(path) if path else source
    line = Progress(progress)
    with files.blaming(path):
        plan = make_plan(content, changes, path.parent if path else Path())
        measures = _checked_measures(plan)
    tasks = (each.config.task for each in plan.conditions)
    with on_device(device, *tasks), folder.claimed(out, RECORD, FORMAT, VERSION) as record:
        files.write_json(out / RECORD, record)
        result = _carry_out(plan, measures, out, scheduler, threads, line)
        result.save()
        line.update("writing the report", now=True)
        result.report.save(out)
        line.clear()
    return result


def study(
    source: TaskLike,
    *,
    out: PathLike,
    scheduler: Any = None,
    threads: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> Study:
    """Runs a grid of settings by seeds, or whatever is left of it in `out`.

    `source` is a study's TOML file, or a task. Any part of such a file and any setting can be a
    keyword, as in `grid={"neurons": [3, 4]}, seeds=10, generations=500`. `scheduler` is a Dask
    client or its scheduler's address.
    """
    is_file = isinstance(source, str | Path) and Path(source).suffix.lower() == ".toml"
    content: Any = source if is_file else {"task": source}
    return run_study(
        content, settings, Path(out).expanduser(), scheduler, threads, progress, device
    )
