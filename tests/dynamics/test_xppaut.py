import re
import shutil
import subprocess

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp

from animat import dynamics

NAMES = ["temperature", "Temperature", "t", "sin", "left eye[0..2]\\", "é\ndone"]


@pytest.fixture(params=[1, 4, 20, 128])
def circuit(request, random_circuit):
    n = request.param
    weights = np.random.default_rng(0).normal(size=(len(NAMES), n))
    sensors = dict(zip(NAMES, weights, strict=True))
    return random_circuit(n, 0, strength=5 / n).replace(sensor_weights=sensors)


def test_names_and_lines_are_within_the_limits(circuit):
    lines = dynamics.to_ode(circuit).splitlines()
    defined = (re.match(r"(?:par )?([^\s=']+)'?=", line) for line in lines)
    names = [match[1].lower() for match in defined if match]
    assert len(set(names)) == len(names)
    assert all(re.fullmatch(r"[a-z][a-z0-9_]{1,8}", name) for name in names)
    assert max(map(len, lines)) < 1000
    assert lines.index("done") == len(lines) - 1


@pytest.mark.skipif(not shutil.which("xppaut"), reason="XPPAUT is not installed")
def test_xppaut_integrates_the_same_circuit(circuit, tmp_path):
    inputs, start = {"temperature": -0.5, "sin": 1}, np.linspace(-1, 1, circuit.neurons)
    text = dynamics.to_ode(circuit, inputs, start)
    (tmp_path / "circuit.ode").write_text(re.sub(r"total=[^,]+", "total=5", text))
    subprocess.run(["xppaut", "circuit.ode", "-silent"], cwd=tmp_path, timeout=60, check=True)
    time, *state = np.loadtxt(tmp_path / "output.dat")[-1]
    ours = solve_ivp(lambda _, y: circuit.derivative(y, inputs), (0, time), start, rtol=1e-9)
    assert time > 4
    assert state == approx(ours.y[:, -1], abs=1e-4)
