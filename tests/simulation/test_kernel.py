import dataclasses
import gc
from typing import ClassVar, NamedTuple

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import animat
from animat.circuit import Parameters
from animat.lanes import jit
from animat.simulation import Rollout, uncompiled
from animat.simulation.kernel import Kernel, trace
from animat.simulation.lifetimes import draw
from animat.simulation.model import Model
from animat.tasks import Thermotaxis

MEASURES = ["measure.success", "measure.approach", "measure.first_choice"]


class Steady(animat.Task):
    """A constant sense and no world, which leaves the circuit alone."""

    sensors = ("light",)
    motors: ClassVar = {"out": -1}

    class Trial(NamedTuple):
        duration: float

    class World(NamedTuple):
        out: float

    def lifetime(self, rng, stage, index):
        yield self.Trial(4)

    def sense(self, world, trial, t):
        return (0.7,)

    def act(self, world, trial, t, motors):
        return self.World(*motors)

    def measure(self, world, trial):
        return {"out": world.out}


def gentle_circuit(neurons):
    rng = np.random.default_rng(neurons)
    return animat.Circuit(
        weights=rng.uniform(-8, 8, (neurons, neurons)) / neurons**0.5,
        biases=rng.uniform(-2, 2, neurons),
        time_constants=rng.uniform(1, 3, neurons),
        sensor_weights={"light": rng.uniform(-2, 2, neurons)},
        gains=rng.choice([-1.5, 0.5, 2], neurons),
    )


def by_scipy(circuit):
    def equation_1(_, y):
        outputs = 1 / (1 + np.exp(-circuit.gains * (y + circuit.biases)))
        drive = -y + outputs @ circuit.weights + 0.7 * circuit.sensor_weights["light"]
        np.testing.assert_allclose(
            circuit.derivative(y, {"light": 0.7}), drive / circuit.time_constants, atol=1e-12
        )
        return drive / circuit.time_constants

    return solve_ivp(equation_1, (0, 4), np.zeros(circuit.neurons), rtol=1e-12, atol=1e-12).y[:, -1]


@pytest.mark.parametrize("neurons", [3, 12])
@pytest.mark.parametrize(("integrator", "order"), [("euler", 1), ("rk4", 4)])
def test_integrators_converge_on_scipy_at_their_order(integrator, order, neurons):
    circuit, steps, errors = gentle_circuit(neurons), [0.1, 0.05, 0.025], []
    stacked, exact = Parameters.stack([circuit], ["light"]), by_scipy(circuit)
    for dt in steps:
        model = Model(Steady(dt=dt, integrator=integrator), neurons)
        lifetimes = draw(model.task, 1, (0,))
        plain = uncompiled.run(model, model.states, stacked, lifetimes).ravel()
        errors.append(abs(plain - exact).max())
    assert np.polyfit(np.log(steps), np.log(errors), 1)[0] == pytest.approx(order, abs=0.25)
    np.testing.assert_allclose(
        Kernel(model, model.states).run(stacked, lifetimes).ravel(), plain, atol=2e-4
    )


@pytest.mark.parametrize("noise", [0, 0.05])
def test_whole_lives_agree_with_float64(learner, noise):
    task = learner.task.replace(noise=noise)
    model, lifetimes = Model(task, 4), draw(task, 2, (3,), stage=4)
    circuit, channels = Parameters.stack([learner.circuit], task.sensors), [*MEASURES, "world.x"]
    compiled = Kernel(model, channels).run(circuit, lifetimes)
    gaps = abs(compiled - uncompiled.run(model, channels, circuit, lifetimes))[:, 0]
    assert np.median(gaps, axis=1).max() < 1e-3  # a rare trial parts ways at a band's edge
    assert gaps[:3, lifetimes.scored].max() < 0.02


def test_recording_agrees_with_float64_row_by_row(learner):
    compiled, plain = (animat.record(learner, stage=2, compiled=c) for c in (True, False))
    assert list(compiled) == list(plain)
    assert len(compiled) == (compiled.groupby("trial").trial_duration.first() / 0.1).round().sum()
    np.testing.assert_allclose(compiled[:100], plain[:100], atol=1e-3)
    np.testing.assert_allclose(np.diff(compiled.time), 0.1, atol=1e-8)
    np.testing.assert_array_equal(compiled.temperature, compiled.x)
    thinned = animat.record(learner, stage=2, every=7)
    np.testing.assert_array_equal(thinned, compiled[(compiled.t * 10).round() % 7 == 0])


@pytest.fixture(scope="module")
def job(random_circuits):
    task = Thermotaxis(noise=0.05, slope_variation=0.2)
    model, circuits, lifetimes = Model(task, 4), random_circuits(task, 21), draw(task, 13, (1,), 4)
    kernel = Kernel(model, MEASURES)
    return kernel, circuits, lifetimes, kernel.run(circuits, lifetimes, threads=1)


