import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import animat
from animat.circuit import Architecture, Encoding
from animat.runs.config import configure


def sample(sensors=("a", "b"), seed=0, **settings):
    encoding = Encoding(Architecture(**settings), sensors)
    genome = np.random.default_rng(seed).uniform(-1, 1, (1, encoding.genes))
    return encoding, encoding.decode(genome).circuit(0, sensors)


def test_the_ends_of_a_gene_are_the_ends_of_its_range():
    config = configure("thermotaxis", {})
    encoding = Encoding(config.circuit, config.task.sensors)
    assert encoding.genes == 4 * (4 + 2 + 2)
    for gene, tau in (-1, 1), (0, np.exp(2.5)), (1, np.exp(5)):
        circuit = encoding.decode(np.full((1, 32), float(gene))).circuit(0, config.task.sensors)
        np.testing.assert_allclose(circuit.time_constants, tau)
        assert {*circuit.weights.flat, *circuit.biases, *circuit.sensor_weights["food"]} == {
            10 * gene
        }
        assert set(circuit.sensor_weights["temperature"]) == {gene}


def test_the_categorisers_architecture():
    config = configure("categorise", {})
    encoding, circuit = sample(config.task.sensors, **config.circuit.model_dump())
    # The interneurons have 18 weights in, 13 among them and 5 out. Each layer adds 3, 6 and 2.
    assert encoding.genes == 47
    expected = np.zeros((14, 14), bool)
    expected[:12, 7:12] = expected[7:12, 12:] = True
    np.testing.assert_array_equal(circuit.weights != 0, expected)
    np.testing.assert_array_equal(list(circuit.sensor_weights.values()), np.eye(7, 14))
    mirrored = [*range(6, -1, -1), *range(11, 6, -1), 13, 12]
    y = np.random.default_rng(0).normal(size=14)
    left, right = circuit.derivative(y, {"ray_2": 3}), circuit.derivative(y[mirrored], {"ray_6": 3})
    np.testing.assert_allclose(left[mirrored], right)


def test_masks_ranges_gains_and_fixed_values():
    encoding, circuit = sample(
        neurons=2,
        mask=[[1, 0], [1, 1]],
        gain_range=(2, 3),
        ranges={"bias_*": (5, 6)},
        fixed={"weight_a_?": 0.5},
    )
    assert encoding.genes == 3 + 2 + 2 + 2 + 2
    assert circuit.weights[0, 1] == 0 != circuit.weights[1, 0]
    assert ((circuit.gains > 2) & (circuit.gains < 3) & (circuit.biases > 5)).all()
    assert circuit.sensor_weights["a"].tolist() == [0.5, 0.5]


def test_an_unmirrored_sensor_feeds_both_sides_alike():
    _, circuit = sample(
        ("left", "battery", "right", "clock"), mirror=True, unmirrored=["battery", "clock"]
    )
    weights = circuit.sensor_weights
    np.testing.assert_array_equal(weights["left"], weights["right"][::-1])
    np.testing.assert_array_equal(weights["clock"], weights["clock"][::-1])


@given(st.integers(1, 6), st.booleans(), st.integers(0, 1000))
def test_a_start_is_encoded_exactly(neurons, mirror, seed):
    _, circuit = sample(neurons=neurons, mirror=mirror, seed=seed)
    encoding, _ = sample(neurons=neurons, mirror=mirror, start=circuit.as_dict())
    again = encoding.decode(encoding.start[None]).circuit(0, ("a", "b"))
    np.testing.assert_allclose(again.weights, circuit.weights, atol=1e-12)
    np.testing.assert_allclose(again.time_constants, circuit.time_constants)


@pytest.mark.parametrize("optimiser", ["cma", "microbial"])
def test_a_search_starts_from_an_agent_and_leaves_frozen_parameters(learner, optimiser):
    run = animat.evolve(
        "thermotaxis", start=learner, frozen="weight_[12]_*", generations=2, optimiser=optimiser
    )
    assert run.history.stage[0] == 5
    assert run.history.best[0] > 0.8
    np.testing.assert_array_equal(run.agent.circuit.weights[:2], learner.circuit.weights[:2])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"layers": (2, 3)}, "do not make 4"),
        ({"fixed": {"bais_1": 0}}, "bias_1"),
        ({"fixed": {"*": 1}}, "nothing can evolve"),
        ({"mirror": True, "fixed": {"bias_1": 0}}, "bias_1 and bias_4 share"),
        ({"mask": [[1]]}, "4 or 6 rows"),
        ({"ranges": {"gain_1": (-1, 1)}}, "may include 0"),
        ({"time_constant_range": (2, 1)}, "smaller value first"),
        ({"frozen": "bias_1"}, "start"),
        (
            {"neurons": 1, "start": {"weights": [[11]], "biases": [0], "time_constants": [1]}},
            "weight_1_1 = 11",
        ),
    ],
)
def test_bad_architectures(settings, cause):
    with pytest.raises(animat.InputError, match=cause):
        sample(**settings)
