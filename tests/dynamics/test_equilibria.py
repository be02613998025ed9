import numpy as np
import pytest
from pytest import approx
from scipy.optimize import root
from scipy.special import logit

from animat import dynamics
from animat.circuit import Circuit
from animat.dynamics.field import linearised, tabulate

LIGHT = {"light": 0.4}


def test_field_and_jacobian_match_the_circuit(random_circuit):
    circuit, state = random_circuit(5, 0), np.random.default_rng(0).normal(size=5)
    rate, jacobian = linearised(tabulate(circuit, LIGHT), state)
    ahead, behind = (circuit.derivative(state + h * np.eye(5), LIGHT) for h in (1e-6, -1e-6))
    assert rate == approx(circuit.derivative(state, LIGHT), abs=1e-12)
    assert jacobian == approx((ahead - behind).T / 2e-6, abs=1e-7)


@pytest.mark.parametrize("neurons", range(1, 7))
def test_nothing_that_multi_start_finds_is_missing(random_circuit, neurons):
    for seed in range(8):
        circuit = random_circuit(neurons, seed)
        found = dynamics.equilibria(circuit, LIGHT)
        states = np.array([point.state for point in found])
        assert found.complete
        assert np.abs(circuit.derivative(states, LIGHT)).max() < 1e-10
        assert sum((-1) ** point.unstable_directions for point in found) == 1  # Poincaré-Hopf
        for outputs in np.random.default_rng(seed).random((30, neurons)):
            guess = logit(outputs) / circuit.gains - circuit.biases
            result = root(circuit.derivative, guess, args=(LIGHT,))
            if np.abs(result.fun).max() < 1e-9:
                assert np.abs(states - result.x).max(1).min() < 1e-6


@pytest.mark.parametrize(("offset", "count", "undecided"), [(-1e-9, 3, 0), (0, 2, 1), (1e-9, 1, 0)])
def test_only_an_exact_fold_is_undecided(switch, offset, count, undecided):
    output = (1 - np.sqrt(0.5)) / 2  # where 8 times the slope is 1
    found = dynamics.equilibria(switch, {"light": logit(output) + 4 - 8 * output + offset})
    assert (len(found), len(found.undecided)) == (count, undecided)


@pytest.mark.parametrize(
    ("circuit", "states"),
    [
        (Circuit(np.zeros((2, 2)), [1, 2], [1, 1]), [[0, 0]]),
        (Circuit([[8]], [-4], [1], gains=[1e6]), [[0], [4], [8]]),
        (Circuit([[-8]], [4], [1], gains=[-1e6]), [[-8], [-4], [0]]),
        (Circuit([[1e6]], [-5e5], [1]), [[0], [5e5], [1e6]]),
    ],
)
def test_extreme_circuits(circuit, states):
    found = dynamics.equilibria(circuit)
    assert found.complete
    assert np.array([point.state for point in found]) == approx(np.array(states), abs=1e-6)


def test_a_small_budget_is_admitted_and_newton_finds_the_attractors():
    weights = np.where(np.eye(3), 12, 0.2)
    found = dynamics.equilibria(Circuit(weights, [-6.2] * 3, [1] * 3), most_boxes=5)
    assert found.exhausted and not found.complete and found.stable
    assert "too large" in repr(found)


def test_the_largest_circuit_still_gives_equilibria(random_circuit):
    circuit = random_circuit(128, 0, strength=0.6)
    found = dynamics.equilibria(circuit, most_boxes=200)
    assert found.exhausted and len(found)
    assert np.abs(circuit.derivative([point.state for point in found])).max() < 1e-9


def test_frame(four_wells):
    frame = dynamics.equilibria(four_wells).frame()
    assert frame.kind.value_counts().to_dict() == {
        "stable node": 4,
        "saddle": 4,
        "unstable node": 1,
    }
    assert np.abs(four_wells.derivative(frame[["state_1", "state_2"]])).max() < 1e-12
