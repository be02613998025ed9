"""How dependable the default search is: whole commands on a row of seeds, each tested afresh.

python benchmarks/search.py TASK FIRST_SEED COUNT [OPTION ...]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time

import animat

task, first, count, *options = sys.argv[1:]
times = []
for seed in range(int(first), int(first) + int(count)):
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "animat", "evolve", task, f"--seed={seed}", *options]
        began = time.perf_counter()
        done = subprocess.run([*command, "--out", out, "--json"], capture_output=True, check=True)
        times.append(time.perf_counter() - began)
        agent = animat.Agent.load(out)
    scores = animat.test(agent, seed=seed + 10**6, protocols=next(iter(agent.task.protocols)))
    run = json.loads(done.stdout)
    print(
        f"seed {seed}: {times[-1]:.1f} s, {run['generations']} generations,",
        *(f"{name} {value.mean:.4f}" for name, value in scores.headline.items()),
        flush=True,
    )
print(f"median {statistics.median(times):.1f} s, slowest {max(times):.1f} s")
