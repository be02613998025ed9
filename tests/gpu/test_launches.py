"""The GPU's kernel and all that launches it, on the stand-in, against the CPU."""

import ctypes.util
import importlib.util
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar, NamedTuple

import numpy as np
import pytest

import animat
from animat import lanes
from animat.errors import DeviceError, InputError
from animat.lanes.gpu import launches as sharing
from animat.simulation import Rollout
from animat.simulation.device import gpu_for
from animat.simulation.gpu_kernel import GpuKernel
from animat.simulation.kernel import Kernel
from animat.simulation.lifetimes import draw
from animat.simulation.model import Model
from animat.tasks import Thermotaxis


class Awkward(animat.Task):
    """The clock, noise, denormal numbers, a NaN, and trials of a single step."""

    sensors = ("wave",)
    motors: ClassVar = {"out": -1}

    class Trial(NamedTuple):
        duration: float
        sign: float

    class World(NamedTuple):
        total: float
        tiny: float = 1e-37

    def lifetime(self, rng, stage, index):
        for steps in (1, 2, 10_050, rng.randint(1, 40))[: 1 + index % 4]:
            yield self.Trial(steps * self.dt, rng.choice([-1, 1]))

    def begin(self, world, trial):
        return world._replace(total=world.total + lanes.uniform())

    def sense(self, world, trial, t):
        return (lanes.where(t > 0.25, lanes.sin(t), lanes.gaussian()),)

    def act(self, world, trial, t, motors):
        return self.World(world.total + lanes.floor(t) % 3 * motors[0], world.tiny * 0.999)

    def measure(self, world, trial):
        return {"total": world.total, "tiny": world.tiny, "root": lanes.sqrt(trial.sign)}


def twins(task, neurons):
    kernel = Kernel(Model(task, neurons), [f"measure.{name}" for name in Rollout(task).measures])
    return kernel, GpuKernel(kernel, gpu_for("cuda"))


def assert_same_bits(one, other):
    np.testing.assert_array_equal(one.view(np.uint32), other.view(np.uint32), strict=True)


def test_every_task_gives_the_same_bits(launches, task, random_circuits):
    cpu, gpu = twins(task, 5)
    job = random_circuits(task, 27, 5), draw(task, 5, (1,))
    assert_same_bits(gpu.run(*job), expected := cpu.run(*job))
    assert len(np.unique(expected)) > 5
    assert launches() == [1, 1]  # the check, and the work


def test_awkward_numbers_give_the_same_bits(launches, random_circuits):
    cpu, gpu = twins(task := Awkward(), 2)
    job = random_circuits(task, 3, 2), draw(task, 9, (0,))
    total, tiny, root = gpu.run(*job)
    np.testing.assert_array_equal([total, tiny, root], cpu.run(*job))
    assert 0 < tiny.min() < np.finfo(np.float32).smallest_normal
    assert np.isnan(root).any()


def test_a_circuit_too_large_for_registers_gives_the_same_bits(launches, random_circuits):
    cpu, gpu = twins(task := Thermotaxis(), 20)
    job = random_circuits(task, 3, 20), draw(task, 2, (0,), 1)
    assert_same_bits(gpu.run(*job), cpu.run(*job))


@pytest.mark.parametrize(("most_words", "expected"), [(2**25, [1, 2, 4]), (1, [1] * 7)])
def test_waiting_jobs_share_launches(launches, monkeypatch, random_circuits, most_words, expected):
    monkeypatch.setattr(sharing, "STREAMS", 1)
    monkeypatch.setattr(sharing, "_MOST_WORDS", most_words)
    task = Thermotaxis()
    kernels = {n: twins(task, n) for n in (3, 4, 5)}
    shapes = [(4, 1, 1), (3, 70, 2), (4, 64, 1), (4, 9, 15), (5, 2, 2), (3, 1, 3), (4, 33, 2)]
    jobs = [
        (kernels[n], (random_circuits(task, count, n, seed), draw(task, lives, (seed,), 4)))
        for seed, (n, count, lives) in enumerate(shapes)
    ]
    for n, (_, gpu) in kernels.items():
        gpu.run(random_circuits(task, 1, n), draw(task, 1, (0,), 1))
    before, card, free = len(launches()), gpu_for("cuda"), threading.Event()
    card._pool.submit(free.wait, 30)  # the only stream is busy until all are waiting
    with ThreadPoolExecutor(len(jobs)) as pool:
        results = [pool.submit(gpu.run, *job) for (_, gpu), job in jobs]
        while len(card._waiting) < len(jobs) and not any(r.done() for r in results):
            time.sleep(0.01)
        free.set()
    assert sorted(launches()[before:]) == expected
    for ((cpu, _), job), result in zip(jobs, results, strict=True):
        assert_same_bits(result.result(), cpu.run(*job))


def test_a_kernel_that_disagrees_is_refused_every_time(launches, monkeypatch, learner):
    monkeypatch.setenv("STANDIN_FAULT", "approximate division")
    for _ in range(2):
        with pytest.raises(DeviceError, match=r"disagrees with the CPU on thermotaxis.*device cpu"):
            animat.evaluate(learner.task, [learner.circuit], device="cuda")
    assert launches() == [1, 1]  # two checks, and no work


def test_a_failed_launch_is_reported_and_the_next_works(launches, monkeypatch, learner):
    driver = gpu_for("cuda").card.driver
    job = learner.task, [learner.circuit], 3
    with monkeypatch.context() as patch:
        full = driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY, None
        patch.setattr(driver, "cuMemAllocHost", lambda size: full)
        with pytest.raises(DeviceError, match=r"OUT_OF_MEMORY. Stop the other programs"):
            animat.evaluate(*job, device="cuda")
    assert animat.evaluate(*job, device="cuda") == animat.evaluate(*job)


def test_no_extra(unopened, monkeypatch):
    monkeypatch.setitem(sys.modules, "cuda.bindings", None)
    with pytest.raises(DeviceError, match=r"pip install 'animat\[cuda\]'"):
        gpu_for("cuda")


def test_no_driver(data):
    """With NVIDIA's own bindings, which cannot be imported twice in one process."""
    if ctypes.util.find_library("cuda") or not importlib.util.find_spec("cuda"):
        pytest.skip("this needs the extra `cuda`, and no driver")
    words = [sys.executable, "-m", "animat", "test", data / "learner-4.json", "--device", "cuda"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: No NVIDIA driver was found. Install NVIDIA's driver")


def test_no_gpu(launches, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(DeviceError, match="No NVIDIA GPU was found"):
        gpu_for("cuda")


def test_an_unknown_device(learner):
    with pytest.raises(InputError, match=r"no device 'gpu'. Choose from: cpu, cuda"):
        animat.test(learner, device="gpu")
