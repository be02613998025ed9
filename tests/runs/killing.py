"""Kills a run or a study at random moments, and prints how many kills landed in a write.

It is a script, because it forks: each victim starts with its kernels compiled, and so dies in
its work and not in its imports.
"""

import os
import random
import shutil
import signal
import sys
import time
from concurrent.futures import Executor, Future
from pathlib import Path

import animat
from animat.report.page import Page
from animat.runs import checkpoint, files
from animat.studies import dispatch, results, studying
from animat.workflows import evolving

KILLS = 100
SETTINGS = {"generations": 60, "population": 8, "lifetimes": 2, "threads": 1, "progress": False}


class AtOnce(Executor):
    def submit(self, function, *arguments):
        (future := Future()).set_result(function(*arguments))
        return future


def evolve(out):
    animat.evolve("pairing", out=out, **SETTINGS)


def study(out):
    settings = SETTINGS | {"generations": 12, "grid": {"sigma": [0.1, 0.2]}, "seeds": 2}
    animat.study("pairing", out=out, scheduler=AtOnce(), **settings)


def outcome(out):
    names = "agent.json", "history.csv", "runs.csv", "result.json", "test.json"
    return {p.relative_to(out): p.read_bytes() for name in names for p in out.rglob(name)}


def progress(out):
    """The generations that each run would resume from."""
    runs = (path.parent for path in out.rglob("run.json"))
    return {run: len((checkpoint.load(run) or {"history": []})["history"]) for run in runs}


def main(verb, scratch):
    evolving._CHECKPOINT_EVERY, evolving._SAVING_SHARE, evolving.TEST_LIFETIMES = 0, 1, 2
    dispatch._SLICE, dispatch._SAVING_SHARE, studying.MOST_EXAMINED = 0, 1e9, 0
    evolving.Run.report = results.Study.report = Page("", "", [], [])
    verb(scratch / "warming")
    began = time.monotonic()
    verb(whole := scratch / "whole")
    longest, rng = (time.monotonic() - began) / 3, random.Random(0)
    out, kills, in_a_write, before = scratch / "broken", 0, 0, {}
    while kills < KILLS or out.exists():
        if not (victim := os.fork()):
            verb(out)
            os._exit(0)
        if kills < KILLS:
            time.sleep(rng.uniform(0, longest))
            os.kill(victim, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(victim, 0)[1])
        assert status in (0, -signal.SIGKILL)
        if status:
            kills, now = kills + 1, progress(out)
            in_a_write += any(out.rglob(f"*{files.UNFINISHED}"))
            assert all(now[run] >= generations for run, generations in before.items())
            before = now
        else:
            assert outcome(out) == outcome(whole)
            shutil.rmtree(out)
            before = {}
    print(in_a_write)


if __name__ == "__main__":
    main(globals()[sys.argv[1]], Path(sys.argv[2]))
