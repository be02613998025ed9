import numpy as np
import pytest

import animat
from animat import search
from animat.runs import checkpoint
from animat.search import Evaluation, Genes, Search
from animat.search.generational import Generational
from animat.search.microbial import Microbial


class Bowl:
    """Fitness is 1 at a known point, which moves at each stage."""

    def __init__(self, length=6, stages=1, integer=False):
        self.genes, self.stages = Genes(length, -5, 5, integer), stages

    def evaluate(self, genomes, occasion):
        return Evaluation(1 / (1 + ((genomes - occasion.stage) ** 2).mean(axis=1)))

    def meets_goals(self, genome, occasion):
        return self.evaluate(genome[None], occasion).fitness[0] > 0.9999


class Scripted(Bowl):
    def __init__(self, fitness, stages):
        super().__init__(stages=stages)
        self.fitness = fitness

    def evaluate(self, genomes, occasion):
        return Evaluation(np.full(len(genomes), self.fitness(occasion)))


def finished(problem, **settings):
    evolution = search.start(problem, Search(**settings), seed=1)
    while not evolution.finished:
        evolution.advance()
    return evolution


@pytest.mark.parametrize(
    ("settings", "integer"),
    [
        ({"optimiser": "cma"}, False),
        ({"optimiser": "microbial"}, False),
        ({"optimiser": "microbial", "deme": 5, "population": 31}, False),
        ({"optimiser": "microbial"}, True),
        ({"optimiser": "generational", "tournament": 3, "elite": 1}, False),
        ({"optimiser": "generational"}, True),
    ],
)
def test_every_optimiser_follows_the_optimum_through_the_stages(settings, integer):
    evolution = finished(
        Bowl(stages=2, integer=integer), restarts=False, generations=400, **settings
    )
    np.testing.assert_allclose(evolution.champion(), 2, atol=0.25)


def test_cma_refuses_whole_numbers():
    with pytest.raises(animat.InputError, match="whole numbers"):
        finished(Bowl(integer=True))


def test_a_stage_ends_after_five_generations_running():
    problem = Scripted(lambda occasion: 0.8 if occasion.generation == 3 else 0.81, stages=3)
    stages = finished(problem, optimiser="microbial", restarts=False, generations=25).history()[
        :, 0
    ]
    assert stages.tolist() == [1] * 9 + [2] * 5 + [3] * 11


def test_a_lucky_generation_does_not_pass_the_default_gate():
    problem = Scripted(lambda occasion: 0.5 if "favourite" in occasion.stream else 0.9, stages=2)
    evolution = finished(problem, generations=100, patience=40)
    assert set(evolution.history()[:, 0]) == {1}
    assert evolution.restarted == [40, 80]
    assert not evolution.found


def test_the_default_search_stops_at_its_goal():
    evolution = finished(Bowl(stages=3), generations=5000)
    assert evolution.found
    assert evolution.generation < 200
    np.testing.assert_allclose(evolution.champion(), 3, atol=0.03)


def test_a_microbial_round_keeps_winners_and_half_infects_losers():
    settings = Search(population=4, mutation=0)
    ga = Microbial(Genes(2000, 0, 9), settings, np.random.default_rng(0))
    parents = np.repeat([[1.0], [2], [3], [4]], 2000, axis=1)
    children = ga.breed(parents, np.array([-np.inf, 2, 3, 4]))
    changed = np.flatnonzero((children != parents).any(axis=1))
    assert len(changed) == 2
    assert changed[0] == 0
    for loser in changed:
        own, winners = np.unique(children[loser])
        assert own == parents[loser, 0] < winners
        assert np.mean(children[loser] == own) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    ("settings", "merit", "shares"),
    [
        ({}, [0, 1, 3, 6], [0, 0.1, 0.3, 0.6]),
        ({}, [-np.inf, -2, -1, 1], [0, 0, 0.25, 0.75]),
        ({"tournament": 2}, [1, 2, 3, 4], np.array([1, 3, 5, 7]) / 16),
    ],
)
def test_selection_has_its_textbook_odds(settings, merit, shares):
    ga = Generational(
        Genes(1, 0, 3, True), Search(mutation_rate=0, **settings), np.random.default_rng(0)
    )
    parents = np.tile(np.arange(4.0), 1000)[:, None]
    children = ga.breed(parents, np.tile(np.array(merit, float), 1000))
    np.testing.assert_allclose(
        np.bincount(children[:, 0].astype(int), minlength=4) / 4000, shares, atol=0.025
    )


def test_crossover_and_mutation_have_their_rates():
    genes, rng = Genes(30, 0, 10, True), np.random.default_rng(0)
    parents = np.repeat(np.arange(4000.0)[:, None] + 100, 30, axis=1)
    crossed = Generational(genes, Search(mutation_rate=0), rng).breed(parents, np.ones(4000))
    joins = np.count_nonzero(np.diff(crossed), axis=1)
    assert joins.max() == 1
    assert joins.mean() == pytest.approx(0.7, abs=0.03)
    mutated = Generational(genes, Search(crossover=0), rng).breed(parents, np.ones(4000))
    assert np.mean(mutated < 100) == pytest.approx(0.01, abs=0.001)
    assert set(mutated[mutated < 100]) == set(range(11))


@pytest.mark.parametrize("length", [6, 300])
@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("optimiser", ["cma", "microbial", "generational"])
def test_a_checkpoint_at_any_generation_changes_nothing(tmp_path, optimiser, restarts, length):
    problem = Bowl(length, stages=3)
    settings = Search(optimiser=optimiser, restarts=restarts, generations=45, patience=20, gate=0.4)
    broken = search.start(problem, settings, 1)
    while not broken.finished:
        broken.advance()
        checkpoint.save(tmp_path, broken.state())
        broken = search.start(problem, settings, 1)
        broken.restore(checkpoint.load(tmp_path))
    unbroken = finished(problem, **settings.model_dump())
    np.testing.assert_array_equal(broken.history(), unbroken.history())
    np.testing.assert_array_equal(broken.champion(), unbroken.champion())
    np.testing.assert_equal(broken.champions.lineage(), unbroken.champions.lineage())


def test_the_kept_champions_are_few_and_are_their_generations_best():
    evolution = finished(Bowl(), optimiser="microbial", restarts=False, generations=100)
    kept = evolution.champions.lineage()
    assert list(kept) == [0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96]
    fitness = 1 / (1 + ((np.array(list(kept.values())) - 1) ** 2).mean(axis=1))
    np.testing.assert_array_equal(fitness, evolution.history()[list(kept), 1])


def test_the_kept_champions_are_of_the_best_attempt():
    # Flat fitness stalls each attempt after 20 generations, and the third is the best.
    problem = Scripted(lambda occasion: 0.2 + 0.1 * (occasion.generation // 20 == 2), stages=1)
    evolution = finished(problem, generations=205, patience=20)
    assert evolution.restarted[:3] == [20, 40, 60]
    assert list(evolution.champions.lineage()) == [40, 41, 42, 43, 44, 46, 48, 52, 56]
    assert len(evolution.state()["champions"]) == 9 + 5  # and the present attempt's


def test_the_champion_may_be_one_that_the_population_lost():
    evolution = finished(
        Bowl(), optimiser="generational", restarts=False, generations=50, mutation_rate=1
    )
    fitness = Bowl().evaluate(evolution.champion()[None], evolution._closer_look("")).fitness
    assert fitness == evolution.history()[:, 1].max() > evolution.history()[-1, 1]
