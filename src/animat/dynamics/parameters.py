"""The things that a diagram can vary, by name."""

from itertools import product

import numpy as np

from animat.circuit import Circuit
from animat.circuit.ctrnn import Floats
from animat.dynamics.arguments import Inputs
from animat.dynamics.field import BIAS, CURRENT, GAIN, TAU, tabulate
from animat.errors import InputError, unknown

_ROWS = {"bias": BIAS, "gain": GAIN, "time_constant": TAU, "input": CURRENT}


def line_of(circuit: Circuit, inputs: Inputs, name: str) -> tuple[Floats, Floats]:
    """Two tables, such that `base + value * direction` has the parameter `name` at `value`."""
    base, n = tabulate(circuit, inputs), circuit.neurons
    direction, inputs = np.zeros_like(base), inputs or {}
    if not isinstance(name, str):
        raise InputError(f"vary cannot be {name!r:.80}: name a sensor or a parameter.")
    if name in circuit.sensor_weights:
        direction[CURRENT] = circuit.sensor_weights[name]
        return tabulate(circuit, {**inputs, name: 0}), direction

    rows = _ROWS | {f"weight_{j + 1}": j for j in range(n)}
    sensors = {f"weight_{sensor}": sensor for sensor in circuit.sensor_weights}
    stem, _, neuron = name.rpartition("_")
    if stem not in rows | sensors or neuron not in map(str, range(1, n + 1)):
        stems = product([*_ROWS, "weight_1", *sensors], range(1, min(n, 2) + 1))
        known = [*circuit.sensor_weights, *(f"{each}_{i}" for each, i in stems)]
        error = unknown("sensor or parameter", name, known)
        raise InputError(f"{error} Neurons are numbered from 1 to {n}.")
    i = int(neuron) - 1
    if stem in rows:
        direction[rows[stem], i] = 1
        if stem != "input":  # a current adds to the sensors' input; the rest replace a value
            base[rows[stem], i] = 0
    elif reading := inputs.get(sensor := sensors[stem], 0):
        direction[CURRENT, i] = reading
        base[CURRENT, i] -= reading * circuit.sensor_weights[sensor][i]
    else:
        raise InputError(f"{name} has no effect while {sensor!r} reads 0. Set it in inputs.")
    return base, direction
