"""Circuits whose scores are known from other simulators."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import animat
from animat.circuit import Parameters
from animat.experiments import Experiment
from animat.gym import TaskEnv, gymnasium
from animat.simulation import uncompiled
from animat.simulation.lifetimes import draw
from animat.simulation.model import Model
from animat.tasks import BUILT_IN, Homeostasis, Thermotaxis


@pytest.mark.parametrize(
    ("name", "protocol", "lifetimes", "expected", "verdict"),
    [
        ("learner-4", "paper", 1000, (0.875, 0.990, 0.983), "This agent learns:"),
        ("learner-4", "last_stage", 4000, (0.874, 0.987, 0.980), "This agent learns:"),
        ("forgetful-4", "paper", 1000, (0.768, 0.967, 0.529), "searches, but does not learn"),
        ("forgetful-4", "last_stage", 4000, (0.765, 0.967, 0.519), "searches, but does not learn"),
    ],
)
def test_thermotaxis_agents(data, name, protocol, lifetimes, expected, verdict):
    scores = animat.test(data / f"{name}.json", protocols=protocol, lifetimes=lifetimes)
    found = [scores[measure].mean for measure in ("approach", "success", "first_choice")]
    assert (abs(np.subtract(found, expected)) < (0.004, 0.004, 0.015)).all()
    assert verdict in scores.verdict


def test_thermotaxis_stages_follow_the_paper():
    for stage, (blocks, scored) in enumerate(
        [(1, {1}), (1, {1}), (1, {5}), (2, {1, 2, 3, 4, 5}), (6, {1, 2, 3, 4, 5})], 1
    ):
        lives = draw(Thermotaxis(), 50, (0,), stage).as_lists(Thermotaxis())
        assert sum(life[0].food_at > 0 for life in lives) == 25
        sizes = set()
        for life in lives:
            opens = [i for i, trial in enumerate(life) if not trial.scored]
            assert len(opens) == blocks
            assert (np.diff([np.sign(life[i].food_at) for i in opens]) != 0).all()
            sizes |= set(np.diff([*opens, len(life)]) - 1)
        assert sizes == scored
        headings = {trial.heading for life in lives for trial in life}
        assert (headings == {0, np.pi}) == (stage == 1)


def test_a_straight_run_has_the_closed_form_score():
    """Both outputs stay at 1/2, so the speed is 1, and crossing a band takes one unit of time."""
    task = Thermotaxis(dt=0.01, poison_score=-1)
    agent = animat.Agent(task, animat.Circuit(np.zeros((2, 2)), [0, 0], [1, 1]))
    lives = [
        [task.Trial(80, 1, -35 * side, np.pi * (side < 0), 1, 9.5, 1, -9.5, -1)] for side in (1, -1)
    ]
    measures = Experiment(agent, lives=lives).run().measures
    np.testing.assert_allclose(measures["success"], [1 / 50, -1 / 50], atol=5e-4)
    np.testing.assert_array_equal(measures["first_choice"], [0, 1])
    nearness = 20 / 2 + 5.5 - 5.5**2 / 40  # a triangle on the way in, and part of one going out
    assert measures["approach"][0] == pytest.approx(nearness / 50, abs=1e-3)


def test_food_anywhere_covers_the_gradient():
    task = Thermotaxis(food_anywhere=True)
    places = [trial.food_at for life in draw(task, 200, (0,)).as_lists(task) for trial in life]
    assert np.histogram(places, 10, (-9.5, 9.5))[0].min() > 200


def test_walker(third_party):
    scores = animat.test(animat.Agent.load(third_party / "cpg.ns", "walker"))
    assert scores["speed"].mean == pytest.approx(0.614287, abs=2e-4)
    assert scores.step_check.survives


def test_categoriser(third_party, data):
    agent = animat.Agent.load(third_party / "categorize.ns", "categorise")
    rows = [
        line.split()
        for line in (data / "categorize_expected_final_dx.txt").read_text().splitlines()
    ]
    lives = [[agent.task.Trial(86.7, shape == "circle", float(x))] for shape, x, _ in rows]
    expected = np.array([float(x) + float(gap) for _, x, gap in rows])
    experiment = Experiment(agent, lives=lives)
    circuit = Parameters.stack([agent.circuit], agent.task.sensors)
    plain = uncompiled.run(Model(agent.task, 14), ["world.x"], circuit, experiment.lifetimes)
    np.testing.assert_allclose(plain.ravel(), expected, atol=0.01)
    # This circuit amplifies float32's rounding until, in a few trials, a ray strikes a step late.
    gaps = abs(experiment.run().readings["world.x"] - expected)
    assert (gaps < 0.05).sum() >= 21
    assert gaps.max() < 3


def test_pairing(data):
    assert animat.test(data / "pairing-3.json")["accuracy"].low > 0.97


@pytest.mark.parametrize("dt", [0.1, 0.01])
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, (sum(range(2, 11)) + 991 * 10) / 1000),
        ({"inverted": True}, 1),
        ({"invert_within": 500}, (sum(range(2, 11)) + 491 * 10 + sum(range(1, 9)) + 492) / 1000),
    ],
)
def test_homeostasis_with_one_fixed_behaviour(settings, expected, dt):
    circuit = animat.Circuit(np.zeros((3, 3)), [0, 0, 1], [1, 1, 1])
    fitness = animat.evaluate(Homeostasis(dt=dt, **settings), [circuit], lifetimes=1)
    assert fitness[0] == pytest.approx(expected, abs=1e-5)


def test_homeostasis_is_inverted_between_generations():
    history = animat.evolve("homeostasis", invert_every=30, generations=31, population=16).history
    assert history["mean"][29] > 8 > 4 > history["mean"][30]


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
@pytest.mark.parametrize("task", [t for t in BUILT_IN.values() if issubclass(t, animat.Task)])
def test_gymnasiums_own_checker(task):
    env = gymnasium.make(f"animat/{task.__name__}-v0", render_mode=None).unwrapped
    check_env(env, skip_render_check=True)
    assert env.action_space.shape == (len(task.motors),)


def test_a_circuit_earns_its_fitness_in_gymnasium(learner):
    env, circuit = TaskEnv(learner.task, stage=3), learner.circuit
    (senses, _), y, total, done = env.reset(seed=1), np.zeros(4), 0, False
    while not done:
        y = y + 0.1 * circuit.derivative(y, dict(zip(learner.task.sensors, senses, strict=True)))
        senses, reward, done, _, _ = env.step(circuit.outputs(y)[-2:])
        total += reward
    assert total == pytest.approx(0.875, abs=0.05)
