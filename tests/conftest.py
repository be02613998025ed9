import subprocess
import sys
import warnings
from pathlib import Path

import hypothesis
import numpy as np
import pytest

import animat
from animat.circuit import Architecture, Encoding

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis.settings.load_profile("seeded")

DATA = Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def data():
    return DATA


@pytest.fixture(scope="session")
def learner():
    return animat.Agent.load(DATA / "learner-4.json")


@pytest.fixture(scope="session")
def forgetful():
    return animat.Agent.load(DATA / "forgetful-4.json")


@pytest.fixture(scope="session")
def third_party():
    folder = Path(__file__).parents[2] / "shared/reference/third-party"
    if not folder.is_dir():
        pytest.skip("other people's circuit files are not part of the project")
    return folder


@pytest.fixture(scope="session")
def random_circuits():
    def make(task, count, neurons=4, seed=0):
        limits = task.defaults.get("circuit", {}).get("sensor_limits", {})
        encoding = Encoding(Architecture(neurons=neurons, sensor_limits=limits), task.sensors)
        return encoding.decode(np.random.default_rng(seed).uniform(-1, 1, (count, encoding.genes)))

    return make


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command line in this process, where kernels are already compiled."""
    from animat.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("warnings.formatwarning", warnings.formatwarning)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["animat", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(words, stop.value.code, *capsys.readouterr())

    return run
