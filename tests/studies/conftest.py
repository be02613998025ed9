from concurrent.futures import ThreadPoolExecutor

import pytest

import animat
from animat.report.page import Page

# Its fitness is the motor's last output, and `fuse` lets a test make particular runs go wrong.
TASK = '''
import os
from pathlib import Path
from typing import NamedTuple

import animat


class Push(animat.Task):
    """Hold the motor high."""

    gain: float = 1
    fuse: str = ""

    sensors = ("bias",)
    motors = {"push": -1}
    defaults = {"search": {"population": 4, "generations": 3, "lifetimes": 2, "restarts": False}}

    class Trial(NamedTuple):
        duration: float

    class World(NamedTuple):
        level: float

    def lifetime(self, rng, stage, index):
        yield self.Trial(rng.uniform(1, 2))

    def begin(self, world, trial):
        return self.World(0)

    def sense(self, world, trial, t):
        return (1,)

    def act(self, world, trial, t, motors):
        return self.World(self.gain * motors[0])

    def measure(self, world, trial):
        return {"level": world.level}

    def in_generation(self, generation):
        if generation == 1 and self.fuse and Path(self.fuse).exists():
            if Path(self.fuse).read_text() == "crash":
                os._exit(1)
            raise RuntimeError("the fuse has blown")
        return self
'''


@pytest.fixture
def task_file(tmp_path):
    (path := tmp_path / "push.py").write_text(TASK)
    return path


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Runs a study in this process, where kernels are already compiled, and draws nothing."""
    monkeypatch.setattr("animat.studies.results.Study.report", Page("", "", [], []))

    with ThreadPoolExecutor(1) as executor:
        yield lambda source, **settings: animat.study(
            source, **{"out": tmp_path / "study", "scheduler": executor, "threads": 1} | settings
        )


@pytest.fixture
def contents():
    def read(folder):
        names = "history.csv", "agent.json", "runs.csv", "summary.csv"
        paths = (path for name in names for path in folder.rglob(name))
        return {str(path.relative_to(folder)): path.read_bytes() for path in paths}

    return read
