"""The page, in headless Chromium with the network off."""

import io
from typing import ClassVar, NamedTuple

import numpy as np
import pytest
from PIL import Image

import animat

HOSTILE = "</script><b>"
FRAMES = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


@pytest.fixture(scope="module")
def opened(visit, learner_view):
    page = visit(learner_view.files[0])
    yield page
    page.close()


@pytest.fixture
def page(opened):
    yield opened
    assert opened.problems == []


def scrub(page, time):
    move = "(bar, time) => { bar.value = time; bar.dispatchEvent(new Event('input')) }"
    page.locator("#scrub").evaluate(move, time)
    page.evaluate(FRAMES)


def clock(page):
    return float(page.text_content("#time"))


def readouts(page):
    read = "cells => cells.map(cell => [cell.dataset.column, Number(cell.textContent)])"
    return dict(page.locator("[data-column]").evaluate_all(read))


def assert_shows(page, life):
    (row,) = life[np.isclose(life.time, clock(page))].to_dict("records")
    shown = readouts(page)
    assert len(shown) == 6
    assert shown == pytest.approx({name: row[name] for name in shown}, abs=5.1e-4)


def pictures(page):
    canvases = {name: f"#{name} .stage > canvas" for name in ("world", "space")}
    marked_up = {"circuit": "#circuit svg", "machine": "#machine svg", "traces": "#traces .cursor"}
    return {k: page.locator(v).evaluate("c => c.toDataURL()") for k, v in canvases.items()} | {
        k: page.locator(v).evaluate("part => part.outerHTML") for k, v in marked_up.items()
    }


def test_shown_values_are_the_recordings(page, learner):
    life = animat.record(learner)
    for time in 12.3, 400, life.time.iloc[-1]:
        scrub(page, time)
        assert time - 5 < clock(page) <= time
        assert_shows(page, life)


def test_scrubbing_moves_every_panel(page, learner):
    life, seen = animat.record(learner), []
    for side, name in (1, "hot"), (-1, "cold"):
        resting = life[(life.food == 1) & (life.temperature * side > 0) & (life.t > 75)]
        scrub(page, resting.time.iloc[-1])
        assert f"{name} environment" in page.text_content("#status")
        assert f"chooses\n{name}" in page.text_content("#machine g.lit")
        seen.append(pictures(page))
    assert [panel for panel in seen[0] if seen[0][panel] == seen[1][panel]] == []


def test_jumps_land_on_the_moments(page, learner):
    life = animat.record(learner)
    cold = life[life.trial_food_at < 0]
    tastes = cold[cold.food != 0].groupby("trial").first()
    for label, time in {
        "first hot food": life.time[life.food == 1].iloc[0],
        "change to cold": cold.time.iloc[0],
    }.items():
        page.get_by_role("button", name=label).first.click()
        assert clock(page) == pytest.approx(time)
    right = tastes.time[tastes.food == 1].iloc[0]
    while clock(page) < right:
        page.keyboard.press("]")
    assert clock(page) == pytest.approx(right)
    assert page.text_content("#moments .now") == "first right choice"


def test_the_keyboard_and_the_traces_control_time(page, learner):
    starts = animat.record(learner).groupby("trial").time.first()
    for key in "Home", "Shift+ArrowRight", "Shift+ArrowRight":
        page.keyboard.press(key)
    assert clock(page) == pytest.approx(starts[2])
    page.keyboard.press("ArrowLeft")
    assert clock(page) == pytest.approx(starts[2] - learner.task.dt)
    page.keyboard.press("+")
    assert page.input_value("#speed") == "2"
    page.keyboard.press("Space")
    page.wait_for_function(f"document.querySelector('#time').textContent > {starts[2] + 5}")
    page.keyboard.press("Space")
    paused = clock(page)
    page.evaluate(FRAMES)
    assert clock(page) == paused
    page.click("#traces .plot")  # in its middle
    assert clock(page) == pytest.approx(float(page.get_attribute("#scrub", "max")) / 2, rel=0.02)


def test_zoomed_traces_keep_the_cursor_in_sight(page):
    plot = page.locator("#traces .plot")
    plot.evaluate("plot => Plotly.relayout(plot, {'xaxis.range': [0, 100]}).then(() => {})")
    scrub(page, 1000)
    low, high = plot.evaluate("plot => plot.layout.xaxis.range")
    assert low < 1000 < high and high - low == pytest.approx(100)
    assert page.is_visible("#traces .cursor")


