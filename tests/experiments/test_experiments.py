import numpy as np
import pytest

import animat
from animat import experiments as run
from animat.experiments import Experiment
from animat.experiments.searching import period_of
from animat.report import findings
from animat.statistics import estimate
from animat.tasks import Walker


@pytest.fixture(scope="module")
def intact(learner):
    return Experiment(learner, 200, seed=5)


@pytest.fixture(scope="module")
def few(intact):
    return intact.scripting(life[:3] for life in intact.lives[:4])


def test_held_sensors_lead_to_the_equilibrium(few, learner):
    inputs = {"temperature": 3, "food": 0}
    states = few.holding(inputs).changing({"duration": 500}).run().states
    (point,) = animat.dynamics.equilibria(learner.circuit, inputs)
    np.testing.assert_allclose(states - point.state, 0, atol=1e-3)


def test_a_clamp_holds_only_in_its_trials(few):
    life = few.holding({"output_1": 0.25, "state_2": -3}, trials=1).record()
    inside = life.trial == 1
    assert set(life.output_1[inside]) == {0.25}
    np.testing.assert_allclose(life.state_2[inside], -3, atol=1e-5)
    assert life[life.trial == 0].equals(few.record()[life.trial == 0])
    assert life.state_2[life.trial == 2].std() > 0.1


def test_a_cut_is_a_zero_weight_and_a_silent_output_cuts_all_its_weights(few):
    cut = few
    for target in 1, 2, 3, 4:
        cut = cut.cutting(1, target)
    assert not cut.circuit.weights[0].any()
    np.testing.assert_allclose(
        cut.run().states, few.holding({"output_1": 0}).run().states, atol=1e-6
    )
    assert few.cutting("food", 2).circuit.sensor_weights["food"].tolist() == [-1.1407, 0, -10, -10]


def test_a_transplant_carries_on_the_donors_life(few):
    donor = few.run()
    alone = few.scripting(life[-1:] for life in few.lives)
    moved = alone.transplanting(donor.states[donor.last - 1], 0).run()
    np.testing.assert_allclose(moved.states, donor.states[donor.last], atol=0.01)


def test_a_replay_drives_the_circuit_as_the_donors_senses_did(few):
    elsewhere = few.changing({"x": 30, "food": 0})
    yoked = elsewhere.replaying(["temperature", "food"], few)
    np.testing.assert_array_equal(yoked.run().states, few.run().states)
    assert not np.allclose(elsewhere.run().states, few.run().states, atol=0.1)
    assert yoked.record(every=5).temperature.equals(few.record(every=5).temperature)


def test_scores_are_means_over_scored_trials_and_differences_are_paired(intact):
    baseline = intact.run()
    changed = intact.changing({"poison": -0.8}).run()
    lives = intact.lifetimes
    gains = lives.totals(changed.measures["success"] - baseline.measures["success"])
    expected = estimate(gains, lives.totals(lives.scored))
    assert changed.minus(baseline)["success"] == pytest.approx(expected, rel=0.05)
    table = baseline.table()
    assert baseline.scores()["success"].mean == pytest.approx(
        table.success[table.trial_scored == 1].mean()
    )


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda e: e.holding({"temprature": 1}).run(), "temperature"),
        (lambda e: e.holding({"food": [1, 2]}), "one for each"),
        (lambda e: e.holding({"food": np.nan}), "finite"),
        (lambda e: e.changing({"posion": 0}), "poison"),
        (lambda e: e.cutting(0, 1), "from 1 to 4"),
        (lambda e: e.transplanting([1, 2], 0), "4 columns"),
        (lambda e: e.holding({"food": 1}, trials=9), "No life has"),
        (lambda e: e.replaying("food", e.changing({"duration": 5})), "as long"),
    ],
)
def test_bad_interventions(few, mistake, cause):
    with pytest.raises(animat.InputError, match=cause):
        mistake(few)


def test_moving_no_neuron_changes_nothing_and_moving_all_changes_everything(data):
    moved = run.transplants(Experiment(data / "pairing-3.json", 300)).set_index("neurons")
    assert moved.follows_donor[""] < 0.05
    assert moved.follows_donor["1 2 3"] > 0.95


def test_the_learner_learns_and_the_forgetful_agent_does_not(intact, forgetful):
    assert "learns and re-learns" in findings.on_learning(run.learning(intact), 2)
    assert "does not learn" in findings.on_learning(run.learning(Experiment(forgetful)), 2)
    maps = run.start_maps(intact, size=7, repeats=4).groupby("history").final.mean()
    assert maps["cold"] < -8 < 8 < maps["hot"]


def test_the_period_of_a_known_signal():
    t = np.arange(6000)[:, None]
    assert period_of(np.sin(2 * np.pi * t / 123.4 + [0, 1]) ** 3) == pytest.approx(123.4, abs=0.1)
    assert np.isnan(period_of(np.random.default_rng(0).normal(size=(6000, 2)).cumsum(axis=0)))


def test_the_cycle_of_the_textbook_oscillator():
    weights = [[4.5, -1, 0], [1, 4.5, 0], [0, 0, 0]]
    circuit = animat.Circuit(weights, [-2.75, -1.75, 0], [1, 1, 1])
    cycle = run.search_cycle(Experiment(animat.Agent(Walker(), circuit), 1))
    assert cycle.period == pytest.approx(29.094, abs=0.01)  # under Euler steps of 0.1


def test_the_learner_has_an_interactive_machine_and_no_plain_one(learner):
    plain, interactive = run.state_machines(Experiment(learner, 400))
    assert not plain.fits
    assert interactive.fits
    assert interactive.remembers
    fidelity = interactive.fidelity.set_index(["predicts", "moment"]).fidelity
    assert fidelity["choice", "overall"] >= 0.95
    assert fidelity["choice", "at a change"] >= 0.9  # it is misled just as the agent is
    resting = interactive.states[interactive.states.kind == "resting"]
    assert set(resting.chooses) == {"hot", "cold"}
    assert (resting.chooses_so > 0.85).all()


def test_the_forgetful_agents_machine_remembers_nothing(forgetful):
    plain, interactive = run.state_machines(Experiment(forgetful, 200))
    assert not (plain.fits or interactive.fits or interactive.remembers)


def test_the_pairing_circuit_is_a_plain_machine(data):
    plain, interactive = run.state_machines(Experiment(data / "pairing-3.json", 400))
    assert plain.fits
    assert plain.remembers
    assert interactive is None


def test_analyses_keep_a_hold_or_refuse_it(intact):
    assert run.forgetting(intact.holding({"output_3": 0, "output_4": 0})).right.max() == 0
    with pytest.raises(animat.InputError, match="cannot carry over"):
        run.transplants(intact.holding({"food": 0}, trials=1))


def test_a_changed_slope_moves_the_food(few):
    ends = few.changing({"slope": 1.2}).run().table().query("success > 0.99")
    assert len(ends) > 4
    np.testing.assert_allclose(ends.end_x, ends.trial_food_at / 1.2, atol=0.5 / 1.2)


def test_pairing_reconditions_the_pairing_circuit_both_ways(data):
    paired = run.reconditioning(Experiment(data / "pairing-3.json", 100))
    assert (paired.groupby("paired").reversed.max() > 0.85).all()
