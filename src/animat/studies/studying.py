"""`study`: from a grid of settings and seeds to a table, a best agent and a report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from animat.errors import InputError, unknown
from animat.report.progress import Progress
from animat.runs import files, folder
from animat.runs.files import PathLike
from animat.runs.task_files import TaskLike
from animat.search import start
from animat.simulation.device import on_device
from animat.studies import tables
from animat.studies.dispatch import run_all
from animat.studies.jobs import Job
from animat.studies.plan import MOST_EXAMINED, Plan, make_plan
from animat.studies.results import Study
from animat.workflows.families import family_of

FORMAT, VERSION, RECORD = "animat-study", 1, folder.STUDY_RECORD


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
                raise unknown("measure of success called", name, {*own, *tables.OUTCOMES})
            if plan.bars(each).get("stage", 0) > (last := config.task.stages):
                raise InputError(f"Success needs a stage beyond the last, which is {last}.")
            measures |= dict.fromkeys(map(tables.column_of, own))
    for name in {*plan.compare} - (
        known := {*measures, *tables.OUTCOMES, *tables.ANATOMY} - {"memory_neurons"}
    ):
        raise unknown("measure to compare called", name, known)
    return list(measures)


def _carry_out(
    plan: Plan, measures: list[str], out: Path, scheduler: Any, threads: int | None, line: Progress
) -> Study:
    """Runs whatever is left of `plan` in a claimed folder."""
    tests = {each.name: plan.test_of(each) for each in plan.conditions}
    jobs = {
        each.name: [
            Job(
                out / "runs" / each.folder / f"seed{seed}",
                each.config,
                seed,
                plan.stop,
                tests[each.name],
                anatomy=place < MOST_EXAMINED,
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
        files.write_json(out / RECORD, record := record | {"best": result.best_run.folder})
        line.update("writing the report", now=True)
        result.report.save(out, record.get("figures", []))
        files.write_json(out / RECORD, record | {"figures": list(result.report.figures)})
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
