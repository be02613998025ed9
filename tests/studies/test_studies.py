import errno
import json
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import stats

import animat
from animat.studies import dispatch, judging

GRID = {"grid": {"gain": [1, 2]}, "seeds": 3}
LONG = {"model": "2", "generations": 4000, "population": 10}


def test_a_run_in_slices_is_the_run_that_evolve_makes(here, tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch, "_SLICE", 0)
    monkeypatch.setattr(dispatch, "_SAVING_SHARE", 1e9)  # so one generation in each
    settings = {"generations": 12, "population": 8, "lifetimes": 2}
    study = here("pairing", seeds=[7], test={"lifetimes": 100}, **settings)
    run, row = animat.evolve("pairing", seed=7, **settings), study.runs.iloc[0]
    assert study.best.as_json() == run.agent.as_json()
    assert row.accuracy == run.scores["accuracy"].mean
    assert row.late_mean == pytest.approx(run.history["mean"][6:].mean())
    assert study.scores["accuracy"].mean != row.accuracy  # the winner is tested afresh


def test_the_tables_agree_with_scipy(here, task_file):
    study = here(task_file, grid={"gain": [1, 2]}, seeds=5, success={"level": 1})
    one, two = (rows.level for _, rows in study.runs.groupby("gain"))
    effect = study.effects.set_index("measure").loc["fitness"]
    welch = stats.ttest_ind(two, one, equal_var=False).confidence_interval()
    assert (effect.low, effect.high) == pytest.approx(welch)
    assert list(study.runs.successful) == list(study.runs.level >= 1)
    assert study.best_run.fitness == two.max()
    histories = np.array([job.history()[:, 1] for job in study.jobs["gain=2"]])
    curve = study.curves(["gain=2"]).query("fitness == 'best'")
    expected = stats.ttest_1samp(histories, 0).confidence_interval()
    np.testing.assert_allclose([curve.low, curve.high], expected)


def test_only_what_is_new_is_run(here, task_file, tmp_path, contents, monkeypatch):
    here(task_file, grid={"gain": [1]}, seeds=2)
    ran, real = [], dispatch.Job.keep
    monkeypatch.setattr(
        dispatch.Job, "keep", lambda job, *a, **k: (ran.append(job.folder), real(job, *a, **k))
    )
    here(task_file, **GRID)
    assert len(ran) == 4
    assert "4 finished runs" in repr(here(task_file, **GRID | {"seeds": 1}))
    here(task_file, **GRID, generations=5)
    here(task_file, **GRID, generations=5, out=tmp_path / "fresh")
    assert contents(tmp_path / "study") == contents(tmp_path / "fresh")


def test_a_stop_can_be_lifted(here, task_file, tmp_path, contents):
    assert list(here(task_file, seeds=1, stop={"last_stage": 2}).runs.generations_run) == [2]
    here(task_file, seeds=1)
    here(task_file, seeds=1, out=tmp_path / "fresh")
    assert contents(tmp_path / "study") == contents(tmp_path / "fresh")


def test_changes_that_would_mix_results_are_refused(here, task_file, tmp_path, contents):
    here(task_file, **GRID)
    before = contents(tmp_path / "study")
    with pytest.raises(animat.InputError, match="population was 4 and is now 6"):
        here(task_file, **GRID | {"seeds": 4}, population=6)
    with pytest.raises(animat.InputError, match="cut it short"):
        here(task_file, **GRID, generations=2)
    with pytest.raises(animat.InputError, match="already run past"):
        here(task_file, **GRID, stop={"fitness": 0})
    task_file.write_text(task_file.read_text().replace("(1,)", "(2,)"))
    with pytest.raises(animat.InputError, match="task has changed"):
        here(task_file, **GRID)
    assert contents(tmp_path / "study") == before


@pytest.mark.parametrize("part", [{"success": {"levl": 1}}, {"compare": "levl"}])
def test_a_wrong_measure_is_refused_before_any_work(here, task_file, tmp_path, part):
    with pytest.raises(animat.InputError, match="Did you mean 'level'"):
        here(task_file, **part)
    assert not (tmp_path / "study").exists()


def test_damaged_files_are_made_again(here, task_file, tmp_path, contents):
    study = here(task_file, **GRID)
    before = contents(study.folder)
    runs = [job.folder for alike in study.jobs.values() for job in alike]
    for run, name in zip(runs, ["result.json", "agent.json", "history.csv"], strict=False):
        (run / name).write_bytes((run / name).read_bytes()[:40])
    shutil.rmtree(runs[-1])
    here(task_file, **GRID)
    assert contents(study.folder) == before


@pytest.mark.parametrize("writes", range(0, 18, 2))
def test_a_disk_that_fills_at_any_write(here, task_file, tmp_path, contents, monkeypatch, writes):
    left = iter(range(writes))

    def fsync(_):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("os.fsync", fsync)
        here(task_file, seeds=2)
    here(task_file, seeds=2)
    here(task_file, seeds=2, out=tmp_path / "whole")
    assert contents(tmp_path / "study") == contents(tmp_path / "whole")


