"""`--device cuda` on the stand-in leaves the files that the CPU does."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

import animat
from animat.errors import DeviceError, InputError
from animat.lanes.gpu.launches import Job
from animat.lanes.gpu.server import served

SEARCH = {"paper": True, "population": 6, "lifetimes": 3}


def contents(folder, *names):
    paths = [path for name in names for path in folder.rglob(name)]
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_a_run_goes_on_from_the_other_device(launches, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("animat.workflows.evolving.TEST_LIFETIMES", 3)
    monkeypatch.setattr("animat.Run.report", mock.Mock())  # slow, and drawn on the CPU anyway
    mixed, plain = tmp_path / "mixed", tmp_path / "plain"
    animat.evolve("walker", out=mixed, generations=2, **SEARCH)
    assert not launches()
    assert cli("evolve", mixed, "--generations", 5, "--device", "cuda").returncode == 0
    assert len(on_gpu := launches()) > 3 * 2  # a generation has two rounds
    animat.evolve("walker", out=plain, generations=5, **SEARCH)
    assert launches() == on_gpu
    names = "history.csv", "agent.json", "test.json", "config.toml"
    assert len(expected := contents(plain, *names)) == len(names)
    assert contents(mixed, *names) == expected


def test_a_test_gives_the_same_scores(launches, cli, data):
    words = "test", data / "learner-4.json", "--lifetimes", 3, "--protocol", "paper", "--json"
    assert (on_gpu := cli(*words, "--device", "cuda").stdout) == cli(*words).stdout
    assert json.loads(on_gpu)["success"] > 0.9
    assert launches() == [1, 1]


def test_a_studys_runs_are_unchanged(launches, tmp_path, monkeypatch):
    # Both are slow, and on the CPU anyway.
    monkeypatch.setattr("animat.studies.studying.MOST_EXAMINED", 0)
    monkeypatch.setattr("animat.studies.studying.Study.report", mock.Mock(figures={}))
    plan = {"seeds": 2, "generations": 4, "test": {"lifetimes": 3}, **SEARCH}
    animat.study("walker", out=tmp_path / "gpu", device="cuda", threads=1, **plan)
    assert sum(launches()) > 2 * 4 * 2
    with ThreadPoolExecutor(1) as here:
        animat.study("walker", out=tmp_path / "cpu", scheduler=here, **plan)
        with pytest.raises(InputError, match="GPU or a scheduler, but not both"):
            animat.study("walker", out=tmp_path / "both", scheduler=here, device="cuda", **plan)
    names = "history.csv", "agent.json", "result.json", "runs.csv"
    assert len(expected := contents(tmp_path / "cpu", *names)) == 2 * 3 + 2  # with the best agent
    assert contents(tmp_path / "gpu", *names) == expected


def test_the_servers_errors_and_death_reach_its_callers(launches, tmp_path):
    record = tmp_path / "process"
    with served(lambda: record.write_text(str(os.getpid()))) as gpu:
        job = Job(kernel=0, threads=1, input=np.zeros(1, np.uint32), outputs=1)
        with pytest.raises(IndexError):  # none has been loaded
            gpu.run(job)
        os.kill(int(record.read_text()), signal.SIGTERM)
        with pytest.raises(DeviceError, match="held the GPU has died"):
            gpu.run(job)


@pytest.mark.parametrize(
    "words", [("evolve", "valency"), ("study", "study.toml"), ("reproduce", "damoulas2005")]
)
def test_valency_is_refused_before_anything_is_written(cli, tmp_path, words):
    (tmp_path / "study.toml").write_text('[task]\nname = "valency"\n')
    done = cli(*words, "--device", "cuda", "--out", "out")
    assert done.returncode == 2
    assert "valency is not one: use --device cpu" in done.stderr
    assert not (tmp_path / "out").exists()
