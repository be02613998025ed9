"""How well a state machine stands in for the agent, in lives that it was not fitted on."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from animat.circuit import Parameters
from animat.circuit.ctrnn import Floats
from animat.experiments.experiment import Experiment
from animat.experiments.memory import moments, options, share
from animat.experiments.outcome import Outcome
from animat.experiments.regions import Regions, free_run, sources
from animat.experiments.strobing import NEW_TRIAL, NOTHING, Alphabet, Indices, Strobes
from animat.simulation.model import Model, fewest_neurons
from animat.simulation.uncompiled import Life
from animat.statistics import Estimate

DRIVING = "outcome when driving"
_PLACINGS = 100  # of the circuit in each state
_SAME_SCORE = 0.1  # the share of the agent's usual fitness within which a trial counts as matched


class Automaton(NamedTuple):
    """A machine as arrays. The state after the last is birth."""

    regions: Regions
    alphabet: Alphabet
    next: Indices  # by state and input
    chooses: NDArray[Any]  # by state
    # In a plain machine, the motors by state, input and rows since that input came.
    motors: Floats | None


def movements(strobes: Strobes, regions: Regions, symbols: int) -> Floats:
    """The motors' mean course after each transition, which takes no notice of the senses."""
    source = sources(strobes, regions.of(strobes.state), regions.size)
    since = np.arange(strobes.rows.sum()) - np.repeat(
        np.cumsum(strobes.rows) - strobes.rows, strobes.rows
    )
    shape = regions.size + 1, symbols, int(strobes.rows.max())
    index = np.ravel_multi_index(
        (*np.repeat([source, strobes.symbol], strobes.rows, 1), since), shape
    )
    sums = np.stack(
        [np.bincount(index, w, np.prod(shape)).reshape(shape) for w in (None, *strobes.motors.T)],
        -1,
    )
    # Where a transition was never seen to last so long, its input's usual course stands in.
    sums = sums + 1e-6 * sums.sum(axis=0) + 1e-12 * sums.sum(axis=(0, 1, 2)) / len(since)
    courses: Floats = sums[..., 1:] / sums[..., :1]
    return courses


def _samples(experiment: Experiment, groups: Indices, count: int) -> tuple[Indices, list[Any]]:
    """`count` members of each group that has any, and a scored trial for each of them."""
    rng = np.random.default_rng(experiment.seed)
    members = [rng.choice(np.flatnonzero(groups == i), count) for i in np.unique(groups)]
    scored = experiment.lifetimes.trials[experiment.lifetimes.scored]
    trials = rng.choice(scored, count * len(members)).tolist()
    return np.concatenate(members), [[experiment.task.Trial(*row)] for row in trials]


def placed(experiment: Experiment, states: Floats, groups: Indices, count: int) -> NDArray[Any]:
    """For each group, the choices in `count` fresh trials that start from its states."""
    members, lives = _samples(experiment, groups, count)
    return (
        experiment.scripting(lives)
        .transplanting(states[members], 0)
        .run()
        .choices.reshape(-1, count)
    )


def confirmations(
    machine: Automaton, held_out: Experiment, strobes: Strobes
) -> tuple[Floats, Floats]:
    """Places the circuit in each state. Does it choose as the machine says? With its senses held
    as they were, for as long again, does it stay?"""
    visited = machine.regions.of(strobes.state)
    seen, (confirmed, stays) = np.unique(visited), np.full((2, machine.regions.size), np.nan)
    if options(held_out.task):
        expected = machine.chooses[seen, None]
        agreed = (placed(held_out, strobes.state, visited, _PLACINGS) == expected).mean(axis=1)
        confirmed[seen] = np.where(expected[:, 0] == "", np.nan, agreed)
    members, lives = _samples(held_out, visited, _PLACINGS)
    waiting = held_out.scripting(lives).transplanting(strobes.state[members], 0)
    senses = dict(zip(held_out.task.sensors, strobes.senses[members].T, strict=True))
    ends = (
        waiting.holding(senses)
        .changing({"duration": strobes.rows[members] * strobes.every * held_out.task.dt})
        .run()
        .states
    )
    stays[seen] = (machine.regions.of(ends) == visited[members]).reshape(-1, _PLACINGS).mean(axis=1)
    return confirmed, stays


