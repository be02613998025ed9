import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp

from animat import dynamics
from animat.circuit import Circuit
from animat.dynamics.field import tabulate
from animat.dynamics.flow import Flow


def solve(circuit, start, duration, inputs=None, **options):
    options = {"method": "DOP853", "rtol": 1e-11, "atol": 1e-11} | options
    return solve_ivp(
        lambda _, y: circuit.derivative(y, inputs), (0, duration), start, **options
    ).y.T


def test_integrator_and_displacements_match_scipy(random_circuit):
    circuit, start = random_circuit(4, 1), np.ones(4)
    end, [direction], [growth] = Flow(tabulate(circuit, None), 1e-11).tangents(
        start, np.eye(4)[:1], 8
    )
    ahead, behind = (solve(circuit, start + h * np.eye(4)[0], 8)[-1] for h in (1e-4, -1e-4))
    assert end == approx(solve(circuit, start, 8)[-1], abs=1e-8)
    assert direction * np.exp(growth) == approx((ahead - behind) / 2e-4, abs=1e-5)


def test_orbit_matches_scipy(oscillator):
    cycle = dynamics.limit_cycle(oscillator, [0, 0], {"light": 0.1})
    orbit = solve(oscillator, cycle.orbit[0], cycle.period, {"light": 0.1}, t_eval=cycle.times)
    assert cycle.orbit == approx(orbit, abs=1e-7)
    assert orbit[-1] == approx(orbit[0], abs=1e-7)
    assert list(cycle.frame()) == ["time", "state_1", "state_2"]


@pytest.fixture
def gated():
    """Neuron 3 is a switch, which silences the oscillator while it is on."""
    return Circuit([[4.5, -1, 0], [1, 4.5, 0], [-3, 0, 16]], [-2.75, -1.75, -8], [1, 1, 1])


def test_a_start_on_an_unstable_cycle_gives_that_cycle(oscillator):
    # Beside the oscillator sits a weak switch, balanced on its unstable state.
    circuit = Circuit([[4.5, -1, 0], [1, 4.5, 0], [0, 0, 4.2]], [-2.75, -1.75, -2.1], [1, 1, 1])
    start = [*dynamics.limit_cycle(oscillator, [0, 0]).orbit[0], 2.1]
    cycle = dynamics.limit_cycle(circuit, start)
    assert not cycle.stable
    assert cycle.multipliers[0] == approx(np.exp(0.05 * cycle.period))


@pytest.mark.parametrize("light", [0.26, 2])
def test_a_trajectory_that_comes_to_rest_says_where(oscillator, light):
    with pytest.raises(dynamics.NoCycleError, match="comes to rest on the stable") as error:
        dynamics.limit_cycle(oscillator, [2.6, 0.75], {"light": light})
    assert oscillator.derivative(error.value.equilibrium.state, {"light": light}) == approx([0, 0])


def test_a_point_and_a_cycle_share_the_state_space(gated):
    found = dynamics.basins(gated, starts=100, seed=1)
    point, cycle = found.attractors
    assert point.stable and cycle.period == approx(29, abs=0.01)
    assert (found.reached == (found.starts[:, 2] < 8)).all()
    assert found.shares.sum() == approx(1) and found.unsettled == 0
    assert found.frame().share.tolist() == found.shares.tolist()
    assert [each.kind for each in dynamics.attractors(gated)] == [point.kind, "stable cycle"]


def test_basins_match_scipy(four_wells):
    found = dynamics.basins(four_wells, starts=25, seed=2)
    for start, index in zip(found.starts, found.reached, strict=True):
        end = solve(four_wells, start, 100, rtol=1e-7, atol=1e-7)[-1]
        assert end == approx(found.attractors[index].state, abs=1e-4)


def test_a_start_on_a_basin_boundary_is_unsettled(switch):
    assert dynamics.basins(switch, starts=[[3.9], [4], [4.1]]).reached.tolist() == [0, -1, 1]


def test_lyapunov_at_a_point_and_on_a_cycle(switch, oscillator):
    assert dynamics.lyapunov(switch, [0]).value == approx(-0.833627912, abs=1e-4)
    assert dynamics.lyapunov(oscillator).value == approx(0, abs=5e-4)


def test_phase_plane(gated):
    plane = dynamics.phase_plane(gated, (3, 1), through=[0, 2, 0], resolution=8)
    for index, lines in zip((2, 0), plane.nullclines, strict=True):
        x, y = np.vstack(lines).T
        assert np.abs(gated.derivative(np.c_[y, np.full(len(x), 2), x])[:, index]).max() < 5e-3
    assert plane.flow[1, 5] == approx(gated.derivative([plane.y[1], 2, plane.x[5]])[[2, 0]])
    assert (plane.basin_map == (plane.x < 8)).all()
