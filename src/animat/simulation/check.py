"""Checks that a task keeps the contract, and that it does the same compiled and uncompiled."""

import dataclasses
import functools
import hashlib
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from animat.circuit import Architecture, Encoding
from animat.errors import TaskError
from animat.lanes.lane import listing
from animat.lanes.program import Table, record
from animat.simulation.declarations import require_declarations, require_sound_analysis
from animat.simulation.kernel import Kernel, places
from animat.simulation.lifetimes import Lifetimes, draw
from animat.simulation.mistakes import explained
from animat.simulation.model import Model, fewest_neurons
from animat.simulation.task import Task
from animat.simulation.uncompiled import Life

_CIRCUITS, _SAMPLES, _STRIDE, _MOST_STEPS = 8, 25, 3, 10_000
_TRACES, _TRIES = 10, 30
_TOLERANCE = 1e-3
_MOST_DISAGREEMENTS = 2  # a value may land on a threshold by chance


def fingerprint(task: Task) -> tuple[Any, ...]:
    """All that the kernel takes from a task. Tracing sees changed globals and helpers too."""
    require_declarations(task)
    model = Model(task, fewest_neurons(task))
    names: list[str] = []

    def read(table: Table) -> None:
        measures = model.measures(table)
        names[:] = measures
        for i, value in enumerate([*model.observe(table), *measures.values()]):
            table[model.rows + i] = value

    def act(table: Table) -> None:
        model.drive(table, [table[model.rows + i] for i in range(len(task.motors))])

    with explained(task.name):
        phases = [*record(model.begin_world), *record(act), *record(read)]
    code = [(until, *one, listing(one.values())) for until, passes in phases for one in passes]
    shape = task.sensors, task.motors.items(), task.Trial._fields, task.World._fields, names
    return task.dt, task.integrator, repr(task.World._field_defaults), *map(tuple, shape), *code


def digest(task: Task) -> str:
    """A short text that changes with a task's traced code, its trials or its scoring."""
    trials = [draw(task, 8, ("check",), stage + 1).trials for stage in range(task.stages)]
    names = Model(task, fewest_neurons(task)).measures(Table(0))
    means = {name: np.array([0.1, 0.6, 0.97]) / (1 + i / 7) for i, name in enumerate(names)}
    scores = task.fitness(means), task.merit(means, False), task.merit(means, True)
    samples = [np.asarray(values, np.float32).tolist() for values in (*trials, *scores)]
    return hashlib.sha256(repr((fingerprint(task), samples)).encode()).hexdigest()[:16]


def channel_names(model: Model) -> list[str]:
    return list(model.channels(Table(0)))


def check(task: Task) -> None:
    """Raises `TaskError` if the kernel would not do what the task's Python says."""
    require_declarations(task)
    check_lifetimes(task)
    check_kernel(task)


def check_lifetimes(task: Task) -> None:
    with explained(task.name):
        for stage in range(1, task.stages + 1):
            some = functools.partial(draw, task, 8, ("check",), stage)
            lifetimes = some()
            if not np.array_equal(lifetimes.trials, some().trials) or _draws_globally(some):
                raise TaskError(
                    f"{task.name} gives other trials for the same seed: "
                    "lifetime must draw only from the rng that it is given."
                )
            if not lifetimes.scored.any():
                raise TaskError(f"{task.name} scores none of its trials in stage {stage}.")
        require_sound_analysis(task, lifetimes)


def _draws_globally(work: Callable[[], object]) -> bool:
    """Other threads, such as Dask's, draw now and then too. The work itself does so every time."""

    def state() -> Any:
        return random.getstate(), repr(np.random.get_state())  # noqa: NPY002

    for _ in range(_TRIES):
        before = state()
        work()
        if state() == before:
            return False
    return True


def check_kernel(task: Task) -> None:
    # A draw that is only compared with a number can give the same trace several times running.
    trace = functools.partial(fingerprint, task)
    if len({trace() for _ in range(_TRACES)}) > 1 or _draws_globally(trace):
        raise TaskError(
            f"{task.name} computes something different each time it is traced. begin, sense, act "
            "and measure must have no side effects, and draw noise only with "
            "animat.lanes.uniform and animat.lanes.gaussian."
        )
    # Random circuits may well reach a NaN, which is the score's business to report.
    with explained(task.name), np.errstate(all="ignore"):
        found = list(_disagreements(task, draw(task, 1, ("check",))))
    if len(found) > _MOST_DISAGREEMENTS:
        raise TaskError(
            f"{task.name} differs when compiled: {found[0]}. Look for side effects, or for code "
            "that depends on a value's type or identity."
        )


def _disagreements(task: Task, lifetimes: Lifetimes) -> Iterator[str]:
    """Replays short stretches of compiled lives, since whole ones may diverge by chaos alone."""
    lifetimes = Lifetimes.of(task, [lifetimes.as_lists(task)[0][:2]])
    lifetimes = dataclasses.replace(lifetimes, steps=np.minimum(lifetimes.steps, _MOST_STEPS))
    rng = np.random.default_rng(0)
    model = Model(task, fewest_neurons(task))
    times = (10 * task.dt, 100 * task.dt)
    architecture = Architecture(neurons=model.neurons, bias_limit=2, time_constant_range=times)
    encoding = Encoding(architecture, task.sensors)
    circuits = encoding.decode(rng.uniform(-1, 1, (_CIRCUITS, encoding.genes)))
    names, starts = channel_names(model), places(lifetimes, _STRIDE)
    tape = Kernel(model, names).run(circuits, lifetimes, every=_STRIDE, threads=1)

    def replay(circuit: int, place: int, precision: type[np.floating]) -> str | None:
        trial = int(np.searchsorted(starts, place, "right")) - 1
        life = Life(model, circuits, circuit, precision)
        if place:
            model.restore(life, dict(zip(names, tape[:, circuit, place - 1], strict=True)))
        if place == starts[trial]:
            life.begin(lifetimes, trial)
        else:
            life.load(lifetimes, trial)
            life.now = int(place - starts[trial] - 1) * _STRIDE
            life.advance(min(_STRIDE, lifetimes.steps[trial] - life.now))
        compiled, plain = tape[:, circuit, place], list(model.channels(life).values())
        close = np.isclose(compiled, plain, _TOLERANCE, _TOLERANCE) | ~np.isfinite(compiled)
        i = close.argmin()
        return None if close[i] else f"{names[i]} is {compiled[i]:g}, but {plain[i]:g} in Python"

    for circuit in range(_CIRCUITS):
        for place in {*starts[:-1], *(starts[1:] - 1), *rng.integers(starts[-1], size=_SAMPLES)}:
            # A value that rests exactly on a threshold does so only in the kernel's precision.
            if (problem := replay(circuit, place, np.float64)) and replay(
                circuit, place, np.float32
            ):
                yield problem
