"""The film of a valency agent: the same competition, tried at each age as its Q-table learns."""

from collections.abc import Mapping

import numpy as np

from animat.report.film import INTACT, Film, Moment, Scene, Tables, Take
from animat.report.valency import EFFECT, MOST_DRIVES
from animat.runs.agent import ValencyAgent
from animat.runs.config import changed_agent
from animat.simulation import Body, Box, Shape
from animat.valency import Valency
from animat.valency.portrait import Showing, growing_up
from animat.valency.world import EFFECTS, STATES
from animat.workflows.testing import test

_LIFETIMES_TESTED, _MOST_INVERSIONS = 100, 12


def _shapes(showing: Showing) -> list[Shape]:
    across = np.linspace(0, 10, len(showing.levels))
    drives = enumerate(showing.levels.T[:MOST_DRIVES])
    # Each is smaller than the last, so that drives at one level can all be seen.
    bodies = [Body(across, levels, 0.45 - 0.1 * i) for i, levels in drives]
    return [Box(0, 10, STATES - 0.5, STATES + 0.5, "good", "sated"), *bodies]


def _stretches(task: Valency, showing: Showing) -> list[tuple[int, int, str]]:
    """The competition's rows, cut wherever the world inverts, and each part's world."""
    rows, worlds = len(showing.levels), task.protocol_names()
    starts = range(0, rows - 1, task.invert_within or rows)
    stops = [*starts[1:], rows]
    return [(start, stops[i], worlds[i % 2]) for i, start in enumerate(starts)]


def _take(
    agent: ValencyAgent, seed: int, life: int, condition: str, generation: int | None
) -> Take:
    task = agent.task
    showings = growing_up(task, np.array(agent.genome), ("view", seed, life))
    moments: list[Moment] = []
    scenes, snapshot_rows, offset = [], [], 0
    for showing in showings:
        title = f"After {showing.episodes:,} episode{'s' * (showing.episodes != 1)}"
        title = title if task.learns else "The competition"
        for start, stop, world in _stretches(task, showing):
            shapes = _shapes(showing._replace(levels=showing.levels[start:stop]))
            first, last = offset + start, offset + stop - 1
            result = f"scores {showing.fitness:.3g}"
            scenes.append(Scene(first, last + 1, title, world, shapes, result, None, first))
            if start and showing is showings[-1] and len(moments) < _MOST_INVERSIONS:
                moments.append(Moment(first, f"change to {world}", "change"))
        snapshot_rows += [offset + step for step in showing.values]
        offset += len(showing.levels)
    levels = np.vstack([showing.levels for showing in showings])
    if (sated := (np.ceil(levels) == STATES).all(axis=1)).any():
        moments.append(Moment(int(sated.argmax()), "first sated", "choice"))
    if len(showings) > 1:
        moments.append(Moment(offset - len(showings[-1].levels), "grown up", "event"))
    tables = Tables(
        np.array([q[:MOST_DRIVES] for showing in showings for q in showing.values.values()]),
        np.searchsorted(snapshot_rows, np.arange(offset), "right") - 1,
        {
            world: [EFFECT[sign * effect] for effect in EFFECTS]
            for world, sign in (("normal", 1), ("inverted", -1))
        },
    )
    return Take(
        life,
        condition,
        generation,
        showings[-1].fitness,
        time=np.arange(offset, dtype=float),
        columns={f"drive {i}": row for i, row in enumerate(levels.T[:MOST_DRIVES], 1)},
        scenes=scenes,
        moments=sorted(moments),
        tables=tables,
    )


def valency_film(
    agent: ValencyAgent,
    champions: Mapping[int, ValencyAgent],
    lifetimes: int,
    seed: int,
    threads: int | None,
) -> Film:
    task = agent.task
    other = task.protocol_names()[1]
    conditions = {INTACT: agent, f"in the {other} world": changed_agent(agent, {}, other)}
    details = []
    if task.learns:
        conditions["learning off"] = changed_agent(agent, {"alpha": 0})
        details.append("Each stretch is the competition, as it would go if it came at that age.")
    if task.drives > MOST_DRIVES:
        details.append(f"The first {MOST_DRIVES} of its {task.drives} drives are shown.")
    takes = [
        _take(each, seed, life, condition, None)
        for life in range(1, lifetimes + 1)
        for condition, each in conditions.items()
    ]
    takes += [_take(each, seed, 1, INTACT, generation) for generation, each in champions.items()]
    scores = test(agent, lifetimes=_LIFETIMES_TESTED, seed=seed, threads=threads, progress=False)
    return Film(
        f"animat view: {task.name}, model {task.model}",
        scores.verdict,
        details,
        takes,
        {name: name for name in takes[0].columns},
        ("tenths of the stretch", "level"),
        {"seed": seed} | task.model_dump(),
    )
