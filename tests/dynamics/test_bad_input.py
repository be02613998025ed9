import numpy as np
import pytest

from animat.dynamics import (
    basins,
    bifurcations,
    equilibria,
    limit_cycle,
    lyapunov,
    phase_plane,
    to_ode,
)
from animat.errors import InputError


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: equilibria("agent.json"), "Expected a Circuit"),
        (lambda c: equilibria(c, {"lihgt": 1}), "Did you mean 'light'"),
        (lambda c: equilibria(c, {"light": np.nan}), r"inputs\['light'\] cannot be nan"),
        (lambda c: equilibria(c, {"light": 10**400}), r"inputs\['light'\] cannot be"),
        (lambda c: equilibria(c, [1]), "inputs should map"),
        (lambda c: equilibria(c.replace(sensor_weights={}), {"light": 1}), "has no sensors"),
        (lambda c: equilibria(c, most_boxes=0), "most_boxes cannot be 0"),
        (lambda c: bifurcations(c, "bias_0", (0, 1)), "numbered from 1 to 2"),
        (lambda c: bifurcations(c, "weight_3_1", (0, 1)), "numbered from 1 to 2"),
        (lambda c: bifurcations(c, "ligth", (0, 1)), "Did you mean 'light'"),
        (lambda c: bifurcations(c, 1, (0, 1)), "vary cannot be 1"),
        (lambda c: bifurcations(c, "light", (1, 1)), "end must be above the start"),
        (lambda c: bifurcations(c, "light", 5), "give a pair"),
        (lambda c: bifurcations(c, "light", (0, np.inf)), "end of over cannot be inf"),
        (lambda c: bifurcations(c, "time_constant_1", (0, 1)), "must be above 0"),
        (lambda c: bifurcations(c, "weight_light_1", (0, 1)), "no effect while 'light' reads 0"),
        (lambda c: limit_cycle(c, [0]), r"start has shape \(1,\)"),
        (lambda c: limit_cycle(c, [0, np.nan]), "must be finite"),
        (lambda c: limit_cycle(c, [0, 0], duration=-1), "duration cannot be -1"),
        (lambda c: lyapunov(c.replace(time_constants=[1e-6, 1])), "too many steps"),
        (lambda c: basins(c, starts=[0, 0]), r"needs \(rows, 2\)"),
        (lambda c: basins(c, starts=0), "starts cannot be 0"),
        (lambda c: phase_plane(c, (1, 1)), "2 different neurons"),
        (lambda c: phase_plane(c, (0, 1)), "from 1 to 2"),
        (lambda c: phase_plane(c, limits=(0, 1)), "for each neuron"),
        (lambda c: to_ode(c, {"dark": 1}), "no sensor 'dark'"),
    ],
)
def test_the_error_names_the_cause(oscillator, call, message):
    with pytest.raises(InputError, match=message):
        call(oscillator)
