import numpy as np
import pytest

import animat
from animat.lanes.noise import random_keys, random_word
from animat.papers import damoulas2005
from animat.papers.claims import Claims
from animat.search import Occasion, Search
from animat.valency import Valency, learning
from animat.valency import genome as encoding
from animat.valency.lives import live, rules_of
from animat.valency.problem import ValencyProblem
from animat.valency.world import next_state

# By state and behaviour, from 0: a step down, none or up, except that the top decays.
NEXT = np.clip(np.arange(10)[:, None] + [-1, 0, 1], 0, 9)
NEXT[9] = 7, 8, 9
ALWAYS_UP = np.tile([0.0, 0, 1], 10)


def genomes(task, count, seed=0):
    genes = encoding.genes(task)
    return genes.draw(np.random.default_rng(seed), (count, genes.length))


def plain_q_learner(rewards, key, episodes):
    q = np.ones((10, 3))
    order = sorted(range(3), key=lambda a: -random_word(learning.TIE + a, *key))
    for episode in range(episodes):
        s = (random_word(learning.START + episode, *key) >> 8) * 10 >> 24
        for step in range(10 * episode, 10 * episode + 10):
            word = random_word(learning.EXPLORE + step, *key)
            a = (word & 0xFFFF) * 3 >> 16 if word < 0.1 * 2**32 else max(order, key=q[s].item)
            q[s, a] += 0.1 * (rewards[s, a, NEXT[s, a]] + 0.9 * q[NEXT[s, a]].max() - q[s, a])
            s = NEXT[s, a]
    return q


def test_transitions():
    np.testing.assert_array_equal(
        next_state(np.arange(1, 11)[:, None], np.array([-1, 0, 1])), NEXT + 1
    )


@pytest.mark.parametrize(
    ("settings", "steps", "optimum"),
    [
        ({}, 10, 10),
        ({"drives": 2}, 20, 20),
        ({"drives": 2, "competition": "strict"}, 10, 20),
        ({"drives": 2, "rival_drives": True}, 38, 19),
        ({"score": "mean"}, 10, (sum(range(2, 11)) + 10) / 10),
        ({"continuous": True}, 22, 10),
    ],
)
def test_dynamic_programming_gives_the_optimum(settings, steps, optimum):
    task = Valency(model="2", **settings)
    assert (task.steps, task.optimum) == (steps, pytest.approx(optimum))
    assert live(task, genomes(task, 500), (0,)).fitness.max() <= optimum


@pytest.mark.parametrize("model", ["1a", "1b"])
def test_the_fast_learner_equals_a_plain_one(model):
    task = Valency(model=model, drives=2, episodes=300)
    population = genomes(task, 19)
    lives, rewards = live(task, population, (7,), threads=2), encoding.rewards(task, population)
    keys = random_keys((7,), 38).reshape(19, 2, 2)
    for i, drive in (0, 0), (11, 1), (18, 1):
        plain = plain_q_learner(rewards[i, drive], keys[i, drive].tolist(), 300)
        np.testing.assert_array_equal(lives.values[i, drive], plain)
    general = np.ones_like(lives.values)
    learning.mature(general, rewards, keys, rules_of(task))
    np.testing.assert_array_equal(general, lives.values)


def test_value_iteration_agrees_with_what_is_learned():
    task = Valency()
    population = genomes(task, 400)
    rewards = population.reshape(-1, 10, 3)[
        :, np.arange(10)[:, None], np.sign(NEXT - np.arange(10)[:, None]) + 1
    ]
    exact = np.zeros((400, 10, 3))
    for _ in range(400):
        exact = rewards + 0.9 * exact.max(axis=2)[:, NEXT]
    learned = live(task, population, (0,))
    assert np.median(abs(learned.values[:, 0] - exact)) < 0.05
    oracle = live(Valency(model="2"), exact.round(8).reshape(400, 30), (0,))
    assert np.mean(oracle.fitness == learned.fitness) > 0.95


def test_the_reward_network_by_hand():
    task = Valency(model="1b", drives=2)
    for genome in genomes(task, 5):
        table = encoding.rewards(task, genome[None])[0]
        for drive, k, a, after in np.ndindex(table.shape):
            inputs = [(k + 1) / 10, (after + 1) / 10, a - 1, 1, drive]
            hidden = 1 / (1 + np.exp(-genome[:20].reshape(4, 5) @ inputs))
            output = 1 / (1 + np.exp(-(genome[20:24] @ hidden + genome[24])))
            assert table[drive, k, a, after] == (
                -1 if output < 1 / 3 else 1 if output > 2 / 3 else 0
            )


