"""Equation 1 in the variables that make its Euler step cheapest.

With z = scale * y + offset = -gain * (y + bias) / ln 2, a neuron's output is 1 / (1 + 2**z), and
an Euler step of `Circuit.derivative` is one multiply-add per connection:

    z <- decay * z + rest + sum of weight * source
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from animat.circuit.ctrnn import Floats, Parameters
from animat.lanes.lane import Number
from animat.lanes.maths import LN2, falling_logistic

output = falling_logistic


class Neuron(NamedTuple):
    scale: Number
    offset: Number
    decay: Number
    rest: Number
    weights: Sequence[Number]  # from each neuron's output, and then from each sensor

    def folded(self, y: Number) -> Number:
        return self.scale * y + self.offset

    def unfolded(self, z: Number) -> Number:
        return (z - self.offset) / self.scale


def euler_step(
    neurons: Sequence[Neuron], zs: Sequence[Number], sources: Sequence[Number]
) -> list[Number]:
    inflows = [neuron.rest for neuron in neurons]
    for j, source in enumerate(sources):  # source by source, so that each is loaded once
        inflows = [sum_ + n.weights[j] * source for n, sum_ in zip(neurons, inflows, strict=True)]
    return [sum_ + n.decay * z for n, sum_, z in zip(neurons, inflows, zs, strict=True)]


def fold(circuits: Parameters, dt: float, precision: type[np.floating]) -> Floats:
    """For each circuit and each neuron, the numbers of its `Neuron`."""
    scale = circuits.gains / -LN2
    offset = scale * circuits.biases
    # The rate follows the rounded decay, so rounding nudges a time constant but no equilibrium.
    decay = (1 - dt / circuits.time_constants).astype(precision).astype(float)
    rate = 1 - decay
    rest = rate * offset + 1e-30  # never decays into denormal numbers, which are slow
    weights = circuits.weights.transpose(0, 2, 1) * (rate * scale)[..., None]
    return np.concatenate([np.stack([scale, offset, decay, rest], axis=2), weights], axis=2)
