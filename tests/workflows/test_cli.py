import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import animat
from animat.report.page import as_csv


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("evolve thermotaxes", "Did you mean 'thermotaxis'"),
        ("evolve thermotaxis --set wheelspeed=1", "Did you mean 'wheel_speed'"),
        ("evolve thermotaxis --neurons 0", "neurons cannot be 0"),
        ("evolve thermotaxis --neurons 1", "at least 2"),
        ("evolve thermotaxis --neurons 100000", "128"),
        ("evolve thermotaxis --set noise=nan", "finite"),
        ("evolve thermotaxis --set noise=true", "should be a number"),
        ("evolve thermotaxis --set dt=2", "smallest time constant"),
        ("evolve thermotaxis --set noise", "KEY=VALUE"),
        ("evolve thermotaxis --set goals.sucess=1", "Did you mean 'success'"),
        ("evolve thermotaxis --seed 1 --set seed=2", "twice"),
        ("evolve thermotaxis --seed -1", "seed cannot be"),
        ("evolve thermotaxis --threads 0", "threads cannot be"),
        ("evolve valency --neurons 3", "neurons"),
        ("evolve valency --set model=3", "'1a'"),
        ("evolve valency --set optimiser=cma", "whole numbers"),
        ("evolve valency --set invert_within=100", "competition=life"),
        ("evolve runs/frist", "not a run folder"),
        ("evolve missing.py", "No such file"),
        ("test missing.json", "No such file"),
        ("test .", "no agent.json"),
        ("new notes.txt", "must end in .py"),
        ("reproduce darwin1859", "damoulas2005"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_writes_nothing(cli, words, cause):
    result = cli(*words.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert not list(Path().iterdir())


def test_help_imports_nothing_heavy():
    script = "import sys, animat.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "numba", "pydantic", "matplotlib", "pandas"} & set(modules)


def test_json_is_one_object_with_a_number_for_each_measure(cli, data):
    result = json.loads(cli("test", data / "learner-4.json", "--lifetimes", 20, "--json").stdout)
    assert min(result["success"], result["approach"], result["first_choice"]) > 0.8
    assert list(result["test"]["protocols"]) == ["paper", "varied_slope", "last_stage"]
    assert result["test"]["step_check"]["survives"]
    listed = json.loads(cli("tasks", "--json").stdout)
    assert listed["thermotaxis"]["settings"]["task"]["wheel_speed"]["default"] == 2
    assert "invert_every=0" in cli("tasks").stdout


def test_a_failed_search_says_so(cli):
    result = cli("evolve", "thermotaxis", "--paper", "--generations", 2, "--lifetimes", 2)
    assert result.returncode == 0
    assert "No agent that meets the goals" in result.stdout
    assert "only stage 1 of 5" in result.stdout
    (config,) = Path("runs").glob("*/config.toml")
    assert 'optimiser = "microbial"' in config.read_text()


def test_the_step_check_catches_an_agent_that_lives_off_the_integrator():
    """Strong self-inhibition flickers under large Euler steps, and is still under small ones."""

    class Flicker(animat.tasks.Walker):
        def fitness(self, means):
            return means["cadence"]

    circuit = animat.Circuit([[-16, 0, 0], [0, 0, 0], [0, 0, 0]], [8, 0, 0], [0.5] * 3)
    scores = animat.test(animat.Agent(Flicker(dt=0.5), circuit))
    assert scores.step_check.fitness > 0.9 > 0.01 > scores.step_check.smaller_fitness
    assert "does NOT survive" in repr(scores)


def test_a_users_task_is_kept_and_never_run_unasked(cli):
    cli("new", "mine.py")
    assert cli("new", "mine.py").returncode == 2
    source = Path("mine.py").read_text() + '\nprint("ran"); open("ran", "w").close()\n'
    Path("mine.py").write_text(source)
    result = cli("evolve", "mine.py", "--generations", 2, "--out", "r", "--json")
    assert json.loads(result.stdout)["generations"] == 2
    assert Path("r/task.py").read_text() == source

    Path("ran").unlink()
    for words in ("test", "r/agent.json"), ("dissect", "r/agent.json"), ("evolve", "r/config.toml"):
        assert "never runs code" in cli(*words).stderr
    assert cli("export", "r/agent.json", "a.ns").returncode == 0
    assert not Path("ran").exists()
    scores = [
        cli("test", *words, "--json").stdout for words in (["r"], ["a.ns", "--task", "mine.py"])
    ]
    assert json.loads(scores[0]) == json.loads(scores[1])

    Path("mine.py").write_text(source.replace("gap < 2", "gap < 3"))
    assert "task has changed" in cli("evolve", "mine.py", "--generations", 3, "--out", "r").stderr
    assert cli("evolve", "r", "--generations", 3).returncode == 0


def test_users_names_stay_text(cli):
    cli("new", "mine.py")
    source = (
        Path("mine.py")
        .read_text()
        .replace("left_eye", "</script><b>$^$")
        .replace("right_eye", "=1+1")
    )
    Path("mine.py").write_text(
        source.replace("    sensors =", '    name = "../<i>"\n    sensors =')
    )
    assert cli("evolve", "mine.py", "--generations", 1).returncode == 0
    (out,) = Path("runs").iterdir()
    assert cli("dissect", out, "--out", "d", "--lifetimes", 20).returncode == 0
    for page in out / "report.html", Path("d/report.html"):
        assert "&lt;i&gt;" in page.read_text()
        assert "<b>" not in page.read_text()
    assert ",'=1+1," in (out / "figures/traces.csv").read_text()
    assert as_csv(pd.DataFrame({"a": ["@x"], "b": [-1]})) == "a,b\n'@x,-1\n"


def test_dissect_writes_every_figure_with_its_data(cli, data):
    result = json.loads(cli("dissect", data / "learner-4.json", "--out", "d", "--json").stdout)
    assert result["findings"][0].startswith("This agent learns")
    names = {path.stem for path in Path("d/figures").glob("*.png")}
    assert names >= {
        "machine",
        "start_maps",
        "transplants",
        "forgetting",
        "reconditioning",
        "lesions",
    }
    assert names >= {"cycle", "bifurcations", "projection", "phase_plane", "traces", "circuit"}
    assert {path.stem for path in Path("d/figures").glob("*.csv")} == names
    assert "another agent" in cli("dissect", data / "forgetful-4.json", "--out", "d").stderr


def test_dissect_says_when_an_agent_does_not_learn(forgetful):
    findings = animat.dissect(forgetful, lifetimes=100)
    assert "does not learn" in findings.report.finding
    assert "transplants" not in findings.data
    assert "over temperature (no food), 2 from 1.56 to 7.33" in repr(findings)


def test_a_circuit_with_no_task_gets_its_dynamics(cli):
    Path("switch.ns").write_text("1  1  -4  1  8")
    result = cli("dissect", "switch.ns")
    # Beer's closed form puts the folds of this neuron at an input of +-1.0657.
    assert "2 from -1.07 to 1.07" in result.stdout
    assert "name one with --task" in cli("test", "switch.ns").stderr


def test_dissect_a_valency_agent():
    agent = animat.ValencyAgent(animat.tasks.Valency(model="drive_reduction"), [])
    findings = animat.dissect(agent, lifetimes=20)
    assert list(findings.report.figures) == ["rewards", "valencies", "drives", "learning"]
    curve = findings.data["learning"].groupby("episodes")["mean"].mean()
    assert curve.iloc[0] < 5 < 9.5 < curve.iloc[-1]
    assert "<iframe" in findings._repr_html_()
