"""`dissect`: every analysis that suits an agent, and the report of what they find."""

import json
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from animat.circuit import Circuit
from animat.dynamics import to_ode
from animat.errors import InputError
from animat.report.page import Page, Table, as_csv
from animat.report.progress import Progress
from animat.runs import beer, files, folder
from animat.runs.agent import Agent, AgentLike, ValencyAgent, as_agent, load_circuit
from animat.runs.config import changed_agent
from animat.runs.files import PathLike
from animat.runs.task_files import TaskLike
from animat.settings import checked_seed, whole_number
from animat.workflows import analyses
from animat.workflows.families import family_of
from animat.workflows.testing import test

FORMAT, VERSION, RECORD = "animat-dissection", 1, "dissection.json"


@dataclass(frozen=True, repr=False)
class Findings:
    """`data` holds each analysis's result by name, and `report` their figures."""

    report: Page
    data: dict[str, Any]
    folder: Path | None

    def as_dict(self) -> dict[str, Any]:
        tables = {
            name: json.loads(value.to_json(orient="records"))
            for name, value in self.data.items()
            if isinstance(value, pd.DataFrame) and len(value) <= 1000
        }
        sentences = [self.report.finding, *self.report.details]
        return {"folder": self.folder and str(self.folder), "findings": sentences, "tables": tables}

    def __repr__(self) -> str:
        return repr(self.report)

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def subject_of(
    source: AgentLike | Circuit, task: TaskLike | None = None, changes: Mapping[str, Any] = {}
) -> Any:
    """An agent with its task's settings changed, or the bare circuit of a `.ns` file."""
    if isinstance(source, str | Path) and task is None and beer.is_ns(Path(source)):
        source = beer.read(Path(source).expanduser())
    if not isinstance(source, Circuit):
        return changed_agent(as_agent(source, task), changes)
    if changes:
        raise InputError("A circuit with no task has no settings: name one with --task.")
    return source


def _examine(
    subject: Any, lifetimes: int, seed: int, threads: int | None, tell: Callable[[str], None]
) -> analyses.Notes:
    notes = analyses.Notes()
    if isinstance(subject, Circuit):
        analyses.bare_circuit(notes, subject, seed, tell)
    elif isinstance(subject, ValencyAgent):
        scores = test(subject, lifetimes=lifetimes, seed=seed, threads=threads, progress=False)
        notes.add(scores.verdict, Table("The test", scores.method, scores.rows()))
        figures = family_of(subject.task).figures(subject, seed, threads)
        notes.evidence += figures
        notes.data |= {figure.name: figure.data for figure in figures}
    else:
        analyses.agent(notes, subject, lifetimes, seed, threads, tell)
    return notes


def _save(out: Path, subject: Any, findings: Findings, record: dict[str, Any]) -> None:
    earlier, record["figures"] = record.get("figures", []), list(findings.report.figures)
    files.write_json(out / RECORD, record)
    for name, value in findings.data.items():
        if isinstance(value, pd.DataFrame) and name not in findings.report.figures:
            files.write(out / f"{name}.csv", as_csv(value))
    if isinstance(subject, Agent | Circuit):
        files.write(out / "circuit.ode", to_ode(load_circuit(subject)))
    findings.report.save(out, earlier)


def dissect(
    agent: AgentLike | Circuit,
    *,
    out: PathLike | None = None,
    lifetimes: int = 400,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Findings:
    """Runs the behavioural and dynamical analyses. With `out`, writes the report and its data.

    A bare `Circuit` gets the dynamical ones alone.
    """
    subject, seed, line = subject_of(agent), checked_seed(seed), Progress(progress)
    lifetimes = whole_number("lifetimes", lifetimes, 20, 10_000)
    path = None if out is None else Path(out).expanduser()
    claim: Any = folder.claimed(path, RECORD, FORMAT, VERSION) if path else nullcontext({})
    with claim as record, threadpool_limits(1):
        if path:
            folder.require_same(path, record, {"agent": folder.identity_of(subject)})
        try:
            notes = _examine(
                subject, lifetimes, seed, threads, lambda text: line.update(text, now=True)
            )
            name = "a circuit" if isinstance(subject, Circuit) else subject.task.name
            finding, *details = notes.sentences
            settings = {"lifetimes": lifetimes, "seed": seed}
            if not isinstance(subject, Circuit):
                settings |= subject.task.model_dump()
            page = Page(f"animat dissect: {name}", finding, details, notes.evidence, settings)
            findings = Findings(page, notes.data, path)
            if path:
                line.update("writing the report", now=True)
                _save(path, subject, findings, record)
        finally:
            line.clear()
    return findings
