"""A finished study."""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from animat.report.page import Page, as_csv
from animat.runs import files, task_files
from animat.runs.agent import AGENT_FILE, Agent
from animat.runs.scores import Scores, aligned
from animat.studies import judging, tables, telling
from animat.studies.jobs import Job
from animat.studies.plan import Plan

_FEWEST_RETESTED = 200  # lifetimes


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

    @functools.cached_property
    def _places(self) -> dict[int, int]:
        return {seed: place for place, seed in enumerate(self.plan.seeds)}

    def job(self, row: Any) -> Job:
        return self.jobs[row.condition][self._places[row.seed]]

    def agent(self, row: Any) -> Any:
        """The agent of one row of `runs`."""
        job = self.job(row)
        return Agent.load(job.folder, type(job.condition.task))

    @functools.cached_property
    def ranked(self) -> pd.DataFrame:
        """The runs that ended well: the successful ones first, and then by fitness."""
        done = self.runs[self.runs.error == ""]
        return done.sort_values(["successful", "fitness"], ascending=False, kind="stable")

    @property
    def best_run(self) -> Any:
        return self.ranked.iloc[0]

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

    @functools.cached_property
    def report(self) -> Page:
        return telling.page(self)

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
        finding, *details = telling.sentences(self)
        return "\n".join([finding, "", *aligned(telling.conditions(self).rows), "", *details])

    def _repr_html_(self) -> str:
        return self.report._repr_html_()
