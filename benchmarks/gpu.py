"""Checks `--device cuda` against the CPU and against its targets, and exits 1 on any miss.

    python benchmarks/gpu.py [bits] [speed] [paper] [--rehearse]

It needs the extra `benchmark-gpu`, and an otherwise idle machine. The targets are for an H100.
`--rehearse` does a little of everything, with JAX on the CPU, and its timings mean nothing.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import animat
from animat.circuit import Architecture, Encoding
from animat.runs.task_files import load_task_file
from animat.simulation import Rollout, Task
from animat.simulation.device import gpu_for
from animat.simulation.gpu_kernel import GpuKernel, same_bits
from animat.simulation.kernel import Kernel
from animat.simulation.lifetimes import draw
from animat.simulation.model import Model
from animat.tasks import BUILT_IN, Thermotaxis

HERE = Path(__file__).parent
RATE, RATIO, SECONDS, RUNS = 100e9, 5, 600, 45  # the targets


def verdict(met, text):
    print(f"{'ok    ' if met else 'MISSED'} {text}", flush=True)
    return met


def seconds(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def circuits(task, count, neurons):
    limits = task.defaults.get("circuit", {}).get("sensor_limits", {})
    encoding = Encoding(Architecture(neurons=neurons, sensor_limits=limits), task.sensors)
    return encoding.decode(np.random.default_rng(neurons).uniform(-1, 1, (count, encoding.genes)))


def twins(task, neurons, measures):
    cpu = Kernel(Model(task, neurons), [f"measure.{name}" for name in measures])
    return cpu, GpuKernel(cpu, gpu_for("cuda"))


def same_readings(task, neurons, count):
    """Jobs of several sizes at once, so that some share launches."""
    cpu, gpu = twins(task, neurons, Rollout(task).measures)
    jobs = [(circuits(task, 1 + i, neurons), draw(task, 1 + i % 7, (i,))) for i in range(count)]
    with ThreadPoolExecutor(count) as pool:
        found = list(pool.map(lambda job: gpu.run(*job), jobs))
    return all(same_bits(a, cpu.run(*job)).all() for a, job in zip(found, jobs, strict=True))


def study_histories(device, out, rehearsing):
    plan = {"generations": 50, "grid": {"neurons": [3, 4, 5]}, "seeds": 6}
    if rehearsing:
        plan = {"generations": 3, "population": 8, "lifetimes": 4, "seeds": 2}
    options = {"paper": True, "test": {"lifetimes": 4}, "device": device, "progress": False}
    animat.study("thermotaxis", out=out, **plan, **options)
    paths = [*out.rglob("history.csv"), *out.rglob("result.json")]
    return {path.relative_to(out): path.read_bytes() for path in paths}


def bits(rehearsing, scratch):
    cases = [(name, kind(), 4) for name, kind in BUILT_IN.items() if issubclass(kind, Task)]
    cases += [
        ("a user's task", load_task_file(HERE.parent / "examples/battery.py")(), 4),
        ("thermotaxis with noise and RK4", Thermotaxis(noise=0.05, integrator="rk4"), 5),
        ("categorise", BUILT_IN["categorise"](), 14),
        ("thermotaxis", Thermotaxis(), 20),
    ]
    for name, task, neurons in cases:
        same = same_readings(task, neurons, 3 if rehearsing else 70)
        yield verdict(same, f"the CPU's bits: {name}, {neurons} neurons")
    on_gpu, on_cpu = (study_histories(d, scratch / d, rehearsing) for d in ("cuda", "cpu"))
    yield verdict(bool(on_cpu) and on_gpu == on_cpu, "the CPU's bits: a study's runs")


def kernel_rate(count, callers):
    """Useful steps a second, with the packing of each job and its transfers both ways."""
    task = Thermotaxis()
    _, gpu = twins(task, 4, Rollout(task).read_by(task.fitness))
    job, turns = (circuits(task, count, 4), draw(task, 50, (0,))), 4 * callers
    with ThreadPoolExecutor(callers) as pool:
        taken = [seconds(lambda: [*pool.map(lambda _: gpu.run(*job), range(turns))]) for _ in "123"]
    return turns * count * job[1].steps.sum() / min(taken)


def evaluate_rate(count):
    task = Thermotaxis()
    stacked = circuits(task, count, 4)
    each = [stacked.circuit(i, task.sensors) for i in range(count)]
    taken = min(seconds(animat.evaluate, task, each, device="cuda") for _ in range(3))
    return count * draw(task, 50, ("evaluate", 0)).steps.sum() / taken


def jax_rate(agents, platform):
    """Naming the platform stops JAX from quietly falling back on the CPU."""
    words = [sys.executable, HERE / "baselines/thermotaxis_jax.py", "4", str(agents)]
    settings = {"JAX_PLATFORMS": platform, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    return float(subprocess.check_output(words, env=os.environ | settings))


def speed(rehearsing, scratch):
    def shown(what, rate):
        print(f"       {what}: {rate / 1e9:.3f} G steps/s", flush=True)
        return rate

    shapes = [(2, 1), (1, 2)] if rehearsing else [(50, 45), (512, 8), (2048, 8), (8192, 1)]
    ours = max(shown(f"{n} circuits from {k} threads", kernel_rate(n, k)) for n, k in shapes)
    shown("animat.evaluate, with its Python", evaluate_rate(2 if rehearsing else 8192))
    yield verdict(ours >= RATE, f"4 neurons: {ours / 1e9:.1f} G steps/s; target {RATE / 1e9:g}")
    sizes, platform = ([256], "cpu") if rehearsing else ([2**n for n in range(15, 24)], "cuda")
    ratio = ours / max(shown(f"JAX, {n:,} agents", jax_rate(n, platform)) for n in sizes)
    yield verdict(ratio >= RATIO, f"against JAX: {ratio:.1f} times; target {RATIO}")


def paper(rehearsing, scratch):
    """From the start of the command to the end of its last run. The dissections do not count."""
    out, runs = scratch / "paper", 9 if rehearsing else RUNS
    words = ["reproduce", "izquierdo2007", "--device", "cuda", "--out", out]
    if rehearsing:
        words += ["--quick", "--threads=1", "--set=generations=3", "--set=population=4"]
        words += ["--set=test.lifetimes=2"]
    began, done, taken = time.perf_counter(), 0, 0.0
    with subprocess.Popen([sys.executable, "-m", "animat", *words]) as command:
        while done < runs and taken <= SECONDS and command.poll() is None:
            time.sleep(1)
            done, taken = len([*out.rglob("result.json")]), time.perf_counter() - began
        command.send_signal(signal.SIGINT)
    generations = sum(len(path.read_bytes().split()) - 1 for path in out.rglob("history.csv"))
    text = f"{done} of {runs} runs, or {generations:,} generations, in {taken:.0f} s"
    yield verdict(done == runs and taken <= SECONDS, f"izquierdo2007: {text}; target {SECONDS}")


if __name__ == "__main__":
    sections = {section.__name__: section for section in (bits, speed, paper)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--rehearse", action="store_true")
    options = parser.parse_args()
    if not sections.keys() >= set(options.names):
        parser.error(f"choose from {', '.join(sections)}")
    try:
        print(f"On {gpu_for('cuda').card.name}, with {os.cpu_count()} cores", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            chosen = (sections[name] for name in options.names or sections)
            met = [each for section in chosen for each in section(options.rehearse, Path(scratch))]
    except animat.InputError as error:
        sys.exit(f"Error: {error}")
    sys.exit(not all(met))
