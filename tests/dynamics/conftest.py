import numpy as np
import pytest

from animat.circuit import Circuit


@pytest.fixture
def switch():
    return Circuit([[8]], [-4], [1], {"light": [1]})


@pytest.fixture
def oscillator():
    return Circuit([[4.5, -1], [1, 4.5]], [-2.75, -1.75], [1, 1], {"light": [1, 0]})


@pytest.fixture
def four_wells():
    return Circuit([[6.5, 1], [1, 6.5]], [-3.75, -3.75], [1, 1], {"light": [1, 1]})


@pytest.fixture
def random_circuit():
    """Biases near centre-crossing give the richest dynamics. Gains take either sign."""

    def make(neurons, seed, strength=10):
        rng = np.random.default_rng([neurons, seed])
        weights = rng.uniform(-strength, strength, (neurons, neurons))
        gains = rng.choice([-1, 1], neurons) * rng.uniform(0.5, 2, neurons)
        biases = -weights.sum(0) / 2 + rng.uniform(-2, 2, neurons)
        sensors = {"light": rng.uniform(-3, 3, neurons)}
        return Circuit(weights, biases, rng.uniform(1, 5, neurons), sensors, gains)

    return make
