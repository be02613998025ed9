import sys
from pathlib import Path

import pytest

from animat.lanes.gpu import ptx
from animat.runs.task_files import load_task_file
from animat.simulation import Task, device
from animat.tasks import BUILT_IN, Thermotaxis

HERE = Path(__file__).parent
TASKS = {name: kind for name, kind in BUILT_IN.items() if issubclass(kind, Task)} | {
    "noisy rk4": lambda: Thermotaxis(noise=0.05, integrator="rk4"),
    "a user's": lambda: load_task_file(HERE.parents[1] / "examples/battery.py")(),
}


@pytest.fixture(params=TASKS)
def task(request):
    return TASKS[request.param]()


@pytest.fixture
def unopened():
    """No GPU is open, and `cuda` will be imported afresh."""

    def forget():
        device._opened.cache_clear()
        for name in [name for name in sys.modules if name.split(".")[0] == "cuda"]:
            del sys.modules[name]

    forget()
    yield
    forget()


@pytest.fixture
def launches(unopened, monkeypatch, tmp_path):
    """Puts the stand-in in the driver's place. Gives the number of jobs in each launch so far."""
    monkeypatch.syspath_prepend(HERE / "standin")
    monkeypatch.setattr(ptx, "assemble", ptx.assemble)  # which the stand-in replaces
    log = tmp_path / "launches"
    log.touch()
    monkeypatch.setenv("STANDIN_LOG", str(log))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return lambda: [int(jobs) for jobs in log.read_text().split()]
