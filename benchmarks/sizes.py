"""Times each command and public function at a small size, the usual one, and ten times that.

    python benchmarks/sizes.py [WORD ...]

Only the rows whose names hold one of the words are run. It prints the table in docs/performance.md.
Each cell is a fresh process. A function is timed on its second call, and a command as a whole.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FIXED = "evolve thermotaxis --set restarts=false --out run"
COMMANDS = {
    "`evolve`, generations": (FIXED + " --generations {}", 30, 300, 3000),
    "`evolve`, neurons": (FIXED + " --generations 100 --neurons {}", 2, 4, 40),
    "`evolve`, population": (FIXED + " --generations 100 --set population={}", 8, 64, 640),
    "`evolve`, lifetimes": (FIXED + " --generations 100 --lifetimes {}", 2, 16, 160),
    "`evolve valency`, generations": ("evolve valency --generations {}", 20, 200, 2000),
    "`test`, lifetimes": (
        "test learner-4 --protocol last_stage --lifetimes {}",
        1000,
        10**4,
        10**5,
    ),
    "`dissect`, neurons": ("dissect {}.json", 2, 4, 40),
    "`dissect`, lifetimes": ("dissect learner-4 --lifetimes {}", 40, 400, 4000),
    "`view`, neurons": ("view {}.json --no-open", 2, 4, 40),
    "`study`, seeds": ("study plan.toml --seeds {}", 2, 10, 100),
    "`export`, neurons": ("export {}.json out.ode", 2, 4, 40),
}
FUNCTIONS = {
    "`evaluate`, circuits": ("animat.evaluate(task, [agent(4).circuit] * {})", 6, 64, 640),
    "`evaluate`, lifetimes": ("animat.evaluate(task, [agent(4).circuit] * 64, {})", 5, 50, 500),
    "`evaluate`, neurons": ("animat.evaluate(task, [agent({}).circuit] * 64)", 2, 4, 40),
    "`record`, changes in a life": ("animat.record(agent(4, changes={}))", 1, 5, 50),
    "`Experiment.run`, lifetimes": ("Experiment(agent(4), {}).run().scores()", 20, 200, 2000),
    "`equilibria`, neurons": ("dynamics.equilibria(agent({}).circuit)", 2, 4, 40),
    "`bifurcations`, neurons": (
        "dynamics.bifurcations(agent({}).circuit, 'temperature', (-15, 15))",
        *(2, 4, 40),
    ),
    "`basins`, starts": ("dynamics.basins(agent(4).circuit, starts={})", 20, 200, 2000),
    "`lyapunov`, neurons": ("dynamics.lyapunov(agent({}).circuit)", 2, 4, 40),
    "`phase_plane`, neurons": ("dynamics.phase_plane(agent({}).circuit)", 2, 4, 40),
    "`save` and `load`, neurons": (
        "agent({}).save('a.json'); animat.Agent.load('a.json')",
        2,
        4,
        40,
    ),
}
PRELUDE = """
import time
import numpy as np
import animat
from animat import dynamics
from animat.circuit import Architecture, Encoding
from animat.experiments import Experiment

task = animat.tasks.Thermotaxis()

def agent(neurons, **settings):
    architecture = Architecture(neurons=neurons, sensor_limits={"temperature": 1})
    encoding = Encoding(architecture, task.sensors)
    genes = np.random.default_rng(neurons).uniform(-1, 1, (1, encoding.genes))
    return animat.Agent(task.replace(**settings), encoding.decode(genes).circuit(0, task.sensors))
"""


def measured(words, folder):
    """Seconds, the peak megabytes of the largest process, and what was printed."""
    began = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen([sys.executable, *words], cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        printed = log.read().decode()
    if status:
        raise SystemExit(f"{words} failed:\n{printed}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024, printed


def command(text, folder):
    Path(folder, "plan.toml").write_text('task = "pairing"\nsearch.generations = 30')
    for name in filter(lambda word: word.endswith(".json"), text.split()):
        measured(["-c", f"{PRELUDE}agent({Path(name).stem}).save({name!r})"], folder)
    return measured(["-m", "animat", *text.split()], folder)[:2]


def function(text, folder):
    timed = f"{text}\nbegan = time.perf_counter()\n{text}\nprint(time.perf_counter() - began)"
    _, megabytes, printed = measured(["-c", PRELUDE + timed], folder)
    return float(printed.split()[-1]), megabytes


def cell(kind, text):
    with tempfile.TemporaryDirectory() as folder:
        seconds, megabytes = kind(text, folder)
    return f"{seconds:.{3 if seconds >= 100 else 2}g} s, {megabytes:.0f} MB"


if __name__ == "__main__":
    print("| What grows | Sizes | Small | Usual | Ten times |\n|---|---|---|---|---|")
    for kind, cases in (command, COMMANDS), (function, FUNCTIONS):
        for name, (text, *sizes) in cases.items():
            if any(word in name for word in sys.argv[1:] or [""]):
                cells = [cell(kind, text.format(size)) for size in sizes]
                listed = "; ".join(f"{size:,}" for size in sizes)
                print(f"| {' | '.join([name, listed, *cells])} |", flush=True)