@pytest.mark.parametrize("threads", [2, 3, 7])
def test_same_bits_at_any_thread_count(job, threads):
    kernel, circuits, lifetimes, expected = job
    np.testing.assert_array_equal(kernel.run(circuits, lifetimes, threads=threads), expected)


def test_same_bits_in_any_batch(job):
    kernel, circuits, lifetimes, expected = job
    for chosen in [5], [20, 3, 3, 11]:
        some = Parameters(*(array[chosen] for array in circuits))
        np.testing.assert_array_equal(kernel.run(some, lifetimes), expected[:, chosen])
    few = kernel.run(circuits, draw(kernel.model.task, 3, (1,), 4))
    np.testing.assert_array_equal(few, expected[..., : few.shape[2]])


@pytest.mark.parametrize("width", [1, 4, 16, 32])
def test_same_bits_at_any_vector_width(job, width):
    kernel, circuits, lifetimes, expected = job
    other = Kernel(kernel.model, MEASURES, jit.host()._replace(width=width))
    np.testing.assert_array_equal(other.run(circuits, lifetimes), expected)


@pytest.mark.parametrize(
    ("cpu", "needs", "width"), [("haswell", "+avx2", 8), ("skylake-avx512", "+avx512vl", 16)]
)
def test_same_bits_on_each_instruction_set(job, cpu, needs, width):
    if needs not in jit.host().features.split(","):
        pytest.skip(f"this processor cannot run code for {cpu}")
    kernel, circuits, lifetimes, expected = job
    other = Kernel(kernel.model, MEASURES, jit.host()._replace(cpu=cpu, features="", width=width))
    np.testing.assert_array_equal(other.run(circuits, lifetimes), expected)


@pytest.mark.parametrize(
    ("triple", "cpu", "width", "expected", "approximations"),
    [
        ("x86_64-linux-gnu", "skylake-avx512", 16, "zmm", ["vrcp", "vrsqrt"]),
        ("aarch64-linux-gnu", "neoverse-n1", 8, "fmla", ["frecpe", "frsqrte"]),
    ],
)
def test_other_processors_get_exact_vector_code(job, triple, cpu, width, expected, approximations):
    model = job[0].model
    target = jit.Target(triple, cpu, "", width)
    module, machine = jit.optimised(trace(model, MEASURES), model.rows + 3, target)
    assembly = machine.emit_assembly(module)
    assert expected in assembly
    assert not any(word in assembly for word in approximations)
    assert not any(flag in str(module) for flag in (" fast ", " contract ", " reassoc ", "fmuladd"))


def test_what_is_not_read_is_not_computed():
    model = Model(Thermotaxis(), 4)

    def written(channels):
        return {
            row for phase in trace(model, channels)["cycle"] for one in phase.passes for row in one
        }

    assert len(written(MEASURES[:2])) == 4 + 4 + 4  # states, outputs; x, heading and two sums
    assert len(written([*MEASURES, "world.y"])) == 4 + 4 + 6


def test_evaluate_takes_mixed_sizes_and_sees_a_changed_global(learner, monkeypatch):
    small = animat.Circuit(np.zeros((2, 2)), [0, 0], [1, 1])
    both = animat.evaluate(learner.task, [small, learner.circuit], lifetimes=4)
    assert both[1] == animat.evaluate(learner.task, [learner.circuit], lifetimes=4)[0]
    assert both[0] < 0.1 < 0.8 < both[1]
    monkeypatch.setattr("animat.tasks.thermotaxis.cos", animat.lanes.sin)
    assert animat.evaluate(learner.task, [learner.circuit], lifetimes=4)[0] != both[1]


def test_a_state_that_overflows_spoils_the_score():
    circuit = Parameters.stack([gentle_circuit(3)], ["light"])
    lifetimes = dataclasses.replace(draw(Steady(), 1, (0,)), held={"light": np.array([np.inf])})
    assert np.isnan(Rollout(Steady()).read(["measure.out"], circuit, lifetimes)).all()


def test_kernels_can_be_made_and_dropped_in_any_order():
    circuit, kept = gentle_circuit(2), []
    stacked = Parameters.stack([circuit], ["light"])
    for steps in range(10, 30):
        task = Steady(dt=4 / steps, integrator="rk4")
        kept.append((Kernel(Model(task, 2), ["state_1"]), draw(task, 1, (0,))))
        if steps % 3:
            del kept[len(kept) // 2]
    gc.collect()
    for kernel, lifetimes in kept:
        assert kernel.run(stacked, lifetimes).item() == pytest.approx(
            by_scipy(circuit)[0], abs=0.01
        )
