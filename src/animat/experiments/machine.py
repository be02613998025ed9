"""An agent as a state machine: Fig. 5C of Izquierdo & Harvey (2007).

A state is a region of neural state, and a transition follows each change of input. In a *plain*
machine each transition sets off a fixed movement, so it can drive the body by itself. An
*interactive* machine may also have states in which circuit and world steer each other; it says
only where they lead.
"""

import string
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from animat.circuit.ctrnn import Floats
from animat.errors import InputError
from animat.experiments import regions as division
from animat.experiments.experiment import Experiment
from animat.experiments.fidelity import (
    DRIVING,
    Automaton,
    confirmations,
    fidelity,
    movements,
    placed,
)
from animat.experiments.memory import options
from animat.experiments.strobing import Indices, Strobes, strobe

FITS = 0.9  # the least fidelity of a machine that fits
_MOST_TRIALS, _MOST_ROWS = 14, 3e7  # of each life; and readings in all
_PLACINGS, _DECIDED = 24, 0.75
_AS_GOOD = 0.02  # a difference in fidelity that does not matter


@dataclass(frozen=True, repr=False)
class Machine:
    """`states`, `transitions` and `fidelity` are data frames."""

    interactive: bool
    states: pd.DataFrame
    transitions: pd.DataFrame
    fidelity: pd.DataFrame
    regions: division.Regions

    @property
    def overall(self) -> dict[str, float]:
        """Its fidelity in each thing that it predicts, on held-out lives."""
        rows = self.fidelity[self.fidelity.moment == "overall"]
        return dict(zip(rows.predicts, rows.fidelity, strict=True))

    @property
    def score(self) -> float:
        """The lower of its fidelities in next states and in behaviour; NaN if that is untested."""
        overall = self.overall
        behaviour = overall.get(DRIVING, overall.get("choice", np.nan))
        return float(np.minimum(overall["next state"], behaviour))

    @property
    def fits(self) -> bool:
        return self.score >= FITS

    @property
    def remembers(self) -> bool:
        """Whether different resting states lead to different choices."""
        return len(set(self.states.chooses[self.states.kind == "resting"]) - {""}) > 1

    def __repr__(self) -> str:
        kind = "Interactive" if self.interactive else "Plain"
        return f"<{kind} machine of {len(self.states)} states, fidelity {self.score:.3f}>"


def _leanings(experiment: Experiment, states: Floats, groups: Indices) -> list[str]:
    """For each group of states, the choice that the circuit makes when placed there, if any."""
    if not options(experiment.task):
        return [""] * (groups.max() + 1)
    leanings = []
    for choices in placed(experiment, states, groups, _PLACINGS):
        names, numbers = np.unique(choices, return_counts=True)
        leanings.append(names[numbers.argmax()] if numbers.max() >= _DECIDED * len(choices) else "")
    return leanings


def _by_region(values: NDArray[Any], groups: Indices) -> Floats:
    return np.array([values[groups == i].mean(axis=0) for i in range(groups.max() + 1)])


