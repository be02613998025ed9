"""The vector field and its Jacobian, in the one form that every kernel here uses.

A circuit under constant input is a *table* with a column for each neuron: the rows of the weight
matrix, and then the four rows named below. Changing any one parameter moves it along a line.

The kernels are plain loops over arrays that the caller owns. They are compiled afresh in each
process, and array expressions would take several times as long to compile.
"""

import math

import numpy as np
from numba import njit

from animat.circuit import Circuit
from animat.circuit.ctrnn import Floats
from animat.dynamics import arguments

BIAS, GAIN, TAU, CURRENT = -4, -3, -2, -1

kernel = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def tabulate(circuit: Circuit, inputs: arguments.Inputs) -> Floats:
    inputs = arguments.held(circuit, inputs)
    rows = circuit.biases, circuit.gains, circuit.time_constants, circuit.sensory_input(inputs)
    return np.array([*circuit.weights, *rows])


def untimed(table: Floats, tau: float = 1) -> Floats:
    """Time constants do not move equilibria, so the solvers do without them."""
    table = table.copy()
    table[TAU] = tau
    return table


def activation(table: Floats, state: Floats) -> Floats:
    """The argument of each neuron's sigmoid."""
    result: Floats = table[GAIN] * (state + table[BIAS])
    return result


def state_scale(table: Floats) -> float:
    """A change of state over which no neuron's output changes much."""
    return 1 / max(1.0, float(np.abs(table[GAIN]).max()))


def trapping_box(table: Floats) -> Floats:
    """Two corners. Outputs lie between 0 and 1, so every attractor and equilibrium is inside."""
    weights = table[:BIAS]
    box: Floats = np.array([np.minimum(weights, 0), np.maximum(weights, 0)]).sum(1) + table[CURRENT]
    return box


def random_states(table: Floats, count: int, seed: int) -> Floats:
    low, high = trapping_box(table)
    return np.random.default_rng(seed).uniform(low, high, (count, len(low)))


@kernel
def output(table: Floats, i: int, y: float) -> float:
    return 1.0 / (1.0 + math.exp(-table[GAIN, i] * (y + table[BIAS, i])))


@kernel
def field(table: Floats, y: Floats, rate: Floats, outputs: Floats, slopes: Floats) -> None:
    """Fills in dy/dt, each neuron's output, and the output's slope against the state."""
    n = table.shape[1]
    for i in range(n):
        outputs[i] = output(table, i, y[i])
        slopes[i] = table[GAIN, i] * outputs[i] * (1.0 - outputs[i])
        rate[i] = table[CURRENT, i] - y[i]
    for j in range(n):
        for i in range(n):
            rate[i] += table[j, i] * outputs[j]
    for i in range(n):
        rate[i] /= table[TAU, i]


@kernel
def jacobian(table: Floats, slopes: Floats, matrix: Floats) -> None:
    """Fills the top left of `matrix` with d(rate i)/d(state j), given the outputs' slopes."""
    n = table.shape[1]
    for i in range(n):
        speed = 1.0 / table[TAU, i]
        for j in range(n):
            matrix[i, j] = table[j, i] * slopes[j] * speed
        matrix[i, i] -= speed


@kernel
def eliminate(matrix: Floats) -> int:
    """Gauss-Jordan: leaves A^-1 B in place of the B of [A B]. Returns the sign of det A."""
    rows, columns = matrix.shape
    sign = 1
    for k in range(rows):
        best = k
        for i in range(k + 1, rows):
            if abs(matrix[i, k]) > abs(matrix[best, k]):
                best = i
        pivot = matrix[best, k]
        if not abs(pivot) > 1e-100:
            return 0
        if (best != k) != (pivot < 0.0):
            sign = -sign
        for j in range(k, columns):
            scaled = matrix[best, j] / pivot
            matrix[best, j] = matrix[k, j]
            matrix[k, j] = scaled
        for i in range(rows):
            factor = matrix[i, k]
            if i != k:
                for j in range(k, columns):
                    matrix[i, j] -= factor * matrix[k, j]
    return sign


def linearised(table: Floats, state: Floats) -> tuple[Floats, Floats]:
    """dy/dt and the Jacobian at one state."""
    n = table.shape[1]
    rate, slopes, matrix = np.empty(n), np.empty(n), np.empty((n, n))
    field(table, state, rate, np.empty(n), slopes)
    jacobian(table, slopes, matrix)
    return rate, matrix
