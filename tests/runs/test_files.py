import json
import warnings

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

import animat
from animat.runs import beer
from animat.runs.config import configure
from animat.tasks import BUILT_IN, Thermotaxis

values = st.floats(-1e6, 1e6)


@st.composite
def agents(draw):
    n = draw(st.integers(2, 5))
    row = st.lists(values, min_size=n, max_size=n)
    positive = st.lists(st.floats(0.1, 1e6), min_size=n, max_size=n)
    circuit = animat.Circuit(
        weights=[draw(row) for _ in range(n)],
        biases=draw(row),
        time_constants=draw(positive),
        sensor_weights={"temperature": draw(row), "food": draw(row)},
        gains=draw(positive),
    )
    return animat.Agent(Thermotaxis(noise=draw(st.floats(0, 1))), circuit)


@given(agent=agents())
def test_save_then_load_is_exact(tmp_path_factory, agent):
    folder = tmp_path_factory.mktemp("é x")
    agent.save(folder / "a.json")
    assert animat.Agent.load(folder / "a.json") == agent
    agent.save(folder / "a.ns")
    assert animat.Agent.load(folder / "a.ns", agent.task) == agent


@given(agent=agents(), source=st.data())
def test_an_ns_file_may_be_laid_out_in_any_way(tmp_path_factory, agent, source):
    agent.save(path := tmp_path_factory.mktemp("é x") / "A.NS")
    gaps = st.text(" \t\r\n", min_size=1, max_size=3)
    forms = st.sampled_from(["{!r}", "{:.17e}", "{:+.17E}", "{:.17g}"])
    numbers = map(float, path.read_text().split())
    text = "".join(source.draw(gaps) + source.draw(forms).format(each) for each in numbers)
    path.write_bytes(text.encode(source.draw(st.sampled_from(["utf-8", "utf-8-sig"]))))
    assert beer.read(path) == agent.circuit


@given(
    words=st.lists(
        st.sampled_from(["1", "2", "0", "-1", ".5", "1e9", "1e999", "nan", "1,5", "x"]), max_size=12
    )
)
def test_any_ns_file_loads_or_is_refused_clearly(tmp_path_factory, words):
    (path := tmp_path_factory.mktemp("a") / "a.ns").write_text(" ".join(words))
    try:
        with warnings.catch_warnings(action="ignore"):  # of the values that are left over
            assert beer.read(path).neurons == float(words[0])
    except animat.InputError as error:
        assert str(path) in str(error)


@settings(max_examples=300)
@given(name=st.sampled_from(list(BUILT_IN)), source=st.data())
def test_a_damaged_config_survives_saving_or_is_refused_clearly(tmp_path_factory, name, source):
    content = configure(name, {}).as_dict()
    tables = [content, *(part for part in content.values() if isinstance(part, dict))]
    part = source.draw(st.sampled_from(tables))
    junk = st.recursive(
        st.booleans()
        | st.floats()
        | st.integers(-2, 20)
        | st.integers()
        | st.text("a1.", max_size=3),
        lambda inner: (
            st.lists(inner, max_size=3) | st.dictionaries(st.text("a1."), inner, max_size=2)
        ),
        max_leaves=4,
    )
    part[source.draw(st.sampled_from([*part, "start", "extra"]))] = source.draw(junk)
    (path := tmp_path_factory.mktemp("a") / "a.toml").write_text(tomli_w.dumps(content))
    try:
        config = configure(path, {})
    except animat.InputError:
        return
    path.write_text(config.as_toml())
    assert configure(path, {}) == config


