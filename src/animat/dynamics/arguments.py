"""Checks on what users pass in, made once and before any kernel runs."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from animat.circuit import Circuit
from animat.circuit.ctrnn import Floats
from animat.errors import InputError
from animat.settings import whole_number

Inputs = Mapping[str, float] | None

_Real = int | float | np.integer | np.floating
_LARGEST = 1e9  # as for a circuit's own parameters


def number(name: str, value: Any) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, _Real)
        or not -_LARGEST <= value <= _LARGEST
    ):
        raise InputError(f"{name} cannot be {value!r:.80}: give a number within ±{_LARGEST:g}.")
    return float(value)


def span(name: str, value: Any) -> tuple[float, float]:
    try:
        low, high = value
    except (TypeError, ValueError):
        raise InputError(f"{name} cannot be {value!r:.80}: give a pair, (low, high).") from None
    low, high = number(f"The start of {name}", low), number(f"The end of {name}", high)
    if high - low <= 1e-9 * max(abs(low), abs(high), 1e-3):
        raise InputError(f"{name} cannot be ({low:g}, {high:g}): the end must be above the start.")
    return low, high


def held(circuit: Any, inputs: Any) -> dict[str, float]:
    """The value at which each sensor is held."""
    if not isinstance(circuit, Circuit):
        raise InputError(f"Expected a Circuit, such as agent.circuit, not {circuit!r:.80}.")
    if not isinstance(inputs, Mapping | None):
        raise InputError(f"inputs should map sensors' names to numbers, not be {inputs!r:.80}.")
    if inputs and not circuit.sensor_weights:
        raise InputError(f"This circuit has no sensors, so it cannot take {list(inputs)!r:.80}.")
    return {name: number(f"inputs[{name!r}]", value) for name, value in (inputs or {}).items()}


def states(name: str, values: Any, neurons: int, axes: int = 1) -> Floats:
    """A writable copy of one state or, with two `axes`, of one state in each row."""
    try:
        array = np.array(values, float, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{name} should be an array of numbers, not {values!r:.80}.") from None
    if array.ndim != axes or array.shape[-1] != neurons or not array.size:
        wanted = f"({neurons},)" if axes == 1 else f"(rows, {neurons})"
        raise InputError(f"{name} has shape {array.shape}, but this circuit needs {wanted}.")
    if not (np.abs(array) <= _LARGEST).all():
        raise InputError(f"Every value in {name} must be finite, within ±{_LARGEST:g}.")
    return array


def neuron_indices(chosen: Any, neurons: int, fewest: int, most: int) -> list[int]:
    """Array indices of the `chosen` neurons, which users count from 1."""
    chosen = list(chosen) if isinstance(chosen, Iterable) else [chosen]
    indices = [whole_number("A neuron's number", each, 1, neurons) - 1 for each in chosen]
    if len(set(indices)) < len(indices) or not fewest <= len(indices) <= most:
        count = fewest if fewest == most else f"{fewest} to {most}"
        raise InputError(f"neurons cannot be {chosen}: choose {count} different neurons.")
    return indices
