"""The compiled rollout: every circuit lives every lifetime, on all cores."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from animat.circuit import Parameters
from animat.circuit.folded import fold
from animat.lanes import jit
from animat.lanes.program import Phase, Table, prune, record
from animat.parallel import run_together, thread_count
from animat.simulation import driver
from animat.simulation.lifetimes import Lifetimes
from animat.simulation.model import Model

_CACHE_BYTES = 24_000  # a table should stay in the first-level cache
_MOST_VECTORS = 8  # more overlap no better
# In steps times table rows, of which a core does about 3e10 a second:
_WORTH_A_THREAD, _BRIEF = 1e7, 5e9


def trace(model: Model, channels: Sequence[str]) -> dict[str, list[Phase]]:
    """The loops that the driver calls, holding only what `channels` depend on."""
    reading_rows = range(model.rows, model.rows + len(channels))

    def read(table: Table) -> None:
        values = model.channels(table)
        for row, name in zip(reading_rows, channels, strict=True):
            table[row] = values[name]

    stepping = model.start_step, model.finish_and_start_next, model.finish_step
    bodies = model.birth, model.begin, *stepping, read
    loops = dict(zip(driver.LOOPS, map(record, bodies), strict=True))
    return prune(loops, reading_rows)


def places(lifetimes: Lifetimes, every: int) -> NDArray[np.int64]:
    """Where each trial's readings start: one every `every` steps, and one at its end."""
    if not every:
        return np.arange(len(lifetimes.steps) + 1)
    return np.concatenate([[0], np.cumsum(-(-lifetimes.steps // every) + 1)])


def _words(columns: Iterable[NDArray[np.float64]], rows: int) -> NDArray[np.uint32]:
    return np.column_stack([np.empty((rows, 0)), *columns]).astype(np.float32).view(np.uint32)


def circuit_words(circuits: Parameters, dt: float) -> NDArray[np.uint32]:
    """The circuit's rows of the table, for each circuit."""
    coefficients = fold(circuits, dt, np.float32).astype(np.float32)
    return coefficients.reshape(len(coefficients), -1).view(np.uint32)


def longest_first(lifetimes: Lifetimes) -> NDArray[np.int64]:
    """An order in which neighbouring lives have as many trials, so that few lanes wait."""
    return np.argsort(lifetimes.first[:-1] - lifetimes.first[1:], kind="stable")


def trial_words(lifetimes: Lifetimes) -> NDArray[np.uint32]:
    """The trial's rows of the table, for each trial."""
    count = len(lifetimes.steps)
    held = [*lifetimes.held.values(), *[np.full(count, np.nan)] * len(lifetimes.replayed)]
    return np.hstack([_words([lifetimes.trials], count), lifetimes.keys, _words(held, count)])


class Kernel:
    """Machine code for one model, which reads the given channels."""

    def __init__(
        self, model: Model, channels: Sequence[str], target: jit.Target | None = None
    ) -> None:
        self.model, self.channels = model, channels
        self._rows = model.rows + len(channels)
        self._code = jit.MachineCode(trace(model, channels), self._rows, target or jit.host())
        self._loops = np.array([self._code.addresses[name] for name in driver.LOOPS])

    def run(
        self,
        circuits: Parameters,
        lifetimes: Lifetimes,
        *,
        every: int = 0,
        threads: int | None = None,
    ) -> NDArray[np.float32]:
        """Readings by channel, circuit and place. With `every` at 0, a place is a trial's end."""
        count, width = len(circuits.biases), self._code.width
        starts = places(lifetimes, every)
        readings = np.empty((len(self.channels), count, starts[-1]), np.float32)
        job = (
            circuit_words(circuits, self.model.task.dt),
            trial_words(lifetimes),
            *(lifetimes.steps, lifetimes.first, longest_first(lifetimes), every, starts),
            readings.view(np.uint32),
            _words(lifetimes.replayed.values(), lifetimes.steps.sum() * bool(lifetimes.replayed)),
            np.cumsum(lifetimes.steps) - lifetimes.steps,
        )
        cost = count * float(lifetimes.steps.sum()) * self._rows
        needed = -(-count * len(lifetimes) // width)
        threads = min(thread_count(threads), needed, 1 + int(cost / _WORTH_A_THREAD))
        fitting = max(1, _CACHE_BYTES // (4 * width * self._rows))
        vectors = min(_MOST_VECTORS, fitting, -(-needed // threads))
        shared = np.zeros(2, np.int64)

        def work() -> None:
            table = self._code.table(vectors).view(np.uint32)
            kept = np.zeros((vectors * width, len(self.model.state_rows)), np.uint32)
            scratch = np.full((driver.SCRATCH_ROWS, vectors * width), -1, np.int64)
            driver.live(self._loops, shared, table, kept, scratch, *job)

        brief = cost * max(1, width / (count * len(lifetimes))) < _BRIEF
        run_together(work, threads, cancel=lambda: shared.put(driver.CANCELLED, 1), brief=brief)
        return readings