@pytest.mark.parametrize(
    ("settings", "genome", "normal", "inverted"),
    [
        ({"model": "2"}, ALWAYS_UP, 10, 1),
        ({"model": "1a"}, np.eye(30)[28] * 10, 10, 10),
        ({"model": "drive_reduction"}, [], 10, 10),
        ({"model": "drive_reduction", "drives": 3}, [], 30, 30),
        ({"model": "2", "continuous": True}, ALWAYS_UP, 10, 1),
        ({"model": "2", "competition": "loose", "invert_within": 12}, ALWAYS_UP, 1, 9),
        ({"model": "2", "drives": 2, "rival_drives": True}, [*ALWAYS_UP * 2, *ALWAYS_UP], 11, 2),
    ],
)
def test_agents_with_known_scores(settings, genome, normal, inverted):
    scores = animat.test(animat.ValencyAgent(Valency(**settings), genome), lifetimes=20).protocols
    assert scores["normal"]["fitness"].mean == pytest.approx(normal, abs=0.5)
    assert scores["inverted"]["fitness"].mean == pytest.approx(inverted, abs=0.5)


def test_ties_in_the_competition_make_a_fair_random_walk():
    moves = np.zeros((10, 10))
    np.add.at(moves, (np.arange(10)[:, None], NEXT), 1 / 3)
    expected = np.linalg.matrix_power(moves, 10)[0] @ np.arange(1, 11)
    fitness = live(Valency(model="2"), np.zeros((20_000, 30)), (0,)).fitness
    assert fitness.mean() == pytest.approx(expected, abs=0.04)


def test_a_learner_follows_an_inversion_within_its_life():
    task = Valency(model="drive_reduction", competition="life", invert_within=500)
    levels = live(task, np.empty((50, 0)), (0,)).levels[..., 0]
    assert levels[:, 400:500].mean() > 9
    assert levels[:, 510:530].mean() < 7
    assert levels[:, 900:].mean() > levels[:, 510:530].mean() + 1


def test_lamarckian_children_inherit_what_was_learned():
    task = Valency(lamarckian=True, episodes=50)
    problem = ValencyProblem(task, Search(), 1)
    parents = np.hstack([genomes(task, 4), np.ones((4, 30))])
    heirs = problem.evaluate(parents, Occasion(1, 0, (0,), 1)).genomes
    np.testing.assert_array_equal(heirs[:, :30], parents[:, :30])
    darwinian = live(Valency(episodes=50), parents[:, :30], (0, 0, 0)).values
    np.testing.assert_array_equal(heirs[:, 30:], darwinian.reshape(4, 30))
    evolved = animat.evolve(task, generations=30).agent.genome
    assert np.median(evolved[30:]) > 5 * np.median(heirs[:, 30:])  # far more than one life learns


def test_inversion_follows_the_generation():
    task = Valency(invert_every=600)
    assert [task.in_generation(g).inverted for g in (0, 599, 600, 1199, 1200)] == [0, 0, 1, 1, 0]


@pytest.mark.parametrize("optimiser", ["generational", "microbial", "cma"])
def test_the_same_run_at_any_thread_count(optimiser):
    settings = {"model": "1b", "episodes": 1000, "generations": 4, "optimiser": optimiser}
    one, three = (animat.evolve("valency", threads=threads, **settings) for threads in (1, 3))
    assert one.agent == three.agent
    assert one.history.equals(three.history)


def test_the_claims_rules_on_made_up_runs():
    def runs(best, mean, length):
        noise = np.random.default_rng(0).normal(0, 0.01, (10, length))
        return damoulas2005.Runs(
            np.resize(best, length) + 0 * noise, np.resize(mean, length) + noise, 20
        )

    sawtooth = np.linspace(2, 10, 600) * np.linspace(1, 0.5, 6)[:, None]
    paper = {"1a": runs([20, 19], 18, 700), "1b": runs(20, 17, 700), "2": runs([5, 5, 20], 9, 700)}
    failing = {"2": runs(sawtooth.ravel(), sawtooth.ravel(), 3600)}
    steady = paper | {"1a": runs(20, 18, 700)} | failing
    results = {
        "one-drive": paper,
        "slow": steady,
        "fast": steady,
        "strict": steady,
        "strict-mean": failing,
    }
    assert Claims(damoulas2005.checks(results), False).summary.startswith("10 of 10 ")
    swapped = {"1a": runs(5, 3, 700), "1b": runs(5, sawtooth.ravel(), 700), "2": runs(20, 19, 3600)}
    claims = damoulas2005.checks(dict.fromkeys(results, swapped))
    assert Claims(claims, False).summary.startswith("0 of 10 ")


def test_an_agent_is_judged_in_its_own_world():
    run = animat.evolve(
        "valency", model=2, invert_every=100, generations=400, elite=1, goals={"fitness": 8}
    )
    assert run.agent.task.inverted
    assert list(run.scores.protocols) == ["inverted", "normal"]
    assert run.found
    assert list(animat.test(run.agent, settings={"inverted": False}).protocols) == ["normal"]
