"""Circuits with known answers. `reference.json` credits each, and transposes our weights."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from animat import dynamics
from animat.circuit import Circuit
from animat.dynamics import cycles
from animat.dynamics.field import tabulate
from animat.dynamics.flow import Flow

HERE = Path(__file__).parent
EVOLVED = HERE.parents[2] / "shared/reference/third-party/dynamics-evolved.json"
CASES = {case["id"]: case for case in json.loads((HERE / "reference.json").read_text())["cases"]}


def load(case):
    given = case["params"]
    sensors = {"s": given["input_weights"]} if "input_weights" in given else None
    return Circuit(np.transpose(given["W"]), given["theta"], given["tau"], sensors), case[
        "expected"
    ]


def centre_crossing(weights):
    return Circuit(weights, -np.sum(weights, 0) / 2, np.ones(len(weights)))


def check_equilibria(found, expected):
    assert found.complete
    assert len(found) == expected["count"]
    counts = np.bincount(
        [point.unstable_directions for point in found], minlength=found.neurons + 1
    )
    assert counts.tolist() == expected["count_by_n_unstable"]
    for point, known in zip(found, expected.get("equilibria", []), strict=False):
        assert point.state == approx(known["y"], abs=1e-6)
        assert point.eigenvalues.real == approx(known["eig_re"], abs=1e-6)
        assert point.eigenvalues.imag == approx(known["eig_im"], abs=1e-6)
        assert point.stable == (known["n_unstable"] == 0)


def check_points(diagram, expected):
    assert diagram.complete and not diagram.branch_points
    for point, known in zip(
        diagram.points, sorted(expected, key=lambda e: e["input"]), strict=True
    ):
        assert point.kind == known["kind"]
        assert point.value == approx(known["input"], abs=1e-6)
        assert point.state == approx(known["y"], abs=1e-6)
        assert point.frequency == approx(known.get("omega"), abs=1e-6)


def check_cycle(circuit, expected, inputs=None):
    for start in expected["point_on_cycle"], np.zeros(circuit.neurons):
        cycle = dynamics.limit_cycle(circuit, start=start, inputs=inputs)
        assert cycle.stable
        assert cycle.period == approx(expected["period"], abs=1e-6)
        assert np.abs(cycle.multipliers) == approx(expected["floquet_abs"], abs=1e-6)


@pytest.mark.parametrize(
    "name", ["one_neuron_switch", "two_neuron_nine", "two_neuron_oscillator", "three_neuron_chaos"]
)
def test_equilibria(name):
    circuit, expected = load(CASES[name])
    check_equilibria(dynamics.equilibria(circuit), expected)


@pytest.mark.parametrize("expected", CASES["centre_crossing_3_pow_N"]["expected"])
def test_three_to_the_n_equilibria(expected):
    weights = np.where(np.eye(expected["N"]), 12, 0.2)
    check_equilibria(dynamics.equilibria(centre_crossing(weights)), expected)


def test_a_cusp_is_undecided():
    circuit, expected = load(CASES["one_neuron_cusp"])
    found = dynamics.equilibria(circuit)
    [(low, high)], [point] = found.undecided, found
    assert not found.complete and not found.exhausted
    assert low < expected["y"] < high < low + 1e-3
    assert point.degenerate and not point.stable
    assert point.state == approx(expected["y"], abs=1e-6)
    assert point.eigenvalues == approx([expected["eigenvalue"]], abs=1e-6)


@pytest.mark.parametrize("expected", CASES["one_neuron_folds"]["expected"])
def test_folds_of_one_neuron(expected):
    diagram = dynamics.bifurcations(Circuit([[expected["w"]]], [0], [1]), "input_1", (-15, 5))
    folds = approx([expected["I_left"], expected["I_right"]], abs=1e-6)
    assert [point.kind for point in diagram.points] == ["fold", "fold"]
    assert [point.value for point in diagram.points] == folds
    assert [interval.stable for interval in diagram.intervals] == [1, 2, 1]
    assert diagram.intervals[1][:2] == folds


def test_hopf_points_of_the_oscillator():
    circuit, expected = load(CASES["oscillator_vs_input"])
    check_points(dynamics.bifurcations(circuit, vary="s", over=(-2, 2)), expected)


def test_cycle_of_the_oscillator():
    circuit, expected = load(CASES["two_neuron_oscillator"])
    check_cycle(circuit, expected["cycle"])


def test_onset_of_centre_crossing_oscillation():
    expected = CASES["centre_crossing_hopf"]["expected"]
    below, at, above = (
        centre_crossing([[w, -1], [1, w]]) for w in expected["w"] + np.array([-0.01, 0, 0.01])
    )
    assert dynamics.equilibria(below)[0].stable and not dynamics.equilibria(above)[0].stable
    omega = expected["omega"]
    assert dynamics.equilibria(at)[0].eigenvalues == approx([-1j * omega, 1j * omega], abs=1e-6)
    cycle = dynamics.limit_cycle(above, start=[2, 2])
    assert cycle.period == approx(expected["onset_period"], rel=0.01)


def test_chaos():
    circuit, expected = load(CASES["three_neuron_chaos"])
    exponent = dynamics.lyapunov(circuit, duration=100_000)
    error = expected["sd_single_run_T5000"] / np.sqrt(20)
    assert exponent.value == approx(expected["lyapunov_max"], abs=4 * error)
    assert error / 2 < exponent.standard_error < error * 2
    found = dynamics.basins(circuit, starts=10)
    for start in found.starts:
        with pytest.raises(dynamics.NoCycleError, match="neither settled nor repeated"):
            dynamics.limit_cycle(circuit, start)
    assert found.unsettled == 1 and not found.attractors


def test_only_a_loop_that_may_be_stable_is_worth_shooting_at():
    chaotic, expected = load(CASES["three_neuron_chaos"])
    oscillator, _ = load(CASES["two_neuron_oscillator"])
    long = 20 / expected["lyapunov_max"]
    for circuit, start, repels in (chaotic, np.zeros(3), True), (oscillator, np.zeros(2), False):
        flow = Flow(tabulate(circuit, None), 1e-8)
        assert cycles._repels(flow, flow.advance(start, long), long) == repels


@pytest.mark.skipif(not EVOLVED.exists(), reason="the evolved circuit is not ours to copy")
def test_evolved_circuit_whose_neutral_saddles_are_not_hopf_points():
    [case] = json.loads(EVOLVED.read_text())["cases"]
    circuit, expected = load(case)
    check_equilibria(dynamics.equilibria(circuit), expected["at_input_0"])
    check_equilibria(dynamics.equilibria(circuit, {"s": 0.3}), expected["at_input_0p3"])
    folds = [point for point in expected["bifurcations_on_minus1_to_2"] if point["kind"] == "fold"]
    check_points(dynamics.bifurcations(circuit, "s", (-1, 2)), folds)
    check_cycle(circuit, expected["cycle_at_0p3"], {"s": 0.3})