def test_a_stored_study_opens_and_grows(here, data, tmp_path):
    out = shutil.copytree(data / "study-v1", tmp_path / "study")
    stored = pd.read_csv(out / "runs.csv")
    assert animat.Agent.load(out).as_json() == (out / "agent.json").read_text()
    here(out / "plan.toml")
    pd.testing.assert_frame_equal(pd.read_csv(out / "runs.csv"), stored)
    assert list(here(out / "plan.toml", seeds=2, generations=4).runs.generations_run) == [4] * 4


def test_the_next_world_is_the_inverted_one(here, tmp_path):
    settings = {"model": "2", "invert_every": 40, "generations": 40, "seeds": 1}
    (own,) = here("valency", **settings).runs.fitness
    (following,) = here("valency", **settings, test={"next_world": True}).runs.fitness
    assert own > 8 and following < 3


def test_the_memory_is_found_only_where_there_is_one(learner, forgetful):
    assert judging.anatomy(learner, 1)["memory_neurons"] == [1, 2]
    assert judging.anatomy(forgetful, 1)["memory_neurons"] == []
    switch = animat.Circuit(weights=np.eye(2) * 8, biases=[-4, -4], time_constants=[1, 2])
    assert judging.anatomy(animat.Agent(learner.task, switch), 1)["attractors"] == 4


def test_an_agent_is_examined_even_if_its_lives_offer_no_donor(learner):
    class AlwaysHot(type(learner.task)):
        def lifetime(self, rng, stage, index):
            return super().lifetime(rng, stage, 0)

    agent = animat.Agent(AlwaysHot(changes=0), learner.circuit)
    assert judging.anatomy(agent, 1)["memory_neurons"] == []


@pytest.mark.parametrize("deaths", [1, 2])
def test_a_study_is_parallel_again_after_its_pool_dies(here, task_file, monkeypatch, deaths):
    flying, real = [], dispatch.wait

    def wait(futures, *options):
        flying.append(len(futures))
        found = real(futures)
        if 1 < len(flying) <= 1 + deaths:
            for future in futures:
                future._exception = BrokenExecutor()
        return found

    monkeypatch.setattr(dispatch, "wait", wait)
    monkeypatch.setattr(dispatch, "_SLICE", 0)
    monkeypatch.setattr(dispatch, "_SAVING_SHARE", 1e9)
    assert not here(task_file, seeds=4, generations=10, threads=4).failed
    assert flying.count(1) == (4 if deaths > 1 else 0)


def test_the_command_survives_a_crashing_run_and_retries_it(cli, here, task_file, tmp_path):
    (fuse := tmp_path / "fuse").write_text("crash")
    (tmp_path / "s.toml").write_text(
        f'task = "push.py"\nseeds = 1\n[grid.kind]\n"=sound<b>" = {{}}\n'
        f"bad = {{ fuse = {json.dumps(str(fuse))} }}"
    )
    first = cli("study", "s.toml", "--json", "--threads", 1)
    assert (first.returncode, json.loads(first.stdout)["failed"]) == (1, 1)
    runs = pd.read_csv("runs/s/runs.csv")
    assert runs.condition[0] == "'=sound<b>" and "worker died" in runs.error[1]
    fuse.write_text("raise")
    assert "fuse has blown" in here(tmp_path / "s.toml", out="runs/s").runs.error[1]
    fuse.unlink()
    assert not here(tmp_path / "s.toml", out="runs/s").failed
    assert cli("test", "runs/s", "--lifetimes", 5).returncode == 0  # it stands for its best agent


def test_the_report_keeps_names_as_text(task_file, tmp_path):
    grid = {"kind": {"<b>$x$": {}, "=1": {"gain": 2}}, "neurons": [1, 2]}
    with ThreadPoolExecutor(1) as executor:
        study = animat.study(task_file, out=tmp_path / "s", grid=grid, seeds=2, scheduler=executor)
    page = (tmp_path / "s/report.html").read_text()
    assert "<b>$x$" not in page and "&lt;b&gt;$x$" in page
    assert {"grid", "outcomes", "curves", "time_constants"} <= study.report.figures.keys()
    assert re.search(r"highest with =1, neurons=\d", repr(study))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_killed_client_loses_nothing_and_leaves_no_workers(here, tmp_path, contents):
    script = (
        "import animat, animat.studies.dispatch as d; d._SLICE = 0.05\n"
        f"animat.study('valency', out={str(tmp_path / 'study')!r}, seeds=2, threads=1, **{LONG})"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as client:
        wait_for(lambda: list(tmp_path.rglob("checkpoint.previous.npz")))
        family = psutil.Process(client.pid).children(recursive=True)
        client.send_signal(signal.SIGKILL)
    assert len(list(tmp_path.rglob("result.json"))) < 2
    wait_for(lambda: all(not p.is_running() or p.status() == "zombie" for p in family))
    here("valency", seeds=2, **LONG)
    here("valency", seeds=2, **LONG, out=tmp_path / "whole")
    assert contents(tmp_path / "study") == contents(tmp_path / "whole")
