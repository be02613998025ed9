"""A study's results as tidy tables: by run, by condition, and by pair of conditions."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from animat import statistics
from animat.search.problem import Floats
from animat.studies.jobs import Job
from animat.studies.plan import Condition, Plan

# What any run has, besides its task's measures.
OUTCOMES = "fitness", "stage", "generations_run", "restarts", "late_best", "late_mean"
ANATOMY = "fastest_tau", "slowest_tau", "memory_neurons", "memory_tau", "attractors"
_OURS = {"condition", "seed", "successful", "folder", "error", *OUTCOMES[1:], *ANATOMY}
_POINTS = 600  # in a curve
_MOST_FOR_ALL_PAIRS = 6  # levels of a factor; with more, only neighbours are compared


def column_of(measure: str) -> str:
    """A user's measure never takes the place of one of our columns."""
    return f"measure.{measure}" if measure in _OURS else measure


def _anatomy(time_constants: list[float], memory_neurons: list[int], attractors: int) -> Any:
    slowest = max((time_constants[i - 1] for i in memory_neurons), default=math.nan)
    names = " ".join(map(str, memory_neurons)) or "none"
    values = min(time_constants), max(time_constants), names, slowest, attractors
    return dict(zip(ANATOMY, values, strict=True))


def _outcome(job: Job, bars: Mapping[str, float]) -> dict[str, Any]:
    result = job.result()
    assert result
    history = job.history()
    _, late_best, late_mean = history[len(history) // 2 :].mean(axis=0)
    row: dict[str, Any] = {"fitness": None}
    for name, values in result["scores"].items():
        columns = (column_of(name) + ending for ending in ("", "_low", "_high"))
        row |= dict(zip(columns, values, strict=False))
    counts = result["stage"], result["generations"], result["restarts"]
    row |= dict(zip(OUTCOMES[1:], (*counts, late_best, late_mean), strict=True))
    reached = row | {name: values[0] for name, values in result["scores"].items()}
    successful = all(reached[name] >= bar for name, bar in bars.items()) if bars else None
    anatomy = _anatomy(**result["anatomy"]) if result["anatomy"] else {}
    return {"successful": successful} | row | anatomy


def runs_table(
    plan: Plan, jobs: Mapping[str, Sequence[Job]], errors: Mapping[Any, str]
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each run, and the names of the factors' columns."""
    outcomes = pd.DataFrame(
        {} if job.folder in errors else _outcome(job, plan.bars(condition))
        for condition in plan.conditions
        for job in jobs[condition.name]
    ).astype({"successful": "boolean"} | dict.fromkeys(OUTCOMES[1:4], "Int64"))
    factors = [f"grid.{name}" if name in {*outcomes, *_OURS} else name for name in plan.factors]
    pairs = [(condition, job) for condition in plan.conditions for job in jobs[condition.name]]
    design = pd.DataFrame(
        [(each.name, *each.levels.values(), job.seed) for each, job in pairs],
        columns=["condition", *factors, "seed"],
    )
    return pd.concat([design, outcomes], axis=1).assign(
        folder=["/".join(job.folder.parts[-3:]) for _, job in pairs],
        error=[errors.get(job.folder, "") for _, job in pairs],
    ), factors


def _sample(rows: pd.DataFrame, column: str) -> Any:
    return rows[column].dropna().to_numpy(float) if column in rows else np.empty(0)


def summary_table(runs: pd.DataFrame, measures: Iterable[str]) -> pd.DataFrame:
    """Each condition's success rate, and its mean of each measure over seeds."""
    rows = []
    for (name, group), measure in itertools.product(
        runs.groupby("condition", sort=False), ["successful", *measures]
    ):
        if len(sample := _sample(group, measure)):
            summarise = statistics.proportion if measure == "successful" else statistics.average
            rows.append((name, measure, len(sample), *summarise(sample)))
    return pd.DataFrame(rows, columns=["condition", "measure", "runs", "mean", "low", "high"])


def _pairs(conditions: Sequence[Condition]) -> Iterator[tuple[str, str]]:
    """The pairs that differ in one factor alone."""
    for factor in conditions[0].levels:
        alike: dict[str, list[str]] = {}
        for each in conditions:
            alike.setdefault(repr({**each.levels, factor: None}), []).append(each.name)
        for names in alike.values():
            few = len(names) <= _MOST_FOR_ALL_PAIRS
            yield from itertools.combinations(names, 2) if few else itertools.pairwise(names)


def effects_table(plan: Plan, runs: pd.DataFrame) -> pd.DataFrame:
    groups, rows = dict(iter(runs.groupby("condition"))), []
    for (baseline, name), measure in itertools.product(
        _pairs(plan.conditions), ["successful", *plan.compare]
    ):
        samples = _sample(groups[name], measure), _sample(groups[baseline], measure)
        if min(map(len, samples)) < 2:
            continue
        if measure == "successful":
            effect = *statistics.proportion_difference(*samples), math.nan
        else:
            effect = *statistics.difference(*samples), statistics.hedges_g(*samples)
        rows.append((name, baseline, measure, *effect))
    columns = ["condition", "baseline", "measure", "difference", "low", "high", "hedges_g"]
    return pd.DataFrame(rows, columns=columns)


def circuits_table(runs: pd.DataFrame) -> pd.DataFrame:
    """What the examined circuits of each condition have in common."""
    rows = []
    for name, group in runs.dropna(subset="attractors").groupby("condition", sort=False):
        remembering = group[group.memory_neurons != "none"]
        alone = remembering[~remembering.memory_neurons.str.contains(" ")]
        counts = group.attractors.astype(int).value_counts().sort_index().items()
        rows.append(
            {
                "condition": name,
                "circuits": len(group),
                "median fastest τ": group.fastest_tau.median(),
                "median slowest τ": group.slowest_tau.median(),
                "with a memory": len(remembering),
                "in one neuron": len(alone),
                "the slowest": int((alone.memory_tau == alone.slowest_tau).sum()),
                "attractors (circuits)": ", ".join(f"{k} ({count})" for k, count in counts),
            }
        )
    return pd.DataFrame(rows)


def curves(name: str, histories: Iterable[Floats], length: int) -> pd.DataFrame:
    """Best and mean fitness over seeds, in bins of generations. An ended run keeps its last value.

    Those are the last two columns of a history. It holds one at a time, so that memory
    does not grow with the seeds.
    """
    starts = np.arange(0, length, -(-length // _POINTS))
    sizes, count = np.diff(starts, append=length), 0
    mean, squares = np.zeros((2, len(starts), 2))
    for count, history in enumerate(histories, 1):
        padded = np.pad(history[:length, -2:], ((0, max(0, length - len(history))), (0, 0)), "edge")
        step = np.add.reduceat(padded, starts) / sizes[:, None] - mean
        mean += step / count
        squares += step**2 * (count - 1) / count  # Welford's update
    margin = stdtrit(count - 1, 0.975) * np.sqrt(squares / max(1, count - 1) / count)
    frames = (
        pd.DataFrame(
            {"condition": name, "fitness": kind, "generation": starts + (sizes - 1) / 2}
        ).assign(value=value, low=value - spread, high=value + spread)
        for kind, value, spread in zip(("best", "mean"), mean.T, margin.T, strict=True)
    )
    return pd.concat(frames, ignore_index=True)
