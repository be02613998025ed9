"""A circuit coupled to a task: the one definition of a step.

The methods update the rows of a table, and work alike on the kernel's and on one of floats.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from animat.errors import InputError, unknown
from animat.lanes.lane import Number, bits_of, traced
from animat.lanes.noise import Draws, drawing
from animat.simulation.brain import Brain
from animat.simulation.mistakes import Breach
from animat.simulation.rows import Layout, Rows, get, numbered, put, unless_held
from animat.simulation.task import Task

_BEGIN, _SENSE, _ACT, _SENSOR_NOISE, _MOTOR_NOISE = range(5)  # separate streams of noise


class Model:
    """`held` names the channels that trials may hold at a value."""

    def __init__(self, task: Task, neurons: int, held: Sequence[str] = ()) -> None:
        self.task, self.neurons = task, neurons
        self.states, self.outputs = numbered("state", neurons), numbered("output", neurons)
        holdable = [*task.sensors, *self.states, *self.outputs, *numbered("start", neurons)]
        for name in set(held) - set(holdable):
            raise unknown("channel to hold called", name, holdable)

        # The driver fills the circuit's rows and the trial's, and keeps the state's, in this order.
        layout, sensors = Layout(), len(task.sensors)
        neuron_rows = [layout.take(4 + neurons + sensors) for _ in range(neurons)]
        self.circuit_rows = range(layout.size)
        self._trial_rows, self._key_rows = layout.take(len(task.Trial._fields)), layout.take(2)
        self._held_rows = dict(zip(held, layout.take(len(held)), strict=True))
        self.given_rows = range(self.circuit_rows.stop, layout.size)  # anew in each trial
        self._brain = Brain(layout, neuron_rows, self._held_rows)
        self._world_rows = layout.take(len(task.World._fields))
        self.state_rows = range(self._brain.z_rows[0], layout.size)
        self._sense_rows, self._sensor_noise_rows = layout.take(sensors), layout.take(sensors)
        self._motor_noise_rows = layout.take(len(task.motors))
        self._rk4_rows = layout.take(2 * neurons if task.integrator == "rk4" else 0)
        self.rows = layout.size

    def birth(self, table: Rows) -> None:
        self._brain.set_states(table, [0.0] * self.neurons)
        defaults = self.task.World._field_defaults
        put(table, self._world_rows, [defaults.get(name, 0) for name in self.task.World._fields])

    def begin(self, table: Rows) -> None:
        self._brain.begin(table)
        self.begin_world(table)

    def begin_world(self, table: Rows) -> None:
        with drawing(self._draws(table, _BEGIN)):
            self._set_world(table, self.task.begin(*self._situation(table)), "begin")

    def start_step(self, table: Rows) -> None:
        """Reads the sensors, and updates every state from the old outputs."""
        self._think(table, self.observe(table))

    def finish_step(self, table: Rows) -> None:
        """Computes the new outputs, and moves with them."""
        self._brain.fire(table, self._brain.z_rows)
        self.drive(table, self._motors(table))

    def finish_and_start_next(self, table: Rows) -> None:
        """The two methods above, in the order and the passes that run fastest."""
        self._draw_motor_noise(table)
        self._draw_sensor_noise(table, ahead=1)
        table.end_pass()
        self._brain.fire(table, self._brain.z_rows)
        table.end_pass()
        self._act(table, self._motors(table))
        self._think(table, self._sense(table, ahead=1))

    def observe(self, table: Rows) -> list[Number]:
        """The senses. With `drive`, this lets any controller stand in for the circuit."""
        self._draw_sensor_noise(table)
        return self._sense(table)

    def drive(self, table: Rows, motors: Sequence[Number]) -> None:
        self._draw_motor_noise(table)
        self._act(table, motors)

    def measures(self, table: Rows) -> dict[str, Number]:
        measures = self.task.measure(*self._situation(table))
        if not isinstance(measures, Mapping) or not measures:
            raise Breach(
                self.task.measure, "measure should return a dict with at least one named number"
            )
        # Outputs stay finite when a state does not, so pass the fault on to the score.
        fault = sum(0.0 * z for z in get(table, self._brain.z_rows))
        return {name: value + fault for name, value in measures.items()}

    def channels(self, table: Rows) -> dict[str, Number]:
        """Everything that can be read from a life, by name."""
        world, _ = self._situation(table)
        return {
            **{f"world.{name}": value for name, value in world._asdict().items()},
            **dict(zip(self.task.sensors, self.observe(table), strict=True)),
            **dict(zip(self.states, self._brain.states(table), strict=True)),
            **dict(zip(self.outputs, get(table, self._brain.output_rows), strict=True)),
            **{f"measure.{name}": value for name, value in self.measures(table).items()},
        }

    def restore(self, table: Rows, channels: Mapping[str, Number]) -> None:
        """Puts a life back in the state that `channels` were read from."""
        self._brain.set_states(table, [channels[name] for name in self.states])
        put(table, self._brain.output_rows, [channels[name] for name in self.outputs])
        put(table, self._world_rows, [channels[f"world.{f}"] for f in self.task.World._fields])

    def _sense(self, table: Rows, ahead: int = 0) -> list[Number]:
        task = self.task
        with drawing(self._draws(table, _SENSE, ahead)):
            values = task.sense(*self._situation(table), table.time(task.dt, ahead))
        if not isinstance(values, Sequence) or len(values) != len(task.sensors):
            given = (
                len(values)
                if isinstance(values, Sequence)
                else f"a {type(values).__name__}".replace("Lane", "bare value")
            )
            wanted = f"a tuple of {len(task.sensors)}, for {tuple(task.sensors)}"
            raise Breach(task.sense, f"sense should return {wanted}, but gave {given}")
        values = self._noisy(table, values, self._sensor_noise_rows)
        rows = map(self._held_rows.get, task.sensors)
        return [unless_held(v, row and table[row]) for v, row in zip(values, rows, strict=True)]

    def _think(self, table: Rows, senses: Sequence[Number]) -> None:
        put(table, self._sense_rows, senses)
        if self._rk4_rows:
            self._brain.runge_kutta(table, self._sense_rows, self._rk4_rows)
        else:
            self._brain.euler(table, self._sense_rows)

    def _motors(self, table: Rows) -> list[Number]:
        return [table[self._brain.output_rows[i]] for i in self.task.motors.values()]

    def _act(self, table: Rows, motors: Sequence[Number]) -> None:
        task, noisy = self.task, self._noisy(table, motors, self._motor_noise_rows)
        with drawing(self._draws(table, _ACT)):
            world = task.act(*self._situation(table), table.time(task.dt), tuple(noisy))
        self._set_world(table, world, "act")

    def _situation(self, table: Rows) -> tuple[Any, Any]:
        world, trial = get(table, self._world_rows), get(table, self._trial_rows)
        return self.task.situation(world, trial)

    def _set_world(self, table: Rows, world: Any, method: str) -> None:
        if not isinstance(world, self.task.World):
            problem = f"{method} should return a World, but gave {type(world).__name__}"
            raise Breach(getattr(self.task, method), problem)
        put(table, self._world_rows, world)

    def _draws(self, table: Rows, purpose: int, ahead: int = 0) -> Draws:
        low, high = (bits_of(key) if traced(key) else key for key in get(table, self._key_rows))
        return Draws((low, high), table.step(ahead), purpose)

    def _draw_sensor_noise(self, table: Rows, ahead: int = 0) -> None:
        self._draw_noise(table, self._sensor_noise_rows, _SENSOR_NOISE, ahead)

    def _draw_motor_noise(self, table: Rows) -> None:
        self._draw_noise(table, self._motor_noise_rows, _MOTOR_NOISE)

    def _draw_noise(self, table: Rows, rows: Sequence[int], purpose: int, ahead: int = 0) -> None:
        if self.task.noise:
            draws = self._draws(table, purpose, ahead)
            put(table, rows, [draws.gaussian() for _ in rows])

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
