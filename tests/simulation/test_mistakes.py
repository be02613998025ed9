"""Users' mistakes, each made in a copy of the template."""

import itertools
import random
from importlib import resources
from typing import ClassVar, NamedTuple

import pytest

import animat
from animat.runs.task_files import load_task_file
from animat.tasks import BUILT_IN

TEMPLATE = resources.files("animat.tasks").joinpath("template.py").read_text()
CLOSENESS = "closeness = where(gap < 2, 1, 2 / gap)"


def edited(tmp_path, old, new):
    assert old in TEMPLATE
    path = tmp_path / "mine.py"
    path.write_text(TEMPLATE.replace(old, new).replace("import math", "import math, random, numpy"))
    return path


@pytest.mark.parametrize("task", [t for t in BUILT_IN.values() if issubclass(t, animat.Task)])
def test_built_in_tasks_pass_the_checker(task):
    assert animat.check(task()) is None


@pytest.mark.parametrize(
    ("old", "new", "advice", "culprit"),
    [
        (CLOSENESS, "closeness = 1 if gap < 2 else 0", "where", "closeness = 1 if"),
        (CLOSENESS, "closeness = max(gap, 2)", "maximum", "max(gap"),
        (CLOSENESS, "closeness = math.sin(gap)", "not those in math", "math.sin(gap)"),
        (CLOSENESS, "closeness = numpy.sin(gap)", "animat.lanes", "numpy.sin"),
        (CLOSENESS, "closeness = (gap > 1) + (gap > 2)", "cannot be added", "(gap > 1) +"),
        (CLOSENESS, "closeness = (t > 1) + (t > 2)", "cannot be added", "(t > 1) +"),
        (CLOSENESS, "closeness = wrold.x", "wrold", "wrold.x"),
        (CLOSENESS, "closeness = = 1", "SyntaxError", "= = 1"),
        (", eye(world.heading - 0.8)", ",", "tuple of 2", "def sense"),
        ("return self.World()", "pass", "should return a World", "def begin"),
        ('return {"near": world.near / 25}', "return world.near", "dict", "def measure"),
        ("rng.uniform(0, math.tau)", "rng.normal()", "normal", "rng.normal()"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, old, new, advice, culprit):
    path = edited(tmp_path, old, new)
    line = next(i for i, text in enumerate(path.read_text().splitlines(), 1) if culprit in text)
    with pytest.raises(animat.TaskError, match=advice) as error:
        animat.check(load_task_file(path)())
    assert f"{path}, line {line}:" in str(error.value)


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        (CLOSENESS, "closeness = gap * random.random()", "each time it is traced"),
        (CLOSENESS, "closeness = gap * numpy.random.rand()", "each time it is traced"),
        (CLOSENESS, "closeness = gap * (random.random() < 0.999)", "each time it is traced"),
        ("rng.uniform(0, math.tau)", "random.uniform(0, 6)", "only from the rng"),
        (CLOSENESS, "closeness = gap if numpy.isscalar(gap) else 1", "differs when compiled"),
        ('("left_eye", "right_eye")', '"left_eye"', "should be a tuple"),
        ("duration=50", "duration=math.nan", "duration is not finite"),
    ],
)
def test_a_silent_mistake_is_caught(tmp_path, old, new, advice):
    with pytest.raises(animat.TaskError, match=advice):
        animat.evolve(edited(tmp_path, old, new), generations=1)


def test_noise_from_lanes_is_allowed(tmp_path):
    noisy = f"from animat import lanes; {CLOSENESS} + lanes.gaussian(0, 0.1) * lanes.uniform()"
    path = edited(tmp_path, CLOSENESS, noisy)
    assert animat.check(load_task_file(path)()) is None


@pytest.mark.parametrize("optimiser", ["cma", "microbial", "generational"])
def test_nan_never_wins_and_is_reported(tmp_path, optimiser):
    # Any agent that ends up left of the start takes the root of a negative number.
    path = edited(tmp_path, "world.near / 25", "world.near / 25 + 0 * world.x**0.5")
    run = animat.evolve(path, generations=20, lifetimes=1, optimiser=optimiser, restarts=False)
    assert any("NaN" in sentence for sentence in run.outcome)
    assert run.history.best.notna().all()


def test_flags_defaults_and_time_conditions():
    class Latch(animat.Task):
        motors: ClassVar = {"out": 0}

        class Trial(NamedTuple):
            duration: float
            cued: bool

        class World(NamedTuple):
            done: bool = False
            steps: float = 100

        def lifetime(self, rng, stage, index):
            yield self.Trial(3, True)

        def act(self, world, trial, t, motors):
            counts = ~world.done & ((t < 0.25) | ~(t <= 0.55))
            return self.World(world.done | (trial.cued & (t >= 1)), world.steps + 1.0 * counts)

        def measure(self, world, trial):
            return {"steps": world.steps}

    assert animat.evaluate(Latch(), [animat.Circuit([[0]], [0], [1])]) == 100 + 3 + 5


def test_a_task_is_not_blamed_for_another_threads_draws():
    calls = itertools.count()

    class Interrupted(animat.tasks.Walker):
        def lifetime(self, rng, stage, index):
            if next(calls) < 40:
                random.random()  # as if Dask's thread had, during the first few checks
            return super().lifetime(rng, stage, index)

    circuit = animat.Circuit([[0] * 3] * 3, [0] * 3, [1] * 3)
    assert animat.evaluate(Interrupted(), [circuit], lifetimes=1) == 0


def test_an_edited_lifetime_is_checked_though_the_kernel_is_known(learner):
    class Careless(animat.tasks.Thermotaxis):
        def lifetime(self, rng, stage, index):
            return super().lifetime(random.Random(), stage, index)

    animat.evaluate(learner.task, [learner.circuit], lifetimes=1)
    with pytest.raises(animat.TaskError, match="only from the rng"):
        animat.evaluate(Careless(), [learner.circuit], lifetimes=1)


def test_names_that_do_not_match_are_caught():
    class Renamed(animat.tasks.Thermotaxis):
        def environment(self, trial):
            return "warm"

    class Misspelt(animat.tasks.Walker):
        def choices(self, world, trial):
            return {}

    with pytest.raises(animat.TaskError, match="same names"):
        animat.check(Renamed())
    with pytest.warns(UserWarning, match="is choice meant"):
        animat.check(Misspelt())