def test_the_dot_in_state_space_stays_on_the_plot_as_it_turns(page, learner):
    """At rest on food the circuit sits on that regime's equilibria, which Plotly draws."""
    life = animat.record(learner)
    scrub(page, life.time[(life.food == 1) & (life.temperature < 0) & (life.t > 75)].iloc[-1])
    stage, places = page.locator("#space .stage"), []
    stage.scroll_into_view_if_needed()

    def where(colour, style=None):
        image = Image.open(io.BytesIO(stage.screenshot(style=style))).convert("RGB")
        return np.argwhere(np.abs(np.array(image, int) - colour).max(axis=2) < 25)

    for _ in range(2):
        # A median, since the blurred edge of an orange branch has the dot's colour too.
        places.append(np.median(where((255, 215, 94)), axis=0))
        cold_food = where((0, 158, 115), "#space .stage > canvas { display: none }")
        assert np.linalg.norm(cold_food - places[-1], axis=1).min() < 4
        box = stage.bounding_box()
        page.mouse.move(box["x"] + 20, box["y"] + 20)
        page.mouse.down()
        page.mouse.move(box["x"] + 90, box["y"] + 20, steps=3)
        page.mouse.up()
    assert np.linalg.norm(places[0] - places[1]) > 8
    before = pictures(page)["space"]
    page.get_by_label("z axis").select_option("output_1")
    page.evaluate(FRAMES)
    assert pictures(page)["space"] != before


def test_lives_and_interventions_can_be_switched(page, learner):
    page.select_option("#condition", "no poison")
    life = animat.record(learner)
    scrub(page, life.time[life.food == -1].iloc[1])
    assert readouts(page)["food"] == 0
    assert page.text_content("#world .key") == "food"
    page.select_option("#life", "2")
    page.select_option("#condition", "intact")
    scrub(page, 0)
    assert "cold environment" in page.text_content("#status")


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 360")
    assert min(card.bounding_box()["width"] for card in page.locator("main .card").all()) > 320


def test_a_valency_run_shows_its_table_and_its_champions(visit, tmp_path):
    run = animat.evolve("valency", drives=2, episodes=200, generations=5)
    shown = animat.view(run, out=tmp_path)
    page = visit(shown.files[0])

    def table():
        cells = np.array(page.locator("#tables td").all_text_contents(), float)
        return cells.reshape(2, 3, 10).transpose(0, 2, 1)

    assert (table() == 1).all()
    page.keyboard.press("End")
    np.testing.assert_allclose(table(), shown.film.takes[0].tables.values[-1], 0.005, 0.005)
    page.locator("#champion").fill("2")
    assert page.text_content("#generation") == "generation 2"
    (champion,) = (take for take in shown.film.takes if take.generation == 2)
    np.testing.assert_allclose(table(), champion.tables.values[-1], 0.005, 0.005)
    assert page.problems == []


class Hostile(animat.Task):
    """It draws nothing, and all its names are markup."""

    name = HOSTILE
    sensors = (HOSTILE, "__proto__")
    motors: ClassVar = {HOSTILE: 0}

    class Trial(NamedTuple):
        duration: float

    class World(NamedTuple):
        x: float

    def lifetime(self, rng, stage, index):
        yield self.Trial(rng.uniform(10, 20))

    def sense(self, world, trial, t):
        return animat.lanes.sin(t), world.x

    def act(self, world, trial, t, motors):
        return self.World(motors[0])

    def measure(self, world, trial):
        return {HOSTILE: world.x}

    def environment(self, trial):
        return HOSTILE

    def events(self, senses):
        return {HOSTILE: senses[HOSTILE] > 0}


def test_names_stay_text_in_a_notebook_for_a_task_that_draws_nothing(visit, tmp_path):
    circuit = animat.Circuit([[1]], [0], [1], {HOSTILE: [3], "__proto__": [0.1]})
    cell = tmp_path / "notebook.html"
    cell.write_text(animat.view(animat.Agent(Hostile(), circuit))._repr_html_(), "utf-8")
    page = visit(cell)
    frame = page.frames[1]
    panels = [card.get_attribute("id") for card in frame.locator("main .card").all()]
    assert panels == ["circuit", "machine", "traces", "space"]
    for part in "h1", "#status", "#condition", "#moments", *(f"#{panel}" for panel in panels):
        assert HOSTILE in frame.text_content(part), part
    assert page.problems == []
