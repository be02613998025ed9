"""The largest Lyapunov exponent."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from animat.circuit import Circuit
from animat.dynamics import arguments
from animat.dynamics.field import random_states, tabulate
from animat.dynamics.flow import Flow, checked_duration
from animat.settings import checked_seed

_BLOCKS, _TRANSIENT_BLOCKS = 20, 2
_TOLERANCE = 1e-9  # at 1e-6, step control can lock a chaotic trajectory into a false cycle


class Exponent(NamedTuple):
    """Per unit of time: below 0 at a stable point, 0 on a cycle, and above 0 in chaos."""

    value: float
    standard_error: float


def lyapunov(
    circuit: Circuit,
    start: ArrayLike | None = None,
    inputs: arguments.Inputs = None,
    *,
    duration: float | None = None,
    seed: int = 0,
) -> Exponent:
    """The mean growth rate of a small displacement from the trajectory that leaves `start`.

    `start` is random by default. After a transient, the rate is measured for `duration`, in 20
    blocks whose scatter gives the error. The default is 5,000 times the longest time constant, and
    less above 32 neurons.
    """
    table, seed = tabulate(circuit, inputs), checked_seed(seed)
    if start is None:
        start = random_states(table, 1, seed)[0]
    state = arguments.states("start", start, circuit.neurons)
    usual = 5000 * min(1, 32 / circuit.neurons) ** 2
    block, flow = checked_duration(table, duration, usual) / _BLOCKS, Flow(table, _TOLERANCE)
    direction = np.random.default_rng(seed).normal(size=(1, circuit.neurons))
    rates = []
    for _ in range(_TRANSIENT_BLOCKS + _BLOCKS):
        state, direction, growth = flow.tangents(state, direction, block)
        rates.append(growth[0] / block)
    kept = rates[_TRANSIENT_BLOCKS:]
    return Exponent(float(np.mean(kept)), float(np.std(kept, ddof=1)) / math.sqrt(_BLOCKS))
