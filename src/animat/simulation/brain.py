"""The circuit's half of a step, with its integrators."""

from collections.abc import Iterator, Mapping, Sequence

from animat.circuit import folded
from animat.lanes import Number
from animat.simulation.rows import Layout, Rows, get, numbered, put, unless_held

# Larger circuits are updated in groups of this many neurons, which fit in registers.
_NEURONS_IN_A_PASS = 10
# Classical Runge-Kutta: each slope's weight, and how far along it the next is taken.
_RK4 = (1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0), (1 / 6, None)


class Brain:
    """Given the rows of each neuron's numbers and of the held channels, it takes its own."""

    def __init__(
        self, layout: Layout, neuron_rows: Sequence[Sequence[int]], held: Mapping[str, int]
    ) -> None:
        self._neuron_rows, self._held = neuron_rows, held
        self._all = range(n := len(neuron_rows))
        self._states, self._outputs = numbered("state", n), numbered("output", n)
        self.z_rows, self.output_rows = layout.take(n), layout.take(n)

    def set_states(self, table: Rows, states: Sequence[Number]) -> None:
        put(table, self.z_rows, [self._neuron(table, i).folded(y) for i, y in enumerate(states)])

    def states(self, table: Rows) -> list[Number]:
        return [self._neuron(table, i).unfolded(table[z]) for i, z in enumerate(self.z_rows)]

    def begin(self, table: Rows) -> None:
        for i, (row, start) in enumerate(
            zip(self.z_rows, numbered("start", len(self._all)), strict=True)
        ):
            table[row] = self._clamped(table, i, self._clamped(table, i, table[row], start))
        self.fire(table, self.z_rows)

    def fire(self, table: Rows, z_rows: Sequence[int]) -> None:
        for group in self._groups(table):
            for i in group:
                row = self._held.get(self._outputs[i])
                output = folded.output(table[z_rows[i]])
                table[self.output_rows[i]] = unless_held(
                    output, None if row is None else table[row]
                )

    def euler(self, table: Rows, sense_rows: Sequence[int]) -> None:
        for i, z in self._stepped(table, self.z_rows, sense_rows):
            table[self.z_rows[i]] = self._clamped(table, i, z)

    def runge_kutta(self, table: Rows, sense_rows: Sequence[int], scratch: Sequence[int]) -> None:
        """`scratch` has two rows for each neuron."""
        probes, totals = scratch[::2], scratch[1::2]
        at: Sequence[int] = self.z_rows
        for weight, reach in _RK4:
            for i, change in self._stepped(table, at, sense_rows, keep=0):
                z = table[self.z_rows[i]]
                table[totals[i]] = total = weight * change + (
                    table[totals[i]] if at is probes else 0
                )
                if reach:
                    table[probes[i]] = self._clamped(table, i, z + reach * change)
                else:
                    table[self.z_rows[i]] = self._clamped(table, i, z + total)
            if reach:
                table.end_pass()
                self.fire(table, at := probes)
                table.end_pass()

    def _stepped(
        self, table: Rows, z_rows: Sequence[int], sense_rows: Sequence[int], keep: int = 1
    ) -> Iterator[tuple[int, Number]]:
        """Each neuron after an Euler step or, with `keep` at 0, its change in that step."""
        for group in self._groups(table):
            neurons = [self._neuron(table, i) for i in group]
            if not keep:
                neurons = [neuron._replace(decay=neuron.decay - 1) for neuron in neurons]
            zs, sources = (
                [table[z_rows[i]] for i in group],
                get(table, [*self.output_rows, *sense_rows]),
            )
            yield from zip(group, folded.euler_step(neurons, zs, sources), strict=True)

    def _groups(self, table: Rows) -> Iterator[range]:
        n = len(self._all)
        count = -(-n // _NEURONS_IN_A_PASS)
        for i in range(count):
            if count > 1:
                table.end_pass()
            yield range(n * i // count, n * (i + 1) // count)

    def _neuron(self, table: Rows, i: int) -> folded.Neuron:
        scale, offset, decay, rest, *weights = get(table, self._neuron_rows[i])
        return folded.Neuron(scale, offset, decay, rest, weights)

    def _clamped(self, table: Rows, i: int, z: Number, channel: str | None = None) -> Number:
        row = self._held.get(channel or self._states[i])
        return unless_held(z, None if row is None else self._neuron(table, i).folded(table[row]))