@given(source=st.data())
def test_a_damaged_agent_loads_or_is_refused_clearly(tmp_path_factory, data, source):
    content = json.loads((data / "learner-4.json").read_text())
    part = source.draw(st.sampled_from([content, content["task"], content["circuit"]]))
    junk = st.recursive(
        st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner),
    )
    part[source.draw(st.sampled_from([*part, "self", "extra"]))] = source.draw(junk)
    (path := tmp_path_factory.mktemp("a") / "a.json").write_text(json.dumps(content))
    try:
        assert animat.Agent.load(path).circuit.neurons == 4
    except animat.InputError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text[:200], "cut short"),
        (lambda text: "", "not valid JSON"),
        (lambda text: text.replace("2.5142", "NaN"), "weights holds nan"),
        (lambda text: text.replace("2.5142, ", ""), "differ in length"),
        (lambda text: text.replace("5.5437, ", ""), "biases has shape"),
        (lambda text: text.replace('"biases"', '"bias"'), "Did you mean 'biases'"),
        (lambda text: text.replace('"food"', '"fod"'), "Did you mean 'food'"),
        (lambda text: text.replace('"gains"', '"biases"'), "appears twice"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade"),
        (lambda text: text.replace("8.1767", "0.05"), "smallest time constant, 0.05"),
        (lambda text: text.replace('"thermotaxis"', '"x.py"'), "no built-in task"),
        (lambda text: "[" * 100_000, "nested"),
        (lambda text: text + " " * 2**22, "larger than the limit"),
    ],
)
def test_bad_agent_files(data, tmp_path, edit, cause):
    (path := tmp_path / "a.json").write_text(edit((data / "learner-4.json").read_text()))
    with pytest.raises(animat.InputError, match=cause):
        animat.Agent.load(path)


def test_files_as_windows_saves_them(data, learner, tmp_path):
    def resaved(name, text):
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        return tmp_path / name

    assert animat.Agent.load(resaved("A.JSON", (data / "learner-4.json").read_text())) == learner
    config = configure("categorise", {"noise": 1e-2})
    assert configure(resaved("C.TOML", config.as_toml()), {}) == config


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("paper", [False, True])
def test_a_config_file_holds_every_setting(tmp_path, name, paper):
    config = configure(name, {"seed": 3}, paper)
    (path := tmp_path / "c.toml").write_text(config.as_toml())
    assert configure(path, {}) == config


def test_beers_files(third_party):
    assert beer.read(third_party / "cpg.ns").neurons == 5
    with pytest.warns(UserWarning, match="15 values after its first circuit"):
        circuit = beer.read(third_party / "walker3_best.ns.dat")
    assert circuit.neurons == 3


def test_ns_rows_are_sources_and_lines_may_end_in_a_carriage_return(tmp_path):
    (path := tmp_path / "a.ns").write_bytes(b"2\r\r1 2\r3 4\r1 1\r\r5 6\r7 8e0\r")
    circuit = beer.read(path)
    assert circuit.weights[0][1] == 6
    assert (circuit.time_constants.tolist(), circuit.biases.tolist()) == ([1, 2], [3, 4])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1000000000 1 1", "1 to 128"),
        ("2 1 1", "need 11"),
        ("1 1,5 0 1 1", "decimal point"),
        ("", "not 0"),
    ],
)
def test_bad_ns_files(tmp_path, text, cause):
    (path := tmp_path / "a.ns").write_text(text)
    with pytest.raises(animat.InputError, match=cause):
        beer.read(path)


def test_a_circuit_without_its_sensor_weights_is_not_tested_blind(learner, tmp_path):
    learner.save(path := tmp_path / "a.ns")
    beer.sensors_beside(path).unlink()
    with pytest.raises(animat.InputError, match="needs sensor weights"):
        animat.Agent.load(path, "thermotaxis")


def test_a_setting_that_is_none_stays_none(tmp_path, learner):
    class Capped(Thermotaxis):
        cap: float | None = 3

    animat.Agent(Capped(cap=None), learner.circuit).save(tmp_path / "a.json")
    assert animat.Agent.load(tmp_path / "a.json", Capped).task.cap is None
    (tmp_path / "c.toml").write_text(configure(Capped(cap=None), {}).as_toml())
    assert configure(tmp_path / "c.toml", {}, task=Capped).task.cap is None


def test_a_stray_script_beside_a_built_in_agent_is_not_run(tmp_path, learner):
    learner.save(tmp_path / "agent.json")
    (tmp_path / "task.py").write_text("raise SystemExit")
    assert animat.Agent.load(tmp_path) == learner


def test_defaults_follow_other_settings_but_yield_to_the_user(learner):
    assert configure("pairing", {"continuum": True}).circuit.neurons == 5
    assert configure("pairing", {"continuum": True, "neurons": 6}).circuit.neurons == 6
    assert configure("pairing", {"start": learner}).search.sigma == 0.02
