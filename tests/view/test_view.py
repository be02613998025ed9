import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import animat
from animat.experiments.thinning import thinned
from animat.tasks import BUILT_IN
from animat.valency import Valency
from animat.valency.lives import live
from animat.valency.portrait import growing_up


def test_the_page_is_small_enough_to_mail(learner_view):
    assert learner_view.files[0].stat().st_size < 8e6
    assert "learns and re-learns" in repr(learner_view)


def test_a_thinned_life_is_the_recording_and_has_all_its_events(learner):
    noisy = animat.Agent(learner.task.replace(changes=15, noise=0.01), learner.circuit)
    life = animat.record(noisy, seed=3)
    (take,) = animat.view(noisy, seed=3, lifetimes=1, interventions={}).film.takes
    kept = np.isin(life.time, take.time)
    assert kept.sum() == len(take.time) < len(life) / 3
    for name, values in take.columns.items():
        np.testing.assert_array_equal(values, life[name][kept])
    bands = [abs(life.world_temperature - at) <= 0.5 for at in (-9.5, 9.5)]
    assert take.time[take.moments[0].row] == life.time[bands[0] | bands[1]].iloc[0]
    for changing in *bands, life.trial:
        after = np.flatnonzero(np.diff(changing)) + 1
        assert len(after) > 40 and kept[after].all() and kept[after - 1].all()


def test_thinning_keeps_one_step_pulses():
    wave, pulses, labels = np.sin(np.arange(10**6) / 5000), np.zeros(10**6), np.zeros((1, 10**6))
    pulses[[123_456, 700_001]], labels[0, 500_003] = (1, 0.6), 1
    kept = thinned(np.array([wave, pulses]), labels, 1000)
    assert len(kept) <= 1000
    assert {0, 500_002, 500_003, 500_004, 10**6 - 1} <= set(kept)
    for row, error in (pulses, 0), (wave, 0.02):
        assert np.abs(np.interp(np.arange(10**6), kept, row[kept]) - row).max() <= error


@pytest.mark.parametrize("name", sorted(set(BUILT_IN) - {"thermotaxis", "valency"}))
def test_every_built_in_task_has_a_moving_body(name, random_circuits):
    task = BUILT_IN[name]()
    task = task.replace(decisions=50, youth=10) if name == "homeostasis" else task
    circuit = random_circuits(task, 1, neurons=3).circuit(0, task.sensors)
    shown = animat.view(animat.Agent(task, circuit), lifetimes=1, interventions={})
    assert 'id="world"' in shown.html
    for scene in shown.film.takes[0].scenes:
        (body,) = (shape for shape in scene.shapes if isinstance(shape, animat.Body))
        assert np.shape(body.x) == (scene.stop - scene.first,)


def test_an_intervention_of_ones_own(forgetful):
    numb = {"numb": lambda experiment: experiment.holding({"food": 0.25})}
    shown = animat.view(forgetful, lifetimes=1, interventions=numb)
    assert "does not learn" in repr(shown)
    intact, changed = shown.film.takes
    assert set(intact.columns["food"]) == {-1, 0, 1}
    assert (changed.condition, set(changed.columns["food"])) == ("numb", {0.25})


def test_the_gif_shows_the_body_reach_the_food(learner_view):
    gif = Image.open(io.BytesIO(learner_view.gif(trials=(2, 2))))

    def across(colour):
        world = np.array(gif.convert("RGB"), int)[70:280, :350]
        return np.median(np.nonzero(np.abs(world - colour).max(axis=2) < 15)[1])

    body, food = (255, 215, 94), (166, 221, 206)
    assert abs(across(body) - across(food)) > 30
    gif.seek(gif.n_frames - 1)
    assert abs(across(body) - across(food)) < 8


@pytest.mark.parametrize("competition", ["paper", "life"])
def test_growing_up_ends_as_the_whole_life_does(competition):
    task = Valency(drives=2, episodes=50, competition=competition)
    genome = np.random.default_rng(0).integers(0, 11, 60).astype(float)
    first, *_, last = growing_up(task, genome, (1,))
    whole = live(task, genome[None], (1,))
    assert (first.values[0] == 1).all()
    np.testing.assert_array_equal(last.levels, whole.levels[0])
    np.testing.assert_array_equal(last.values[max(last.values)], whole.values[0])
    assert len(last.values) == (101 if competition == "life" else 1)


def test_champions_live_as_they_did_in_evolution():
    run = animat.evolve("walker", generations=8, guided=False, coarseness=1)  # it has no luck
    final, *champions = animat.view(run, interventions={}).film.takes
    assert [take.generation for take in champions] == [0, 1, 2, 3, 4, 6]
    assert [take.fitness for take in champions] == pytest.approx(
        list(run.history.best[[0, 1, 2, 3, 4, 6]])
    )
    assert final.circuit == run.agent.circuit


def test_a_version_1_run_opens_and_is_left_as_it_was(cli, data, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    run = Path(shutil.copytree(data / "valency-run-v1", "run"))
    (run / "checkpoint.npz").rename(run / "checkpoint.previous.npz")
    (run / "checkpoint.npz").write_bytes(b"damaged")
    before = {path: path.read_bytes() for path in run.iterdir()}
    assert "holds no champions" in cli("view", run, "--lifetimes", 1).stdout
    (page,) = run.glob("view-*/view.html")
    assert opened == [page.resolve().as_uri()]
    assert before == {path: path.read_bytes() for path in before}

    result = json.loads(cli("view", run, "--lifetimes", 1, "--json", "--out", "seen").stdout)
    assert result["files"] == [str(Path("seen/view.html"))]
    assert cli("view", run, "--lifetimes", 1, "--no-open").returncode == 0
    assert len(opened) == 1


def test_bad_input_is_named_and_nothing_is_overwritten(cli, data, learner_view):
    Path("mine").mkdir()
    Path("mine/view.html").write_text("mine")
    for words, complaint in {
        ("--out", "mine"): "holds other files",
        ("--out", learner_view.files[0].parent): "is for another agent",
        ("--lifetimes", 0): "lifetimes",
        ("--set", "slop=2"): "Did you mean 'slope'",
    }.items():
        result = cli("view", data / "forgetful-4.json", "--no-open", *words)
        assert result.returncode == 2 and complaint in result.stderr
    assert Path("mine/view.html").read_text() == "mine"
    with pytest.raises(animat.InputError, match="Did you mean 'no poison'"):
        learner_view.gif(condition="no poisons")
    with pytest.raises(animat.InputError, match="last trial"):
        learner_view.gif(trials=(3, 2))
    with pytest.raises(animat.InputError, match="should map names"):
        animat.view(data / "learner-4.json", interventions={"numb": {"food": 0}})
