import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import animat
from animat.studies.plan import Condition, Stop, make_plan

EXAMPLES = Path(__file__).parents[2] / "examples"


def plan(text, home=Path(), **changes):
    return make_plan(tomllib.loads(text), changes, home)


def test_a_grid_crosses_lists_with_named_levels():
    found = plan("""
        seeds = 2
        first_seed = 5
        task = { name = "thermotaxis", noise = 0.1 }
        [grid]
        neurons = [3, 4]
        search.goals.success = [0.5]
        world.easy = {}
        world.hard = { task = { noise = 0.3 }, wheel_speed = 1 }
    """)
    configs = [each.config for each in found.conditions]
    assert found.seeds == [5, 6]
    assert found.conditions[1].name == "neurons=3, search.goals.success=0.5, hard"
    assert [(c.circuit.neurons, c.task.noise, c.task.wheel_speed) for c in configs] == [
        (3, 0.1, 2),
        (3, 0.3, 1),
        (4, 0.1, 2),
        (4, 0.3, 1),
    ]
    assert configs[0].search.goals == {"success": 0.5, "first_choice": 0.95}


def test_the_command_beats_the_file_and_the_file_beats_the_paper():
    text = 'task = "thermotaxis"\npaper = true\nsearch = { population = 8, generations = 7 }'
    found = plan(text, generations=9, **{"test.lifetimes": 30})
    search = found.conditions[0].config.search
    assert (search.optimiser, search.population, search.generations) == ("microbial", 8, 9)
    assert found.test.lifetimes == 30


def test_paths_start_from_the_file(task_file, learner):
    learner.save(task_file.with_name("parent.json"))
    assert plan('task = "push.py"', task_file.parent).conditions[0].config.task.name == "push"
    text = 'task = "thermotaxis"\ncircuit.start = "parent.json"'
    assert plan(text, task_file.parent).conditions[0].config.circuit.start["biases"]


def test_a_whole_number_names_the_same_condition_as_its_float():
    names = [
        plan(f'task="walker"\ngrid.dt=[{dt}]').conditions[0].name for dt in ("1", "1.0", "1e0")
    ]
    assert names == ["dt=1"] * 3


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed = 3", "seeds = 10"),
        ("seeds = 0", "whole number from 1"),
        ("seeds = [1, 2, 1]", "1 twice"),
        ("seeds = [1]\nfirst_seed = 2", "count of seeds"),
        ("seeds = 1_000_000_000", "100,000"),
        ("sedes = 3", "Did you mean 'seeds'"),
        ("grid = 3", "should be a table"),
        ("grid.neurons = 3", "list of values"),
        ("grid.neurons = []", "list of values"),
        ("grid.neurons = [3, 3]", "neurons=3 twice"),
        ("grid.neurons = [3, 0]", "neurons=0: neurons cannot be 0"),
        ("grid.nerons = [3]", "Did you mean 'neurons'"),
        ("grid.seed = [1, 2]", "seeds = 10"),
        ("grid.neurons = [3]\ngrid.size.big.circuit.neurons = 9", "set by both"),
        (f"grid.noise = {[0] * 2000}\ngrid.slope = {[1] * 2000}", "4,000,000 conditions"),
        ("\n".join(f"grid{'.a' * i}.x = [1]" for i in range(9)), "nested too deeply"),
        ("stop.fittness = 1", "Did you mean 'fitness'"),
        ("[grid]\nseeds = 3", "move it above"),
        ("[search]\nseeds = 3", "move it above"),
        ("version = 2", "upgrade"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_file_is_explained(text, words):
    with pytest.raises(animat.InputError, match=words):
        plan(f'task = "thermotaxis"\n{text}')


def test_neither_letter_case_nor_the_order_of_factors_matters():
    one = plan('Seeds = 2\n[Task]\nName = "Walker"\n[Grid]\nneurons = [3]\nsigma = [0.1]')
    other = plan('seeds = 2\ntask = "walker"\n[grid]\nsigma = [0.1]\nneurons = [3]')
    for part in "folder", "config":
        assert getattr(one.conditions[0], part) == getattr(other.conditions[0], part)


def test_a_stop_waits_for_the_last_stage():
    history = np.array([[1, 0.95, 0], [2, 0.5, 0], [2, 0.91, 0]])
    assert [Stop(fitness=0.9).met(history[:n], 2) for n in (1, 2, 3)] == [False, False, True]


def test_an_option_cannot_silently_lose_to_the_grid():
    with pytest.raises(animat.InputError, match="set by both the command"):
        plan('task = "walker"\ngrid.circuit.neurons = [3, 4]', neurons=5)


@given(
    st.lists(
        st.text(st.characters(exclude_characters=","), min_size=1, max_size=100),
        min_size=2,
        max_size=2,
        unique=True,
    )
)
def test_any_two_names_get_safe_and_different_folders(names):
    one, other = (Condition({}, name, None).folder for name in names)
    assert one.casefold() != other.casefold()
    assert Path(one).parts == (one,) and one != ".." and one.isascii() and len(one) < 100


@settings(max_examples=300)
@given(source=st.data())
def test_a_damaged_plan_is_read_or_refused_clearly(source):
    content = tomllib.loads("""
        seeds = 2
        first_seed = 1
        paper = false
        compare = "speed"
        task = { name = "walker", duration = 50 }
        search = { generations = 3 }
        stop = { fitness = 1 }
        test = { lifetimes = 2 }
        success = { speed = 0.5 }
        grid = { neurons = [3, 4], kind = { a = { sigma = 0.1 }, b = {} } }
    """)
    tables = [content, content["grid"]["kind"], *(v for v in content.values() if type(v) is dict)]
    part, words = source.draw(st.sampled_from(tables)), st.sampled_from(["", ".", "a", "task"])
    junk = st.recursive(
        st.booleans() | st.floats() | st.integers(-2, 9) | words | st.dates(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner),
        max_leaves=4,
    )
    part[source.draw(st.sampled_from([*part, "Seeds", "extra"]))] = source.draw(junk)
    try:
        found = make_plan(content, {}, Path())
    except animat.InputError:
        return
    assert found.seeds and {each.config.task.name for each in found.conditions} == {"walker"}
    assert len({each.folder for each in found.conditions}) == len(found.conditions)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_the_examples_run(path, here, monkeypatch):
    monkeypatch.setattr("animat.studies.studying.MOST_EXAMINED", 0)
    study = here(path, seeds=1, generations=1, population=4, **{"test.lifetimes": 1})
    assert len(study.runs) == len(study.plan.conditions) and not study.failed
