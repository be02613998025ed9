"""Recording a loop over a table of numbers, which has one column per agent.

A step is cut into short *passes*, each run over several vectors of agents before the next begins.
The processor can then overlap the vectors, which it cannot do across one long chain of arithmetic.
A loop is cut into *phases* wherever a comparison of the time with a number changes its answer, so
that a scoring window costs nothing while it is shut.
"""

import bisect
import numbers
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from animat.lanes.lane import BITS, REAL, Known, Lane, Number, in_order, lift, row

FOREVER = 2**31
_MOST_PHASES = 64

# New values for rows. All are computed from the old rows, and then stored.
Pass = Mapping[int, Lane]


class Phase(NamedTuple):
    until: int  # the first step that is not in it
    passes: list[Pass]


def time_at(step: int, dt: float) -> float:
    """The time of a step, rounded so that 300 steps of 0.1 are just 30."""
    return round(step * dt, 9)


def _comparison(compare: Callable[[Any, Any], Any], on_lanes: Any) -> Any:
    def method(clock: "_Clock", other: Number) -> Any:
        if not isinstance(other, numbers.Real):
            return on_lanes(clock, other)
        dt, ahead = clock.detail
        table = clock.table

        def answer(step: int) -> bool:
            return bool(compare(time_at(step + ahead, dt), other))

        now = answer(table.first_step)
        steps = range(table.first_step, FOREVER)
        changes = steps.start + bisect.bisect_left(steps, True, key=lambda s: answer(s) != now)
        table.until = min(table.until, changes)
        return Known(now)

    return method


class _Clock(Lane):
    """The time within a trial. Compared with a number, it answers at once, and ends the phase."""

    __slots__ = ("table",)
    table: "Table"

    __lt__, __le__ = _comparison(operator.lt, Lane.__lt__), _comparison(operator.le, Lane.__le__)
    __gt__, __ge__ = _comparison(operator.gt, Lane.__gt__), _comparison(operator.ge, Lane.__ge__)


class Table:
    """The rows as the code of one phase sees them. Assignments are recorded."""

    def __init__(self, first_step: int) -> None:
        self.first_step, self.until = first_step, FOREVER
        self.passes: list[Pass] = []
        self._read: dict[int, Lane] = {}
        self._written: dict[int, Lane] = {}

    def __getitem__(self, index: int) -> Lane:
        if index in self._written:
            return self._written[index]
        return self._read.setdefault(index, row(index))

    def __setitem__(self, index: int, value: Number) -> None:
        if value is not self[index]:
            self._written[index] = lift(value)

    def end_pass(self) -> None:
        self.passes.append(self._written)
        self._read, self._written = {}, {}

    def step(self, ahead: int = 0) -> Number:
        return Lane("step", BITS) + ahead

    def time(self, dt: float, ahead: int = 0) -> Number:
        clock = _Clock("clock", REAL, detail=(dt, ahead))
        clock.table = self
        return clock


def record(body: Callable[[Table], None]) -> list[Phase]:
    """Runs `body` once for each phase."""
    phases: list[Phase] = []
    while (first_step := phases[-1].until if phases else 0) < FOREVER:
        if len(phases) == _MOST_PHASES:
            raise TypeError(
                f"the time is compared with over {_MOST_PHASES} numbers: use floor or %"
            )
        table = Table(first_step)
        body(table)
        table.end_pass()
        phases.append(Phase(table.until, table.passes))
    return phases


def prune(loops: Mapping[str, list[Phase]], wanted: Iterable[int]) -> dict[str, list[Phase]]:
    """Drops every assignment that the wanted rows do not depend on."""
    passes = [one for phases in loops.values() for phase in phases for one in phase.passes]
    live: set[int] = set()
    found = set(wanted)
    while found:
        live |= found
        values = [one[index] for one in passes for index in found if index in one]
        found = {lane.detail for lane in in_order(values) if lane.op == "row"} - live

    def pruned(phase: Phase) -> Phase:
        kept = ({i: value for i, value in one.items() if i in live} for one in phase.passes)
        return Phase(phase.until, [one for one in kept if one])

    return {name: [pruned(phase) for phase in phases] for name, phases in loops.items()}
