"""Every speed figure in docs/performance.md, with each ratio measured within this one run.

    python benchmarks/speed.py [SECTION ...]

It needs Linux, a C compiler, the `benchmark` extra, and an otherwise idle machine.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from importlib import resources
from pathlib import Path

import numba
import numpy as np
import pandas as pd

import animat
from animat.circuit import Architecture, Encoding
from animat.lanes.noise import random_keys, random_word
from animat.report.progress import Progress
from animat.runs.config import configure
from animat.runs.task_files import load_task_file
from animat.simulation.lifetimes import draw
from animat.tasks import BUILT_IN, Thermotaxis, Valency
from animat.valency.lives import live
from animat.workflows.evolving import evolved

HERE = Path(__file__).parent
LEARNER = HERE.parent / "tests/data/learner-4.json"
SCRATCH = tempfile.TemporaryDirectory()
ROUNDS = 5


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def command(*words):
    words = [sys.executable, "-m", "animat", *map(str, words)]
    return seconds(lambda: subprocess.run(words, check=True, capture_output=True, cwd=SCRATCH.name))


def evaluation(task, neurons, threads=1, lifetimes=50):
    """A function that gives the useful agent-steps per second of `evaluate` on 64 circuits."""
    limits = task.defaults.get("circuit", {}).get("sensor_limits", {})
    encoding = Encoding(Architecture(neurons=neurons, sensor_limits=limits), task.sensors)
    decoded = encoding.decode(np.random.default_rng(neurons).uniform(-1, 1, (64, encoding.genes)))
    circuits = [decoded.circuit(i, task.sensors) for i in range(64)]
    steps = 64 * draw(task, lifetimes, ("evaluate", 0)).steps.sum()
    animat.evaluate(task, circuits, lifetimes=1)
    return lambda: steps / seconds(lambda: animat.evaluate(task, circuits, lifetimes, 0, threads))


def in_turns(*rates):
    """The best of each rate, in millions. They take turns, so that drift affects all alike."""
    return np.max([[rate() for rate in rates] for _ in range(ROUNDS)], axis=0) / 1e6


def printed_by(*words):
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    return lambda: float(subprocess.check_output([*one_core, *map(str, words)]))


def kernel():
    for n in 3, 4, 5, 8, 14:
        program = Path(SCRATCH.name, f"c{n}")
        flags = ["-Ofast", "-march=native", "-fopenmp-simd", f"-DN={n}"]
        flags += ["-mprefer-vector-width=512"] * (os.uname().machine == "x86_64")
        source = HERE / "baselines/thermotaxis_simd.c"
        subprocess.run(["cc", *flags, source, "-lm", "-o", program], check=True)
        ours, c = in_turns(evaluation(Thermotaxis(), n), printed_by(program))
        print(f"{n} neurons, one core: {ours:.0f} M steps/s, C {c:.0f}: {ours / c:.2f}x")
    for n in 32, 64:
        began = time.perf_counter()
        rate = evaluation(Thermotaxis(), n, lifetimes=2)
        compiling = time.perf_counter() - began
        print(f"{n} neurons: {in_turns(rate)[0]:.1f} M steps/s, ready in {compiling:.1f} s")


def jax():
    script = HERE / "baselines/thermotaxis_jax.py"
    batches = max(printed_by(sys.executable, script, 4, size)() for size in (256, 2500)) / 1e6
    (ours,) = in_turns(evaluation(Thermotaxis(), 4))
    print(f"4 neurons, one core: {ours:.0f} M steps/s, JAX {batches:.0f}: {ours / batches:.1f}x")


def threads():
    one, two = in_turns(*(evaluation(Thermotaxis(), 4, count) for count in (1, 2)))
    print(f"two threads: {two:.0f} M steps/s, {two / one:.2f}x one")


def evolve_only(config, out):
    with evolved(config, out, 2, Progress(False)):
        pass


def paper():
    config = configure("thermotaxis", {"generations": 1500, "seed": 1}, paper=True)
    out = Path(SCRATCH.name, "paper")
    (kernel_rate,) = in_turns(evaluation(config.task, 4, threads=2))
    taken = seconds(lambda: evolve_only(config, out))
    stages = pd.read_csv(out / "history.csv").stage
    steps = {s: draw(config.task, 2000, (0,), s).steps.sum() / 2000 for s in set(stages)}
    rate = stages.map(steps).sum() * 2 * 50 * 50 / taken / 1e6
    print(
        f"--paper, {len(stages)} generations up to stage {stages.max()}, two cores: "
        f"{rate:.0f} M steps/s, {rate / kernel_rate:.0%} of the kernel's rate"
    )


def tasks():
    copy = Path(SCRATCH.name, "users_task.py")
    copy.write_text(resources.files("animat.tasks").joinpath("thermotaxis.py").read_text())
    sizes = {"walker": 3, "pairing": 3, "homeostasis": 4, "categorise": 14}
    named = [("a user's copy of thermotaxis", load_task_file(copy)(), 4)]
    for name, task, n in [*named, *((name, BUILT_IN[name](), n) for name, n in sizes.items())]:
        lifetimes = int(1e6 // draw(task, 1, (0,)).steps.sum())
        own, usual = in_turns(evaluation(task, n, 1, lifetimes), evaluation(Thermotaxis(), n))
        print(f"{name}, {n} neurons: {own:.0f} M steps/s, {own / usual:.2f} of thermotaxis")


word = numba.njit(random_word)


@numba.njit
def plain_q_learning(rewards, following, key, multiplier):
    q = np.ones((10, 3))
    for episode in range(10_000):
        s = word(episode, key, multiplier) * 10 >> 32
        for step in range(10):
            draw, a = word(2**28 + 10 * episode + step, key, multiplier), 0
            for other in (1, 2):
                if q[s, other] > q[s, a]:
                    a = other
            if draw < 0.1 * 2**32:
                a = (draw & 0xFFFF) * 3 >> 16
            after = following[s, a]
            best = max(q[after, 0], q[after, 1], q[after, 2])
            q[s, a] += 0.1 * (rewards[s, a] + 0.9 * best - q[s, a])
            s = after
    return q


def valency():
    genomes = np.random.default_rng(0).integers(0, 11, (50, 60)).astype(float)
    following = np.clip(np.arange(10)[:, None] + [-1, 0, 1], 0, 9)
    following[9] = 7, 8, 9
    learners = list(zip(genomes.reshape(100, 10, 3), random_keys((0,), 100).tolist(), strict=True))

    def plain():
        return 1e7 / seconds(lambda: [plain_q_learning(r, following, *key) for r, key in learners])

    def ours(threads):
        return lambda: 1e7 / seconds(lambda: live(Valency(drives=2), genomes, (0,), threads))

    scalar, one, two = in_turns(plain, ours(1), ours(2))
    print(f"Q-learning, one core: {one:.0f} M updates/s, plain {scalar:.0f}: {one / scalar:.2f}x")
    print(f"Q-learning, two cores: {two:.0f} M updates/s, {two / one:.2f}x one")
    settings = {"model": 2, "drives": 2, "competition": "strict", "generations": 50_000}
    taken = seconds(lambda: evolve_only(configure("valency", settings), Path(SCRATCH.name, "two")))
    whole = command(
        "evolve", "valency", *(f"--set={key}={value}" for key, value in settings.items())
    )
    print(f"Model 2, 50,000 generations: {taken:.1f} s; with test and report, {whole:.1f} s")


def commands():
    print(f"animat --help: {min(command('--help') for _ in range(ROUNDS)):.2f} s")
    began = time.perf_counter()
    words = [sys.executable, "-m", "animat", "evolve", "thermotaxis"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, cwd=SCRATCH.name) as process:
        process.stderr.readline()
        print(f"first generation done: {time.perf_counter() - began:.1f} s")
        process.kill()
    print(f"animat test --protocol paper: {command('test', LEARNER, '--protocol', 'paper'):.1f} s")
    print(f"animat dissect: {command('dissect', LEARNER):.1f} s")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"peak memory of any command so far: {peak:.0f} MB")


if __name__ == "__main__":
    sections = {f.__name__: f for f in (commands, kernel, jax, threads, paper, tasks, valency)}
    for name in sys.argv[1:] or sections:
        sections[name]()
