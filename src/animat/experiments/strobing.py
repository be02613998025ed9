"""Cuts lives wherever the input changes, and notes the circuit's state at each cut."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from animat.circuit.ctrnn import Floats
from animat.experiments.experiment import Experiment
from animat.simulation import Task
from animat.simulation.kernel import places
from animat.simulation.rows import numbered

Indices = NDArray[np.intp]

NOTHING, NEW_TRIAL = 0, 1
_ROWS_IN_A_TRIAL = 400


class Alphabet:
    """The machine's inputs: the task's events or, if it has none, the level of one sensor."""

    def __init__(self, task: Task, senses: Mapping[str, Floats]) -> None:
        self._task = task
        # The sensor that changes most often.
        self.leading = max(senses, key=lambda name: np.count_nonzero(np.diff(senses[name])))
        self._middle = float(np.quantile(senses[self.leading], (0.05, 0.95)).mean())
        self.names = ["nothing", "new trial", *self._events(senses)]

    def _events(self, senses: Mapping[str, Floats]) -> Mapping[str, Any]:
        above = {f"{self.leading} > {self._middle:.2g}": senses[self.leading] > self._middle}
        return self._task.events(senses) or above

    def read(self, senses: Mapping[str, Floats], count: int) -> Indices:
        symbols = np.full(count, NOTHING)
        for i, holds in reversed(list(enumerate(self._events(senses).values(), 2))):
            symbols[np.broadcast_to(holds, count) != 0] = i
        return symbols


class Strobes(NamedTuple):
    """A row for each stretch of a trial with one input."""

    trial: Indices
    symbol: Indices
    first: NDArray[np.bool_]  # whether it opens a life
    state: Floats  # at its end
    senses: Floats  # their means over it
    rows: Indices  # how many rows of `motors` it spans
    motors: Floats  # through all the stretches, one after another
    every: int  # steps in a row
    interactive: NDArray[np.bool_]  # whether the senses kept changing, though the input did not
    rising: NDArray[np.bool_]  # whether the alphabet's leading sensor was, at the end


def _stretches(symbols: Indices) -> tuple[Indices, Indices]:
    """Where each stretch of one symbol begins, and its length."""
    cuts = np.flatnonzero(np.diff(symbols, prepend=-2))
    return cuts, np.diff(cuts, append=len(symbols))


def strobe(
    experiment: Experiment, alphabet: Alphabet | None = None, every: int = 0
) -> tuple[Strobes, Alphabet]:
    task, lifetimes, n = experiment.task, experiment.lifetimes, experiment.circuit.neurons
    motors = [numbered("output", n)[i] for i in task.motors.values()]
    channels = experiment.rollout.channels(n)
    every = every or max(1, int(lifetimes.steps.mean()) // _ROWS_IN_A_TRIAL)
    tape = dict(zip(channels, experiment.read(channels, every), strict=True))
    starts = places(lifetimes, every)
    senses = {name: tape[name] for name in task.sensors}
    alphabet = alphabet or Alphabet(task, senses)
    symbols = alphabet.read(senses, starts[-1])
    # A trial's last reading starts no step, and parts it from the next.
    symbols[starts[1:] - 1] = -1

    # An agent that rests on the edge of an event is not leaving it and coming back.
    cuts, lengths = _stretches(symbols)
    kinds = symbols[cuts]
    brief = lengths * every * task.dt < experiment.circuit.time_constants.min()
    between = (np.roll(kinds, 1) == np.roll(kinds, -1)) & (np.roll(kinds, 1) > 0)
    symbols = np.repeat(
        np.where(brief & between & (kinds == NOTHING), np.roll(kinds, 1), kinds), lengths
    )

    cuts, lengths = _stretches(symbols)
    kept = symbols[cuts] >= 0
    begins, ends = cuts[kept], (cuts + lengths)[kept]

    def means(rows: list[Any]) -> Floats:
        sums = [np.add.reduceat(row, cuts, dtype=float) / lengths for row in rows]
        return np.reshape(sums, (len(rows), len(cuts))).T[kept]

    # Jumps at the cuts are events. Only change between them is interaction.
    same = np.diff(symbols, append=-2) == 0
    rates = [np.abs(np.diff(sense, append=0)) * same for sense in senses.values()]
    usual = np.array([rate.mean() for rate in rates]) / 2 + 1e-9
    smooth = [np.count_nonzero(rate) > 2 * len(cuts) for rate in rates]
    trial = np.searchsorted(starts, begins, "right") - 1
    opens = begins == starts[trial]
    strobes = Strobes(
        trial=trial,
        symbol=np.where(opens & (symbols[begins] == NOTHING), NEW_TRIAL, symbols[begins]),
        first=opens & np.isin(trial, lifetimes.first),
        state=np.column_stack([tape[name][ends] for name in numbered("state", n)]).astype(float),
        senses=means(list(senses.values())),
        rows=lengths[kept],
        motors=np.column_stack([tape[name][symbols >= 0] for name in motors]),
        every=every,
        interactive=((means(rates) > usual) & np.array(smooth, bool)).any(axis=1),
        rising=senses[alphabet.leading][ends] > senses[alphabet.leading][ends - 1],
    )
    return strobes, alphabet
