"""A worker's whole job: to take one run a few seconds further.

A slice is a pure function of its arguments, and touches no file. So it can run on any machine, and
again if that machine dies.
"""

import copy
import functools
import inspect
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
from threadpoolctl import ThreadpoolController

from animat import search
from animat.errors import InputError
from animat.runs import folder, task_files
from animat.runs.config import Config
from animat.search import Evolution, Problem
from animat.search.optimiser import State
from animat.simulation.check import digest
from animat.studies import judging
from animat.studies.plan import Stop, Test
from animat.workflows.evolving import champion, summary
from animat.workflows.families import family_of


class Parcel(NamedTuple):
    """A condition's settings and task, ready to travel. It is never written to disk."""

    pickled: bytes
    task_file: tuple[str, Path] | None  # its text and its path
    signature: str


class Slice(NamedTuple):
    parcel: Parcel
    seed: int
    stop: Stop
    test: Test | None
    anatomy: bool
    state: State | None
    seconds: float
    threads: int


class Advance(NamedTuple):
    state: State
    host: dict[str, str]
    result: dict[str, Any] | None  # once the run is over
    agent: str | None  # the text of its file


def _signature(config: Config) -> str:
    code = "" if task_files.is_built_in(config.task) else digest(config.task)
    return f"animat {folder.environment()['animat']} {code}".strip()


def pack(config: Config) -> Parcel:
    module = vars(inspect.getmodule(type(config.task)) or inspect)
    source = module.get("__animat_source__")
    task_file = None if source is None else (source, Path(module["__file__"]))
    return Parcel(cloudpickle.dumps(config), task_file, _signature(config))


_module_from = functools.cache(task_files.module_from)
_libraries = functools.cache(ThreadpoolController)  # finding them is slow


@functools.lru_cache(256)
def _unpack(parcel: Parcel) -> Config:
    if parcel.task_file:
        _module_from(*parcel.task_file)
    try:
        config: Config = cloudpickle.loads(parcel.pickled)
    except ImportError as error:
        raise InputError(
            f"A worker cannot import the task ({error}). Install its module there, or give the "
            "task as a FILE.py, which is sent."
        ) from None
    if (theirs := _signature(config)) != parcel.signature:
        raise InputError(
            f"A worker's code ({theirs}) is not this process's ({parcel.signature}). Both need "
            "the same animat, and the same text of any module that the task imports."
        )
    return config


@functools.lru_cache(256)
def _problem(parcel: Parcel, threads: int) -> Problem:
    """Kept, since tracing the task again would cost more than a tiny run."""
    config = _unpack(parcel)
    return family_of(config.task).problem(config, threads)


def _stops(stop: Stop, evolution: Evolution) -> bool:
    stages = evolution.problem.stages
    if stop.last_stage and evolution.stage == stages:
        return stop.met(evolution.history(), stages)
    return stop.fitness is not None and stop.met(evolution.history(last=1), stages)


def advance(work: Slice) -> Advance:
    config = replace(_unpack(work.parcel), seed=work.seed)
    problem = copy.copy(_problem(work.parcel, work.threads))
    evolution = search.start(problem, config.search, config.seed)
    if work.state:
        evolution.restore(copy.deepcopy(work.state))  # CMA-ES changes its arrays in place
    result = agent = None
    deadline = time.monotonic() + work.seconds
    with _libraries().limit(limits=1):
        while not (over := evolution.finished or _stops(work.stop, evolution)):
            evolution.advance()
            if time.monotonic() > deadline:
                break
        if over:
            result = summary(evolution)
        if over and work.test:
            agent = champion(config, evolution)
            tested = judging.placed(agent, work.test, config.task, evolution.generation)
            result = summary(evolution) | {
                "scores": judging.scores(tested, work.test, config.seed, work.threads),
                "anatomy": judging.anatomy(agent, work.threads) if work.anatomy else {},
            }
    return Advance(evolution.state(), folder.environment(), result, agent and agent.as_json())