def _driven(
    machine: Automaton, experiment: Experiment, agent: Outcome, states: Indices, every: int
) -> Outcome:
    """Every trial at once, with the machine driving the body from where the agent had left it."""
    assert machine.motors is not None
    task, lifetimes, count = experiment.task, experiment.lifetimes, len(states)
    model = Model(task, fewest_neurons(task))
    life = Life(model, Parameters.blank(model.neurons, task.sensors))
    at_birth = {f"world.{name}": value for name, value in task.World._field_defaults.items()}
    born = lifetimes.positions()[1] == 0
    before = {
        name: np.where(born, at_birth.get(name, 0), np.roll(values, 1))
        for name, values in agent.readings.items()
    }
    model.restore(life, before)
    life.begin(lifetimes, np.arange(count))
    readings = {name: np.empty(count) for name in model.channels(life)}
    previous = source = cause = onset = np.full(count, -1)
    with np.errstate(all="ignore"):
        while life.now < lifetimes.steps.max():
            senses = dict(zip(task.sensors, model.observe(life), strict=True))
            symbols = machine.alphabet.read(senses, count)
            changed, previous = symbols != previous, symbols
            if not life.now:
                symbols = np.where(symbols == NOTHING, NEW_TRIAL, symbols)
            source, cause, onset = np.where(
                changed, np.broadcast_arrays(states, symbols, life.now), [source, cause, onset]
            )
            states = machine.next[source, cause]
            since = np.minimum((life.now - onset) // every, machine.motors.shape[2] - 1)
            life.drive(machine.motors[source, cause, since].T)
            if (ending := lifetimes.steps == life.now).any():
                for name, values in model.channels(life).items():
                    readings[name][ending] = np.broadcast_to(values, count)[ending]
    return Outcome(task, lifetimes, readings)


def fidelity(machine: Automaton, held_out: Experiment, strobes: Strobes) -> pd.DataFrame:
    """How often the machine has the next state and the choice right. A plain one also drives the
    body, and must then make the agent's choice or, where the task has none, its score."""
    task, lifetimes, agent = held_out.task, held_out.lifetimes, held_out.run()
    visited = machine.regions.of(strobes.state)
    hits = machine.next[sources(strobes, visited, machine.regions.size), strobes.symbol] == visited
    opening = np.diff(strobes.trial, prepend=-1) > 0
    starts = sources(strobes, free_run(strobes, machine.next), machine.regions.size)[opening]
    driven = (
        None if machine.motors is None else _driven(machine, held_out, agent, starts, strobes.every)
    )
    chose, matches = agent.choices != "", {}
    if options(task):
        matches["choice"] = chose & (agent.choices == machine.chooses[starts])
    if driven and options(task):
        matches[DRIVING] = chose & (agent.choices == driven.choices)
    elif driven:
        own, its = (task.fitness(outcome.measures) for outcome in (agent, driven))
        matches[DRIVING] = abs(own - its) <= _SAME_SCORE * abs(own[lifetimes.scored].mean())

    life = lifetimes.positions()[0]
    rows: list[tuple[str, str, Estimate]] = []
    changes = {k: v for k, v in moments(lifetimes).items() if "change" in k and v.any()}
    for moment, trials in {"overall": lifetimes.steps > 0, **changes}.items():
        rows.append(("next state", moment, share(life[strobes.trial], hits, trials[strobes.trial])))
        if moment == "overall" or chose[trials].any():
            trials = lifetimes.scored if moment == "overall" else trials
            rows += [(name, moment, share(life, hit, trials)) for name, hit in matches.items()]
    columns = ["predicts", "moment", "fidelity", "low", "high"]
    return pd.DataFrame([(*labels, *value) for *labels, value in rows], columns=columns)
