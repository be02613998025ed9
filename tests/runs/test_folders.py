"""Run folders survive kills, full disks and damage, and end as an unbroken run does."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import animat
from animat.runs import checkpoint, files, folder
from animat.workflows import evolving
from animat.workflows.viewing import cast_of

RUNS = {
    "thermotaxis": {"generations": 400, "seed": 2},
    "valency": {"generations": 40, "model": "1b", "drives": 2, "invert_every": 3},
}


def results(path):
    return [(path / name).read_bytes() for name in ("agent.json", "history.csv")]


def snapshot(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


@pytest.fixture(scope="module", params=RUNS)
def unbroken(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    animat.evolve(request.param, out=out, threads=1, **RUNS[request.param])
    return request.param, out


@pytest.fixture
def without_report(monkeypatch):
    monkeypatch.setattr(evolving.Run, "report", property(lambda _: type("", (), {"save": print})()))
    monkeypatch.setattr(evolving, "TEST_LIFETIMES", 2)


def started(task, out, generations):
    """A real process, which checkpoints after every generation."""
    script = (
        "from animat.workflows import evolving; from animat.cli import main;"
        "evolving._CHECKPOINT_EVERY, evolving._SAVING_SHARE = 0, 1; main()"
    )
    settings = [
        f"--set={key}={value}" for key, value in (RUNS[task] | {"generations": generations}).items()
    ]
    command = [sys.executable, "-c", script, "evolve", task, "--out", out, *settings]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    history = out / "history.csv"
    lines = len(history.read_bytes().splitlines()) if history.exists() else 0
    while not (history.exists() and len(history.read_bytes().splitlines()) > lines + 3):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    return process


def test_kills_lose_nothing_and_a_busy_folder_is_refused(unbroken, tmp_path, without_report):
    task, reference = unbroken
    with started(task, tmp_path, 100_000) as process:
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(animat.InputError, match="Another process"):
            animat.evolve(task, out=tmp_path, **RUNS[task])
        process.kill()
    with started(task, tmp_path, 100_000) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert "Traceback" not in process.stderr.read()
    animat.evolve(task, out=tmp_path, threads=3, **RUNS[task])
    assert results(tmp_path) == results(reference)
    assert cast_of(tmp_path).champions == cast_of(reference).champions != {}


@pytest.mark.parametrize("verb", ["evolve", "study"])
def test_a_hundred_kills_at_random_moments(tmp_path, verb):
    script = Path(__file__).with_name("killing.py")
    in_a_write = int(subprocess.check_output([sys.executable, script, verb, tmp_path]))
    assert in_a_write > 0


@pytest.mark.parametrize("writes", range(8))
def test_a_disk_that_fills_at_any_write(tmp_path, monkeypatch, without_report, writes):
    settings = {"model": 2, "generations": 3}
    monkeypatch.setattr(evolving, "_CHECKPOINT_EVERY", 0)
    animat.evolve("valency", out=tmp_path / "whole", **settings)
    left = iter(range(writes))

    def fsync(_):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="No space"):
            animat.evolve("valency", out=tmp_path / "full", **settings)
    assert not list(tmp_path.rglob(f"*{files.UNFINISHED}"))
    animat.evolve("valency", out=tmp_path / "full", **settings)
    assert results(tmp_path / "full") == results(tmp_path / "whole")


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:999] + b"xx" + b[1001:]]
)
def test_a_run_is_extended_even_past_a_damaged_checkpoint(
    unbroken, tmp_path, without_report, damage
):
    task, reference = unbroken
    for generations in 11, 25:
        animat.evolve(task, out=tmp_path, **RUNS[task] | {"generations": generations})
    newest = tmp_path / checkpoint.NEWEST
    newest.write_bytes(damage(newest.read_bytes()))
    with pytest.warns(UserWarning, match="damaged"):
        animat.evolve(tmp_path, generations=RUNS[task]["generations"])
    assert results(tmp_path) == results(reference)
    assert cast_of(tmp_path).champions == cast_of(reference).champions != {}


def test_the_config_alone_repeats_the_run(unbroken, tmp_path, without_report):
    _, reference = unbroken
    animat.evolve(reference / "config.toml", out=tmp_path)
    assert results(tmp_path) == results(reference)


def test_a_run_folder_holds_what_the_manual_says(unbroken):
    task, out = unbroken
    header, *rows = (out / "history.csv").read_text().splitlines()
    assert (header, len(rows)) == ("generation,stage,best,mean", RUNS[task]["generations"])
    assert json.loads((out / "run.json").read_text())["environments"] == [folder.environment()]
    page = (out / "report.html").read_text()
    figures = sorted((out / "figures").glob("*.png"))
    assert page.count("data:image/png") == len(figures) == {"thermotaxis": 4, "valency": 5}[task]
    assert all(figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for figure in figures)
    assert "http" not in page


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"seed": 9, "population": 20}, "seed was .*population was"),
        ({"generations": 5}, "cut it short"),
    ],
)
def test_other_settings_are_refused_and_nothing_is_touched(unbroken, changes, cause):
    task, out = unbroken
    before = snapshot(out)
    with pytest.raises(animat.InputError, match=cause):
        animat.evolve(task, out=out, **RUNS[task] | changes)
    with pytest.raises(animat.InputError, match="another task"):
        animat.evolve("walker", out=out)
    assert snapshot(out) == before


@pytest.mark.parametrize("name", ["thesis.tex", "config.toml", "agent.json", "run.json"])
def test_a_foreign_folder_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(animat.InputError, match=name):
        animat.evolve("valency", out=tmp_path)
    assert snapshot(tmp_path) == {tmp_path / name: b"{}"}


@pytest.mark.parametrize("name", ["run-v1", "valency-run-v1", "custom-run-v1"])
def test_stored_runs_still_open_and_resume(data, tmp_path, without_report, name):
    out = shutil.copytree(data / name, tmp_path / name)
    history = (out / "history.csv").read_text()
    assert animat.Agent.load(out).as_json() == (out / "agent.json").read_text()
    animat.evolve(out, generations=25)
    assert (out / "history.csv").read_text().startswith(history)
    assert len((out / "history.csv").read_text().splitlines()) == 26
    assert list(cast_of(out).champions) == [24]  # they are kept from here on


def test_neither_edited_settings_nor_lost_checkpoints_spoil_a_run(unbroken, tmp_path):
    task, reference = unbroken
    out = shutil.copytree(reference, tmp_path / "copy")
    config = (out / "config.toml").read_text()
    (out / "config.toml").write_text(config.replace("gate = 0.8", "gate = 0.7"))
    with pytest.raises(animat.InputError, match=r"gate was 0\.8 and is now 0\.7"):
        animat.evolve(out)
    for path in out.glob("*.npz"):
        path.unlink()
    with pytest.raises(animat.InputError, match="cut it short"):
        animat.evolve(task, out=out, **RUNS[task] | {"generations": 5})
    assert results(out) == results(reference)
