import numpy as np
import pytest
from pytest import approx

from animat import dynamics
from animat.circuit import Circuit

RANGES = {
    "light": (-4, 4),
    "bias_2": (-15, 15),
    "weight_1_2": (-15, 15),
    "weight_3_3": (-5, 20),
    "gain_2": (-3, 3),
    "time_constant_2": (0.01, 100),
    "weight_light_2": (-20, 20),
    "input_2": (-10, 10),
}


def with_value(circuit, name, value):
    """The circuit and inputs at one value of a parameter, made without the package's help."""
    parts, inputs = circuit.as_dict(), {"light": 0.5}
    parts["sensor_weights"]["current"] = [0, 1, 0]
    holder, key = {
        "light": (inputs, "light"),
        "input_2": (inputs, "current"),
        "bias_2": (parts["biases"], 1),
        "gain_2": (parts["gains"], 1),
        "time_constant_2": (parts["time_constants"], 1),
        "weight_1_2": (parts["weights"][0], 1),
        "weight_3_3": (parts["weights"][2], 2),
        "weight_light_2": (parts["sensor_weights"]["light"], 1),
    }[name]
    holder[key] = value
    return Circuit(**parts), inputs


@pytest.mark.parametrize("name", RANGES)
def test_diagrams_agree_with_the_complete_search(random_circuit, name):
    points = 0
    for seed in range(16):
        circuit = random_circuit(3, seed)
        diagram = dynamics.bifurcations(circuit, name, RANGES[name], {"light": 0.5})
        assert diagram.complete and not diagram.branch_points
        for value in np.random.default_rng(seed).uniform(*RANGES[name], 10):
            found = dynamics.equilibria(*with_value(circuit, name, value))
            assert sum(np.diff(b.values > value).sum() for b in diagram.branches) == len(found)
            [interval] = [each for each in diagram.intervals if each.low <= value < each.high]
            assert interval.stable == len(found.stable)
        for point in diagram.points:
            there, inputs = with_value(circuit, name, point.value)
            ahead, behind = (
                there.derivative(point.state + h * np.eye(3), inputs) for h in (1e-6, -1e-6)
            )
            eigenvalues = np.linalg.eigvals((ahead - behind) / 2e-6)
            assert np.abs(ahead + behind).max() < 1e-6
            assert np.abs(eigenvalues - 1j * (point.frequency or 0)).min() < 1e-6
            assert (point.kind == "hopf") == bool(point.frequency)
        points += len(diagram.points)
    assert points


def test_an_isola_is_found_and_closed():
    # Neurons 1 and 2 together excite the switch, neuron 3, only for light near 0.
    weights = [[0, 0, 4], [0, 0, -4], [0, 0, 8]]
    circuit = Circuit(weights, [2, -2, -7], [1, 1, 1], {"light": [1, 1, 0]})
    diagram = dynamics.bifurcations(circuit, "light", (-10, 10))
    [isola] = [branch for branch in diagram.branches if branch.values.min() > -10]
    assert len(diagram.branches) == 2
    assert isola.states[0] == approx(isola.states[-1])
    left, right = diagram.points
    assert left.value == approx(-right.value)
    assert diagram.intervals[1] == (left.value, right.value, 2)


def test_two_folds_within_one_step_are_both_found():
    w = 4.0001
    diagram = dynamics.bifurcations(Circuit([[w]], [0], [1]), "input_1", (-5, 1))
    signs = np.array([1, -1])
    folds = (
        signs * 2 * np.log((w**0.5 + (w - 4) ** 0.5) / 2) - (w + signs * (w * (w - 4)) ** 0.5) / 2
    )
    assert [point.value for point in diagram.points] == approx(folds, abs=1e-9)


@pytest.mark.parametrize("over", [(0, 2), (0.1, 0.9), (0.49, 5), (-1, 1)])
def test_a_pitchfork_is_not_a_fold(switch, over):
    diagram = dynamics.bifurcations(switch, "gain_1", over)
    assert diagram.complete and not diagram.points
    assert [point.value for point in diagram.branch_points] == approx([0.5], abs=1e-6)
    assert [interval.stable for interval in diagram.intervals] == [1, 2]


@pytest.mark.parametrize("over", [(-1e6, 1e6), (1.06567, 1.06569)])
def test_very_wide_and_very_narrow_ranges(switch, over):
    assert dynamics.bifurcations(switch, "light", over).points[-1].value == approx(1.065679951)


def test_frame_holds_equilibria_from_end_to_end(oscillator):
    frame = dynamics.bifurcations(oscillator, "light", (-2, 2)).frame()
    assert (frame.value.min(), frame.value.max()) == (-2, 2)
    assert frame.bifurcation.value_counts()["hopf"] == 2
    for row in frame.itertuples():
        rate = oscillator.derivative([row.state_1, row.state_2], {"light": row.value})
        assert np.abs(rate).max() < 1e-8
        assert row.bifurcation or row.stable == (abs(row.value) > 0.25161333)
