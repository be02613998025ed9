"""Times studies: two workers against one, and the overhead and memory of many tiny runs."""

import shutil
import tempfile
from pathlib import Path

import pandas as pd
from sizes import measured
from speed import evaluation, in_turns

from animat.simulation.lifetimes import draw
from animat.tasks import Thermotaxis

TINY = {"generations": 2, "population": 4, "lifetimes": 1}
PLAN = """
paper = true
task = "thermotaxis"
search.generations = 1000
test.lifetimes = 20
"""


def command(folder, plan, *options):
    """Seconds, and the peak megabytes of the largest process."""
    (file := Path(folder, "plan.toml")).write_text(plan)
    shutil.rmtree(out := Path(folder, "out"), ignore_errors=True)
    words = ["-m", "animat", "study", file, "--out", out, *map(str, options)]
    return measured(words, folder)[:2]


def workers(folder):
    one, two = (command(folder, PLAN, "--seeds", 8, "--threads", n)[0] for n in (1, 2))
    print(f"8 runs: {one:.0f} s on one worker and {two:.0f} s on two, or {one / two:.2f}x")
    task, histories = Thermotaxis(), Path(folder, "out").rglob("history.csv")
    stages = pd.concat(map(pd.read_csv, histories)).stage
    steps = {s: draw(task, 2000, (0,), s).steps.sum() / 2000 for s in set(stages)}
    rate = stages.map(steps).sum() * 2 * 50 * 50 / two / 1e6
    (kernel,) = in_turns(evaluation(task, 4, threads=2))
    print(f"From start to end, {rate:.0f} M steps/s: {rate / kernel:.0%} of the kernel's")


def tiny_runs(folder):
    plan = 'task = "walker"\ngrid.neurons = [3, 4]\n[search]\n'
    plan += "".join(f"{name} = {value}\n" for name, value in TINY.items())
    for seeds in 100, 1000:
        seconds, megabytes = command(folder, plan, "--seeds", seeds)
        each = 1000 * seconds / (2 * seeds)
        print(
            f"{2 * seeds} tiny runs: {seconds:.0f} s, or {each:.0f} ms each, in {megabytes:.0f} MB"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        tiny_runs(scratch)
        workers(scratch)
