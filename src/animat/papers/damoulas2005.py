"""Damoulas, Cos-Aguilera, Hayes & Taylor (2005): Figs. 5 to 8, and the strict case."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from animat.errors import InputError
from animat.papers.claims import (
    Check,
    Claims,
    Request,
    at_least,
    at_most,
    positive,
    require_no_failures,
    under,
)
from animat.report.comparison import comparison_figure
from animat.report.page import Table
from animat.report.progress import Progress
from animat.report.style import Exhibit
from animat.runs.config import configure
from animat.search.problem import Floats
from animat.settings import whole_number
from animat.statistics import Estimate, difference, estimate, proportion
from animat.studies.dispatch import run_all
from animat.studies.jobs import Job
from animat.studies.plan import Stop, bare
from animat.studies.tables import curves

LEARNERS, MODELS = ("1a", "1b"), ("1a", "1b", "2")
PERIOD, FIGURE_6 = 600, 200  # Fig. 6 is how the runs of Fig. 8 begin


class Experiment(NamedTuple):
    settings: Mapping[str, Any]
    generations: Mapping[str, int]  # by model
    until_perfect: bool = False


def _experiments(quick: bool) -> dict[str, Experiment]:
    strict = {"drives": 2, "competition": "strict"}
    learners, alone = (200, 5000) if quick else (2000, 50_000)
    return {
        "one-drive": Experiment({"drives": 1}, dict.fromkeys(MODELS, 100)),
        "slow": Experiment(
            {"drives": 2, "invert_every": PERIOD}, {"1a": 620, "1b": 620, "2": 6 * PERIOD}
        ),
        "fast": Experiment({"drives": 2, "invert_every": 1}, dict.fromkeys(MODELS, 200)),
        "strict": Experiment(strict, {"1a": learners, "1b": learners, "2": alone}, True),
        "strict-mean": Experiment(strict | {"score": "mean"}, {"2": alone}, True),
    }


class Runs(NamedTuple):
    """Fitness by seed and generation. A run that stopped early is padded with NaN."""

    best: Floats
    mean: Floats
    optimum: float

    def first(self, generations: int) -> "Runs":
        return Runs(self.best[:, :generations], self.mean[:, :generations], self.optimum)

    @property
    def perfect(self) -> Any:
        return self.best > self.optimum - 1e-5  # history.csv holds 8 digits

    @property
    def solved(self) -> Estimate:
        return proportion(self.perfect.any(axis=1))

    @property
    def wait(self) -> Any:
        """Generations until a perfect agent. A run with none counts its whole length."""
        return np.where(self.perfect.any(axis=1), self.perfect.argmax(axis=1), self.best.shape[1])

    @property
    def late_mean(self) -> Any:
        return self.mean[:, self.mean.shape[1] // 2 :].mean(axis=1)

    @property
    def held(self) -> Any:
        """The share of late generations that hold a perfect agent."""
        return self.perfect[:, self.best.shape[1] // 2 :].mean(axis=1)


Results = Mapping[str, Mapping[str, Runs]]


def _fall(values: Floats) -> Any:
    """The share of fitness lost at each change, by seed and change."""
    return 1 - values[:, PERIOD::PERIOD] / values[:, PERIOD - 1 : -1 : PERIOD]


def _against_model_2(figure: str, runs: Mapping[str, Runs]) -> list[Check]:
    checks = []
    for model in LEARNERS:
        name, learner, alone = f"{figure}, {model}", runs[model], runs["2"]
        checks += [
            positive(f"{name}: generations sooner than 2", difference(alone.wait, learner.wait)),
            positive(
                f"{name}: late mean above 2's", difference(learner.late_mean, alone.late_mean)
            ),
        ]
    return checks


def checks(results: Results) -> dict[str, list[Check]]:
    one, slow, fast, strict = (results[name] for name in ("one-drive", "slow", "fast", "strict"))
    alone = slow["2"]
    dropped = (_fall(alone.mean) >= 0.25) & (_fall(alone.best) >= 0.25)
    # In windows of 20 generations, so that one lucky generation is no recovery.
    eras = alone.mean.reshape(len(alone.mean), -1, PERIOD // 20, 20).mean(axis=3)
    regained = eras[:, 1:].max(axis=2) >= eras[:, :-1, -1]

    return {
        "Fig. 5: all three models reach 10": [
            at_least(f"{m}: share of seeds", one[m].solved, 0.8) for m in MODELS
        ],
        "Figs. 5, 6: learners get there sooner, and have the higher mean": [
            *_against_model_2("Fig. 5", one),
            *_against_model_2("Fig. 6", {m: runs.first(FIGURE_6) for m, runs in slow.items()}),
        ],
        "Fig. 5: 1a has a higher mean than 1b": [
            positive(
                "1a's late mean above 1b's", difference(one["1a"].late_mean, one["1b"].late_mean)
            )
        ],
        "Fig. 5: 1a's maximum is less stable than 1b's": [
            positive(
                "share of perfect late generations, 1b above 1a",
                difference(one["1b"].held, one["1a"].held),
            )
        ],
        "Strict, two drives: Model 2 finds no perfect agent, and learners do": [
            at_most("2: share of seeds", strict["2"].solved, 0.1),
            *(at_least(f"{m}: share of seeds", strict[m].solved, 0.8) for m in LEARNERS),
            Check("2, if scored by mean state", results["strict-mean"]["2"].solved, "", None),
        ],
        "Fig. 7: learners hold 20 under inversion every generation": [
            at_least(f"{m}: share of late generations", estimate(fast[m].held), 0.8)
            for m in LEARNERS
        ],
        "Fig. 7: Model 2 does not": [
            under("share of late generations", estimate(fast["2"].held), 0.1)
        ],
        "Fig. 8: Model 2 drops at each change": [
            at_least("share of changes that cost a quarter", estimate(dropped.mean(axis=1)), 0.9)
        ],
        "Fig. 8: Model 2 cannot follow the changes": [
            under("share of changes that it recovers from", estimate(regained.mean(axis=1)), 0.5)
        ],
        "Section 3.5: learners' mean fitness does not swing at a change": [
            under(f"{m}: share of the mean lost", estimate(_fall(slow[m].mean)[:, 0]), 0.1)
            for m in LEARNERS
        ],
    }


def _run(request: Request, seeds: range) -> Results:
    jobs: dict[tuple[str, str], list[Job]] = {}
    for name, (settings, lengths, until_perfect) in _experiments(request.quick).items():
        for model, generations in lengths.items():
            own = {**settings, "model": model, "generations": generations}
            for key in own.keys() & map(bare, request.settings):
                raise InputError(f"The paper's experiments set {key}. To choose it, write a study.")
            config = configure("valency", {**request.settings, **own})
            if config.task.optimum is None:
                raise InputError("The claims need the best possible score, which is unknown here.")
            stop = Stop(fitness=config.task.optimum - 1e-9 if until_perfect else None)
            jobs[name, model] = [
                Job(request.out / "runs" / f"{name}-{model}-{seed}", config, seed, stop)
                for seed in seeds
            ]
    everything = [job for alike in jobs.values() for job in alike]
    line = Progress(request.progress)
    require_no_failures(run_all(everything, request.scheduler, request.threads, line))
    results: dict[str, dict[str, Runs]] = {}
    for (name, model), alike in jobs.items():
        config = alike[0].condition
        table = np.full((2, len(seeds), config.search.generations), np.nan)
        for i, history in enumerate(job.history() for job in alike):
            table[:, i, : len(history)] = history[:, 1:].T
        results.setdefault(name, {})[model] = Runs(table[0], table[1], config.task.optimum)
    return results


def _curves(runs: Mapping[str, Runs]) -> pd.DataFrame:
    frames = (
        curves(f"Model {model}", np.stack([each.best, each.mean], axis=2), each.best.shape[1])
        for model, each in runs.items()
    )
    return pd.concat(frames, ignore_index=True)


def reproduce(request: Request) -> tuple[Claims, list[Table | Exhibit]]:
    settings = dict(request.settings)
    count = whole_number("seeds", settings.pop("seeds", 3 if request.quick else 30), 2, 1000)
    seeds = range(request.seed, request.seed + count)
    results = _run(request._replace(settings=settings), seeds)
    static = {model: runs.first(FIGURE_6) for model, runs in results["slow"].items()}
    figures = {
        "5": ("One drive, static world", results["one-drive"]),
        "6": ("Two drives, static world", static),
        "7": ("Two drives, inverted every generation", results["fast"]),
        "8": (f"Two drives, inverted every {PERIOD} generations", results["slow"]),
    }
    caption = f"Means over {len(seeds)} seeds, with 95% intervals."
    return Claims(checks(results), request.quick), [
        comparison_figure(f"figure_{number}", f"Fig. {number}: {title}", caption, _curves(runs))
        for number, (title, runs) in figures.items()
    ]
