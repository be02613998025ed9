"""The vocabulary of interventions. Each gives a new experiment on the same, paired, lifetimes."""

import copy
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from animat.circuit import Parameters
from animat.errors import InputError, unknown
from animat.experiments.outcome import Outcome
from animat.runs.agent import Agent, AgentLike, as_agent
from animat.settings import checked_seed, whole_number
from animat.simulation import Rollout, Task
from animat.simulation.lifetimes import MOST_STEPS, Lifetimes, draw
from animat.simulation.recording import record_lives
from animat.simulation.rows import numbered

# Which trials of each life: all of them, one by its index (-1 is the last), or several.
Trials = int | Sequence[int] | None
_MOST_LIFETIMES, _MOST_REPLAYED = 100_000, 50_000_000


class Experiment:
    """An agent and the lives that it is to live: fresh ones, or `lives` scripted as trials.

    >>> intact = Experiment(agent, lifetimes=500)                       # doctest: +SKIP
    >>> intact.holding({"output_2": 0}).run().minus(intact.run())       # doctest: +SKIP
    """

    def __init__(
        self,
        agent: AgentLike,
        lifetimes: int = 200,
        seed: int = 0,
        *,
        lives: Iterable[Iterable[Any]] | None = None,
        threads: int | None = None,
    ) -> None:
        loaded = as_agent(agent)
        if not isinstance(loaded, Agent):
            raise InputError("Experiments are for CTRNN agents, and this agent is not one.")
        self.task, self.circuit, self.seed = loaded.task, loaded.circuit, checked_seed(seed)
        self.rollout = Rollout(self.task, threads)
        if lives is None:
            count = whole_number("lifetimes", lifetimes, 1, _MOST_LIFETIMES)
            self.lifetimes = draw(self.task, count, ("experiment", self.seed))
        else:
            self.lifetimes = Lifetimes.of(self.task, lives, ("experiment", self.seed))

    def _with(self, **changes: Any) -> Self:
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    def _selected(self, trials: Trials) -> NDArray[np.bool_]:
        _, index, length = self.lifetimes.positions()
        if trials is None:
            return index >= 0
        selected = np.isin(index, trials) | np.isin(index - length, trials)
        if not selected.any():
            raise InputError(f"No life has a trial at {trials}: they count from 0, or from -1.")
        return selected

    def _spread(self, name: str, value: ArrayLike, selected: NDArray[np.bool_]) -> Any:
        """A value for each selected trial, from one in all or one for each life."""
        values = np.asarray(value)
        if values.dtype.kind not in "fiub" or not np.isfinite(values).all():
            raise InputError(f"{name} cannot be {value!r:.60}: give finite numbers.")
        if values.shape not in ((), (len(self.lifetimes),)):
            raise InputError(f"{name} needs one value, or one for each of the lives.")
        return np.broadcast_to(values, len(self.lifetimes))[self.lifetimes.positions()[0][selected]]

    @property
    def lives(self) -> list[list[Any]]:
        return self.lifetimes.as_lists(self.task)

    def scripting(self, lives: Iterable[Iterable[Any]], task: Task | None = None) -> Self:
        """The same circuit in other lives, and perhaps under other settings of its task.

        Cuts carry over, and so does whatever is held at one value throughout.
        """
        held = {name: values[0] for name, values in self.lifetimes.held.items()}
        for name in self.lifetimes.channels:
            if name not in held or (self.lifetimes.held[name] != held[name]).any():
                raise InputError(
                    f"This needs lives of its own, to which an intervention on {name} in "
                    "particular trials cannot carry over. Hold it at one value throughout."
                )
        rollout = self.rollout if task is None else Rollout(task, self.rollout.threads)
        lifetimes = Lifetimes.of(rollout.task, lives, ("experiment", self.seed))
        return self._with(task=rollout.task, rollout=rollout, lifetimes=lifetimes).holding(held)

    def changing(self, fields: Mapping[str, ArrayLike], trials: Trials = None) -> Self:
        """Sets fields of the trials: a chosen start, say, or a world with no poison."""
        table, selected = self.lifetimes.trials.copy(), self._selected(trials)
        for name, value in fields.items():
            if name not in self.task.Trial._fields:
                raise unknown("field of a trial called", name, self.task.Trial._fields)
            table[selected, self.task.Trial._fields.index(name)] = self._spread(
                name, value, selected
            )
        changed = self.lifetimes.with_trials(self.task, table)
        if self.lifetimes.replayed and not np.array_equal(changed.steps, self.lifetimes.steps):
            raise InputError("A replay is made for the trials' durations: change those first.")
        return self._with(lifetimes=changed)

    def holding(self, channels: Mapping[str, ArrayLike], trials: Trials = None) -> Self:
        """Holds sensors, or clamps neurons by `output_1` or `state_1`, throughout those trials."""
        held, selected = dict(self.lifetimes.held), self._selected(trials)
        for name, value in channels.items():
            if name in self.lifetimes.replayed:
                raise InputError(f"{name} is being replayed, so it cannot be held too.")
            held[name] = held.get(name, np.full(len(selected), np.nan)).copy()
            held[name][selected] = values = self._spread(name, value, selected)
            if name in numbered("output", self.circuit.neurons) and (abs(values - 0.5) > 0.5).any():
                raise InputError(f"{name} cannot be {value!r:.60}: an output is from 0 to 1.")
        return self._with(lifetimes=dataclasses.replace(self.lifetimes, held=held))

    def transplanting(
        self, states: ArrayLike, trials: Trials, neurons: Iterable[int] | None = None
    ) -> Self:
        """Starts those trials from `states`, which has a column per neuron and a row per life.

        Only `neurons`, counted from 1, are replaced. After that they run free.
        """
        n, states = self.circuit.neurons, np.asarray(states)
        if states.shape[-1:] != (n,):
            raise InputError(f"states has shape {states.shape}, but needs {n} columns.")
        chosen = range(1, n + 1) if neurons is None else map(self._neuron, neurons)
        return self.holding({f"start_{i}": states[..., i - 1] for i in chosen}, trials)

    def replaying(self, sensors: Iterable[str], donor: "Experiment") -> Self:
        """Feeds sensors, step by step, what they read in `donor`, whose trials are as long."""
        if not np.array_equal(donor.lifetimes.steps, self.lifetimes.steps):
            raise InputError("The donor's trials must be as many and as long: use the same seed.")
        names = [sensors] if isinstance(sensors, str) else list(sensors)
        for name in set(names) - set(self.task.sensors):
            raise unknown("sensor", name, self.task.sensors)
        if (values := int(self.lifetimes.steps.sum()) * len(names)) > _MOST_REPLAYED:
            raise InputError(
                f"A replay of {values:,} values is over the limit of {_MOST_REPLAYED:,}."
            )
        ends = np.cumsum(self.lifetimes.steps + 1) - 1
        tape = np.delete(donor.read(names, every=1), ends, axis=1)
        replayed = {**self.lifetimes.replayed, **dict(zip(names, tape, strict=True))}
        held = {name: value for name, value in self.lifetimes.held.items() if name not in names}
        return self._with(
            lifetimes=dataclasses.replace(self.lifetimes, held=held, replayed=replayed)
        )

    def cutting(self, source: int | str, target: int) -> Self:
        """Cuts the connection from a neuron or a sensor to a neuron. Neurons count from 1."""
        values, column = self.circuit.as_dict(), self._neuron(target) - 1
        if not isinstance(source, str):
            values["weights"][self._neuron(source) - 1][column] = 0
        elif source in values["sensor_weights"]:
            values["sensor_weights"][source][column] = 0
        else:
            raise unknown("sensor", source, values["sensor_weights"])
        return self._with(circuit=self.circuit.replace(**values))

    def _neuron(self, number: int) -> int:
        return whole_number("A neuron's number", number, 1, self.circuit.neurons)

    def _uniform(self) -> Lifetimes:
        """Compiling costs more than running, so every experiment asks for the same kernel."""
        lifetimes, n = self.lifetimes, self.circuit.neurons
        usual = *self.task.sensors, *numbered("output", n), *numbered("start", n)
        free = np.full(len(lifetimes.steps), np.nan)
        held = {name: free for name in usual if name not in lifetimes.replayed} | {**lifetimes.held}
        return dataclasses.replace(lifetimes, held=held)

    def read(self, channels: Sequence[str], every: int = 0) -> NDArray[np.float32]:
        """The kernel's own readings, by channel and place."""
        circuit = Parameters.stack([self.circuit], self.task.sensors)
        return self.rollout.read(channels, circuit, self._uniform(), every)[:, 0]

    def run(self) -> Outcome:
        channels = self.rollout.channels(self.circuit.neurons)
        readings = dict(zip(channels, self.read(channels).astype(float), strict=True))
        return Outcome(self.task, self.lifetimes, readings)

    def record(self, every: int = 1) -> pd.DataFrame:
        """Every step of every life, as in `animat.record`."""
        every = whole_number("every", every, 1, MOST_STEPS)
        return record_lives(
            self.task, self.circuit, self._uniform(), every, threads=self.rollout.threads
        )
