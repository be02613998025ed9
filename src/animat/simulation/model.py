"""A circuit coupled to a task: the one definition of a step.

Every number of one life has a row in a table. The methods here update the rows, and work alike on
a recording `Table`, which becomes the kernel, and on a table of floats.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from animat.circuit import folded
from animat.errors import InputError, unknown
from animat.lanes.lane import Number, bits_of, traced
from animat.lanes.maths import where
from animat.lanes.noise import Draws, drawing
from animat.simulation.task import Task

# Larger circuits are updated in groups of this many neurons, which fit in registers.
_NEURONS_IN_A_PASS = 10
_BEGIN, _SENSE, _ACT, _SENSOR_NOISE, _MOTOR_NOISE = range(5)  # separate streams of noise


class Rows(Protocol):
    def __getitem__(self, index: int) -> Number: ...
    def __setitem__(self, index: int, value: Number) -> None: ...
    def end_pass(self) -> None: ...
    def step(self, ahead: int = 0) -> Number: ...
    def time(self, dt: float, ahead: int = 0) -> Number: ...


def _get(table: Rows, rows: Sequence[int]) -> list[Number]:
    return [table[row] for row in rows]


def _set(table: Rows, rows: Sequence[int], values: Sequence[Number]) -> None:
    for row, value in zip(rows, values, strict=True):
        table[row] = value


def numbered(prefix: str, neurons: int) -> list[str]:
    """Channel names for each neuron. They count from 1, as in the papers."""
    return [f"{prefix}_{i + 1}" for i in range(neurons)]


class Model:
    """`held` names the channels that trials may hold at a value."""

    def __init__(self, task: Task, neurons: int, held: Sequence[str] = ()) -> None:
        self.task, self.neurons = task, neurons
        self.states, self.outputs = numbered("state", neurons), numbered("output", neurons)
        self._starts = numbered("start", neurons)
        for name in held:
            if name not in (
                channels := [*task.sensors, *self.states, *self.outputs, *self._starts]
            ):
                raise unknown("channel to hold called", name, channels)
        counter = itertools.count()

        def rows(count: int) -> list[int]:
            return [next(counter) for _ in range(count)]

        # The driver fills the circuit's rows at birth and the trial's at each trial, in this order.
        self._neuron_rows = [rows(4 + neurons + len(task.sensors)) for _ in range(neurons)]
        self._trial_rows, self._key_rows = rows(len(task.Trial._fields)), rows(2)
        self._held_rows = dict(zip(held, rows(len(held)), strict=True))
        self._z_rows, self._output_rows = rows(neurons), rows(neurons)
        self._world_rows = rows(len(task.World._fields))
        self.state_rows = range(
            self._z_rows[0], self._z_rows[0] + 2 * neurons + len(self._world_rows)
        )
        self._sense_rows = rows(len(task.sensors))
        self._sensor_noise_rows, self._motor_noise_rows = (
            rows(len(task.sensors)),
            rows(len(task.motors)),
        )
        self.rows = next(counter)

    def birth(self, table: Rows) -> None:
        _set(table, self._z_rows, [self._neuron(table, i).folded(0.0) for i in range(self.neurons)])
        _set(table, self._world_rows, [0.0] * len(self._world_rows))

    def begin(self, table: Rows) -> None:
        for names in self._starts, self.states:
            self._hold_states(table, range(self.neurons), names)
        self._fire(table)
        self.begin_world(table)

    def begin_world(self, table: Rows) -> None:
        with drawing(self._draws(table, _BEGIN)):
            self._set_world(table, self.task.begin(*self._situation(table)), "begin")

    def _draw_sensor_noise(self, table: Rows, ahead: int = 0) -> None:
        self._draw_noise(table, self._sensor_noise_rows, self._draws(table, _SENSOR_NOISE, ahead))

    def _draw_motor_noise(self, table: Rows) -> None:
        self._draw_noise(table, self._motor_noise_rows, self._draws(table, _MOTOR_NOISE))

    def senses(self, table: Rows, ahead: int = 0) -> list[Number]:
        task = self.task
        with drawing(self._draws(table, _SENSE, ahead)):
            values = task.sense(*self._situation(table), table.time(task.dt, ahead))
        if not isinstance(values, Sequence) or len(values) != len(task.sensors):
            given = len(values) if isinstance(values, Sequence) else "a bare value"
            raise TypeError(
                f"sense should return a tuple for {tuple(task.sensors)}; it gave {given}"
            )
        values = self._noisy(table, values, self._sensor_noise_rows)
        return [self._held(table, *pair) for pair in zip(task.sensors, values, strict=True)]

    def start_step(self, table: Rows) -> None:
        self._draw_sensor_noise(table)
        self._think(table)

    def finish_step(self, table: Rows) -> None:
        self._draw_motor_noise(table)
        self._fire(table)
        self.act(table)

    def finish_and_start_next(self, table: Rows) -> None:
        """The two methods above, in the order and the passes that run fastest."""
        self._draw_motor_noise(table)
        self._draw_sensor_noise(table, ahead=1)
        table.end_pass()
        self._fire(table)
        table.end_pass()
        self.act(table)
        self._think(table, ahead=1)

    def _think(self, table: Rows, ahead: int = 0) -> None:
        """Reads the sensors, and updates every state from the old outputs."""
        _set(table, self._sense_rows, self.senses(table, ahead))
        for group in self._groups(table):
            neurons, rows = (
                [self._neuron(table, i) for i in group],
                [self._z_rows[i] for i in group],
            )
            sources = _get(table, self._output_rows + self._sense_rows)
            _set(table, rows, folded.euler_step(neurons, _get(table, rows), sources))
            self._hold_states(table, group, self.states)

    def _fire(self, table: Rows) -> None:
        for group in self._groups(table):
            for i in group:
                output = folded.output(table[self._z_rows[i]])
                table[self._output_rows[i]] = self._held(table, self.outputs[i], output)

    def act(self, table: Rows) -> None:
        task = self.task
        motors = [table[self._output_rows[i]] for i in task.motors.values()]
        motors = self._noisy(table, motors, self._motor_noise_rows)
        with drawing(self._draws(table, _ACT)):
            world = task.act(*self._situation(table), table.time(task.dt), tuple(motors))
        self._set_world(table, world, "act")

    def measures(self, table: Rows) -> dict[str, Number]:
        measures = self.task.measure(*self._situation(table))
        if not isinstance(measures, Mapping) or not measures:
            raise TypeError("measure should return a dict with at least one named number")
        # Outputs stay finite when a state does not, so pass the fault on to the score.
        fault = sum(0.0 * z for z in _get(table, self._z_rows))
        return {name: value + fault for name, value in measures.items()}

    def channels(self, table: Rows) -> dict[str, Number]:
        """Everything that can be read from a life, by name."""
        self._draw_sensor_noise(table)
        world, _ = self._situation(table)
        states = [self._neuron(table, i).unfolded(table[z]) for i, z in enumerate(self._z_rows)]
        return {
            **{f"world.{name}": value for name, value in world._asdict().items()},
            **dict(zip(self.task.sensors, self.senses(table), strict=True)),
            **dict(zip(self.states, states, strict=True)),
            **dict(zip(self.outputs, _get(table, self._output_rows), strict=True)),
            **{f"measure.{name}": value for name, value in self.measures(table).items()},
        }

    def restore(self, table: Rows, channels: Mapping[str, Number]) -> None:
        """Puts a life back in the state that `channels` were read from."""
        zs = [self._neuron(table, i).folded(channels[name]) for i, name in enumerate(self.states)]
        _set(table, self._z_rows, zs)
        _set(table, self._output_rows, [channels[name] for name in self.outputs])
        _set(table, self._world_rows, [channels[f"world.{f}"] for f in self.task.World._fields])

    def _groups(self, table: Rows) -> Iterator[range]:
        count = -(-self.neurons // _NEURONS_IN_A_PASS)
        for i in range(count):
            if count > 1:
                table.end_pass()
            yield range(self.neurons * i // count, self.neurons * (i + 1) // count)

    def _neuron(self, table: Rows, i: int) -> folded.Neuron:
        scale, offset, decay, rest, *weights = _get(table, self._neuron_rows[i])
        return folded.Neuron(scale, offset, decay, rest, weights)

    def _situation(self, table: Rows) -> tuple[Any, Any]:
        world, trial = _get(table, self._world_rows), _get(table, self._trial_rows)
        return self.task.World(*world), self.task.Trial(*trial)

    def _set_world(self, table: Rows, world: Any, method: str) -> None:
        if not isinstance(world, self.task.World):
            raise TypeError(f"{method} should return a World; it gave {type(world).__name__}")
        _set(table, self._world_rows, world)

    def _held(self, table: Rows, name: str, value: Number) -> Number:
        if name not in self._held_rows:
            return value
        held = table[self._held_rows[name]]
        return where(held == held, held, value)

    def _hold_states(self, table: Rows, group: range, names: Sequence[str]) -> None:
        for i in group:
            if names[i] in self._held_rows:
                z = self._neuron(table, i).folded(table[self._held_rows[names[i]]])
                table[self._z_rows[i]] = where(z == z, z, table[self._z_rows[i]])

    def _draws(self, table: Rows, purpose: int, ahead: int = 0) -> Draws:
        low, high = (bits_of(key) if traced(key) else key for key in _get(table, self._key_rows))
        return Draws((low, high), table.step(ahead), purpose)

    def _draw_noise(self, table: Rows, rows: Sequence[int], draws: Draws) -> None:
        if self.task.noise:
            _set(table, rows, [draws.gaussian() for _ in rows])

    def _noisy(self, table: Rows, values: Sequence[Number], rows: Sequence[int]) -> list[Number]:
        if not self.task.noise:
            return list(values)
        return [v + self.task.noise * table[row] for v, row in zip(values, rows, strict=True)]


def fewest_neurons(task: Task) -> int:
    """The size of the smallest circuit in which no two motors are forced onto one neuron."""
    indices = [0, *(i + 1 if i >= 0 else i for i in task.motors.values())]
    return max(1, max(indices) - min(indices))


def require_fit(task: Task, neurons: int, fastest: float) -> None:
    """Refuses circuits too small for the task's motors, or too fast for its step."""
    if neurons < fewest_neurons(task):
        raise InputError(
            f"neurons cannot be {neurons}: {task.name} needs at least {fewest_neurons(task)}, "
            f"to drive its motors ({', '.join(task.motors)})."
        )
    if task.dt > fastest:
        raise InputError(
            f"The step dt = {task.dt:g} is larger than the smallest time constant, {fastest:g}, "
            f"so the integration would overshoot. Set dt to {fastest / 10:g}, say."
        )
