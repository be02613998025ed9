"""A CTRNN's parameters and its state equation."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animat.errors import InputError, unknown
from animat.lanes import sigmoid

MOST_NEURONS = 128
_LARGEST = 1e9  # keeps products of parameters far inside float32

Floats = NDArray[np.float64]


def _checked(name: str, values: ArrayLike, shape: tuple[int, ...] | None) -> Floats:
    try:
        array = np.array(values)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length.") from None
    if array.dtype.kind not in "fiu":
        raise InputError(f"{name} should hold only numbers, not {values!r:.80}.")
    if shape is not None and array.shape != shape:
        raise InputError(
            f"{name} has shape {array.shape}, but the weights are for {shape[0]} neurons."
        )
    if not (usable := np.abs(array) <= _LARGEST).all():
        raise InputError(
            f"{name} holds {array[~usable][0]}: every value must be finite, within ±{_LARGEST:g}."
        )
    array = array.astype(float)
    array.flags.writeable = False
    return array


class Circuit:
    """A CTRNN. `weights[j][i]` is the weight from neuron j to neuron i.

    >>> Circuit(weights=[[8]], biases=[-4], time_constants=[1]).derivative([4])
    array([0.])
    """

    def __init__(
        self,
        weights: ArrayLike,
        biases: ArrayLike,
        time_constants: ArrayLike,
        sensor_weights: Mapping[str, ArrayLike] | None = None,
        gains: ArrayLike | None = None,
    ) -> None:
        self.weights = _checked("weights", weights, None)
        shape = self.weights.shape
        if len(shape) != 2 or shape[0] != shape[1] or not 1 <= shape[0] <= MOST_NEURONS:
            raise InputError(
                f"weights has shape {shape}: it should be square, for 1 to {MOST_NEURONS} neurons."
            )
        self.neurons = n = shape[0]
        self.biases = _checked("biases", biases, (n,))
        self.time_constants = _checked("time_constants", time_constants, (n,))
        self.gains = _checked("gains", np.ones(n) if gains is None else gains, (n,))
        if not isinstance(sensor_weights, Mapping | None):
            raise InputError("sensor_weights should map each sensor's name to its weights.")
        self._sensor_weights = {
            name: _checked(f"sensor_weights[{name!r}]", values, (n,))
            for name, values in (sensor_weights or {}).items()
        }
        if (self.time_constants <= 0).any():
            raise InputError(f"time_constants holds {self.time_constants.min()}: all must be > 0.")
        if (self.gains == 0).any():
            raise InputError("gains holds 0: to silence a neuron, zero its weights instead.")

    @property
    def sensor_weights(self) -> Mapping[str, Floats]:
        return MappingProxyType(self._sensor_weights)

    def outputs(self, state: ArrayLike) -> Floats:
        outputs: Floats = sigmoid(self.gains * (np.asarray(state) + self.biases))
        return outputs

    def sensory_input(self, inputs: Mapping[str, float] | None) -> Floats:
        """What each neuron receives from the sensors. Those left out read 0."""
        total = np.zeros(self.neurons)
        for name, value in (inputs or {}).items():
            if name not in self.sensor_weights:
                raise unknown("sensor", name, self.sensor_weights)
            total += self.sensor_weights[name] * value
        return total

    def derivative(self, state: ArrayLike, inputs: Mapping[str, float] | None = None) -> Floats:
        """dy/dt, by equation 1 of Izquierdo & Harvey (2007). The last axis is the neuron."""
        y = np.asarray(state, float)
        drive: Floats = -y + self.outputs(y) @ self.weights + self.sensory_input(inputs)
        return drive / self.time_constants

    def as_dict(self) -> dict[str, Any]:
        """The constructor's arguments, as plain lists."""
        return {
            "weights": self.weights.tolist(),
            "sensor_weights": {name: row.tolist() for name, row in self.sensor_weights.items()},
            "biases": self.biases.tolist(),
            "time_constants": self.time_constants.tolist(),
            "gains": self.gains.tolist(),
        }

    def replace(self, **changes: Any) -> "Circuit":
        """A copy with some parameters changed."""
        return Circuit(**self.as_dict() | changes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Circuit) and self.as_dict() == other.as_dict()

    def __repr__(self) -> str:
        return f"<Circuit of {self.neurons} neurons, sensing {list(self.sensor_weights)}>"


class Parameters(NamedTuple):
    """Many circuits of one size. The first axis is the circuit, and the last the neuron."""

    weights: Floats  # from each neuron, and then from each sensor
    biases: Floats
    time_constants: Floats
    gains: Floats

    @classmethod
    def stack(cls, circuits: Sequence[Circuit], sensors: Sequence[str]) -> Self:
        """`circuits`, with their sensor weights in the order of a task's `sensors`."""
        for name in {name for circuit in circuits for name in circuit.sensor_weights}:
            if name not in sensors:
                raise unknown("sensor in this task called", name, sensors)
        unwired = np.zeros(circuits[0].neurons)
        weights = [
            [*circuit.weights, *(circuit.sensor_weights.get(name, unwired) for name in sensors)]
            for circuit in circuits
        ]
        rest = ([getattr(circuit, field) for circuit in circuits] for field in cls._fields[1:])
        return cls(np.array(weights), *map(np.array, rest))

    @classmethod
    def blank(cls, neurons: int, sensors: Sequence[str]) -> Self:
        """One circuit with no connections, for when something else drives the motors."""
        zeros, ones = np.zeros(neurons), np.ones(neurons)
        return cls.stack([Circuit(np.diag(zeros), zeros, ones)], sensors)

    def circuit(self, index: int, sensors: Sequence[str]) -> Circuit:
        weights, biases, time_constants, gains = (array[index] for array in self)
        n = len(biases)
        sensor_weights = dict(zip(sensors, weights[n:], strict=True))
        return Circuit(weights[:n], biases, time_constants, sensor_weights, gains)