def _name(index: int) -> str:
    return string.ascii_uppercase[index % 26] * (1 + index // 26)


def _transitions(table: Floats, inputs: list[str]) -> pd.DataFrame:
    names = [*map(_name, range(table.shape[2])), "birth"]
    rows = [
        (names[source], inputs[symbol], names[row.argmax()], int(row.sum()), row.max() / row.sum())
        for source, symbol in np.argwhere(table.sum(axis=2))
        for row in [table[source, symbol]]
    ]
    return pd.DataFrame(rows, columns=["state", "input", "next", "seen", "share"])


def _describe(strobes: Strobes, visited: Indices, inputs: list[str]) -> Any:
    usual = [
        inputs[np.bincount(strobes.symbol[visited == i]).argmax()] for i in range(visited.max() + 1)
    ]
    return {
        "usual_input": usual,
        "visits": np.bincount(visited) / len(visited),
        **{f"state_{i}": y for i, y in enumerate(_by_region(strobes.state, visited).T, 1)},
    }


def best_machine(plain: Machine, interactive: Machine | None) -> Machine:
    """The one to show: the simpler, if it fits."""
    return plain if plain.fits else interactive or plain


def state_machines(experiment: Experiment) -> tuple[Machine, Machine | None]:
    """The plain machine, and the interactive one if the agent has any interactive state.

    They are fitted on half of the lives, without noise, and scored on the other half.
    """
    if not experiment.task.sensors:
        raise InputError(f"{experiment.task.name} has no senses, so a machine would have no input.")
    channels = len(experiment.rollout.channels(experiment.circuit.neurons))
    lives = [life[:_MOST_TRIALS] for life in experiment.lives]
    lives = lives[: max(4, int(_MOST_ROWS / (500 * channels * np.mean([*map(len, lives)]))))]
    if len(lives) < 2:
        raise InputError("A state machine needs at least 2 lifetimes: one to fit, and one to test.")
    half = len(lives) // 2
    fitting = experiment.scripting(lives[:half], experiment.task.replace(noise=0))
    held_out = fitting.scripting(lives[half:])
    strobes, alphabet = strobe(fitting)
    if not np.isfinite(strobes.state).all():
        raise InputError("The circuit's state becomes NaN in these lives, so it has no regions.")
    unseen, _ = strobe(held_out, alphabet, strobes.every)

    fine = division.cells(strobes.state, np.random.default_rng(experiment.seed))
    cell, inputs = fine.of(strobes.state), alphabet.names
    leanings = _leanings(fitting, strobes.state, cell)
    moving = _by_region(strobes.interactive, cell) > 0.5
    rising = (_by_region(strobes.rising, cell) > 0.5).tolist()
    outputs = experiment.circuit.outputs(strobes.state)[:, list(experiment.task.motors.values())]
    levels = [tuple(row) for row in _by_region(outputs, cell).round()]

    def fitted(while_moving: Sequence[Hashable] | None) -> Automaton:
        """A plain machine, or an interactive one whose moving cells are of the given kinds."""
        kinds = [
            while_moving[i] if while_moving and moving[i] else (leanings[i], levels[i])
            for i in range(fine.size)
        ]
        regions = division.refined(strobes, fine, kinds, len(inputs))
        return Automaton(
            regions,
            alphabet,
            next=division.successors(division.counts(strobes, regions, len(inputs))),
            chooses=np.array(
                [*_leanings(fitting, strobes.state, regions.of(strobes.state)), ""], object
            ),
            motors=None if while_moving else movements(strobes, regions, len(inputs)),
        )

    def machine(automaton: Automaton) -> Machine:
        regions, interactive = automaton.regions, automaton.motors is None
        visited, table = regions.of(strobes.state), division.counts(strobes, regions, len(inputs))
        active = (_by_region(strobes.interactive, visited) > 0.5) & interactive
        confirmed, stays = confirmations(automaton, held_out, unseen)
        up = _by_region(strobes.rising, visited)
        ways = np.select([up > 0.75, up < 0.25], ["rising", "falling"], "changing")
        trends = [f"{alphabet.leading} {way}" for way in ways]
        states = {
            "state": list(map(_name, range(regions.size))),
            "kind": np.where(active, "interactive", "resting"),
            "chooses": automaton.chooses[:-1],
            "trend": np.where(active, trends, ""),
            "chooses_so": confirmed,
            "stays": np.where(active, np.nan, stays),
            **_describe(strobes, visited, inputs),
        }
        scores = fidelity(automaton, held_out, unseen)
        return Machine(
            interactive, pd.DataFrame(states), _transitions(table, inputs), scores, regions
        )

    if not moving.any():
        return machine(fitted(None)), None
    # The way that it is heading describes a moving agent best, unless that blurs its memory.
    rivals = [
        fitted(kinds) for kinds in (rising, list(zip(rising, leanings, strict=True)), leanings)
    ]
    worth = [
        fidelity(each, fitting, strobes).query("moment == 'overall'").fidelity.min()
        for each in rivals
    ]
    chosen = next(
        each for each, value in zip(rivals, worth, strict=True) if value > max(worth) - _AS_GOOD
    )
    return machine(fitted(None)), machine(chosen)
