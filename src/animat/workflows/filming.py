"""The film of a CTRNN agent: its lives, its interventions and its ancestors."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from animat import dynamics
from animat import experiments as run
from animat.errors import InputError
from animat.experiments import Experiment, Machine, Outcome, memory
from animat.experiments.lesioning import mean_readings
from animat.experiments.thinning import thinned
from animat.report import findings as say
from animat.report.behaviour import trace_labels
from animat.report.film import INTACT, Film, Moment, Scene, Take
from animat.runs.agent import Agent
from animat.simulation import Task
from animat.simulation.lifetimes import Lifetimes, draw
from animat.simulation.recording import noiseless_senses, situation, world_column
from animat.simulation.rows import numbered
from animat.workflows.regimes import regimes

Intervention = Callable[[Experiment], Experiment]

_LIFETIMES_STUDIED = 100  # for the finding and the state machine
_MOST_TRIALS, _MOST_STEPS = 100, 10**6  # of a life that is shown
_MOST_VALUES, _FEWEST_ROWS, _MOST_ROWS = 1_300_000, 400, 4000  # in the film; and in a take
_INTACT_SHARE, _CHAMPION_SHARE = 3, 2  # of the rows, where an intervention has 1
_MOST_LESIONS = 4  # of each kind


def _opening(task: Task, life: list[Any]) -> list[Any]:
    steps = np.cumsum([trial.duration / task.dt for trial in life[:_MOST_TRIALS]])
    return life[: max(1, int((steps <= _MOST_STEPS).sum()))]


def _lives(task: Task, count: int, seed: int) -> list[list[Any]]:
    """The first is the life that `animat.record` gives for this seed."""
    lives = draw(task, count, ("record", seed)).as_lists(task)
    return [life for i, life in enumerate(lives) if task.noise or life not in lives[:i]]


def _staged(
    agent: Agent, life: list[Any], index: int, seed: int, threads: int | None
) -> Experiment:
    experiment = Experiment(agent, 1, seed, threads=threads)
    trials = _opening(agent.task, life)
    experiment.lifetimes = Lifetimes.of(agent.task, [trials], ("record", seed, index))
    return experiment


def _usual_interventions(study: Experiment) -> dict[str, Intervention]:
    task, circuit, means = study.task, study.circuit, mean_readings(study)

    def changing(fields: Mapping[str, float]) -> Intervention:
        return lambda experiment: experiment.changing(fields)

    def holding(channel: str) -> Intervention:
        return lambda experiment: experiment.holding({channel: means[channel]})

    worlds = list(task.dissection().variants.items())[:_MOST_LESIONS]
    slowest = sorted(np.argsort(-circuit.time_constants, kind="stable")[:_MOST_LESIONS] + 1)
    return (
        {name: changing(fields) for name, fields in worlds}
        | {f"{name} held still": holding(name) for name in task.sensors[:_MOST_LESIONS]}
        | {f"neuron {i} held still": holding(f"output_{i}") for i in slowest}
    )


def _decided(task: Task, present: tuple[Any, Any], choice: str, rows: int) -> int:
    """The row from which a trial's choice stands."""
    undecided = np.broadcast_to(task.choice(*present)[choice], rows) == 0
    if not undecided.any():  # it stood by default, and so is only sure once the measures settle
        measures = np.array([np.broadcast_to(m, rows) for m in task.measure(*present).values()])
        undecided = (measures != measures[:, -1:]).any(axis=0)
    return min(int(np.flatnonzero(undecided).max(initial=-1)) + 1, rows - 1)


def _scenes(task: Task, rows: pd.DataFrame, outcome: Outcome) -> Iterator[Scene]:
    trials = [trial for _, trial in rows.groupby("trial")]
    for i, trial in enumerate(trials):
        environment, choice = outcome.environments[i], outcome.choices[i]
        first, stop = trial.index[0], trial.index[-1] + 1
        present = situation(task, trial)
        title = f"Trial {i + 1} of {len(trials)}"
        scene = Scene(first, stop, title, environment, task.draw(*present))
        if choice:
            decided = first + _decided(task, present, choice, len(trial))
            right = bool(choice == environment)
            scene = scene._replace(result=f"chose {choice}", right=right, decided=decided)
        yield scene


def _moments(scenes: list[Scene], events: Mapping[str, Any]) -> list[Moment]:
    moments = [Moment(on.argmax(), f"first {k}", "event") for k, on in events.items() if on.any()]
    waiting = True
    for before, scene in zip([scenes[0], *scenes], scenes, strict=False):
        if scene.environment != before.environment:
            moments.append(Moment(scene.first, f"change to {scene.environment}", "change"))
            waiting = True
        if waiting and scene.right:
            moments.append(Moment(scene.decided, "first right choice", "choice"))
            waiting = False
    return sorted(moments)


def _take(
    experiment: Experiment,
    machine: Machine | None,
    rows: int,
    number: int,
    condition: str = INTACT,
    generation: int | None = None,
) -> Take:
    task, n = experiment.task, experiment.circuit.neurons
    life = experiment.record(-(-int(experiment.lifetimes.steps.sum()) // _MOST_STEPS))
    senses = noiseless_senses(task, life, experiment.lifetimes.channels)
    events = {k: np.broadcast_to(on, len(life)) != 0 for k, on in task.events(senses).items()}
    names = [*task.sensors, *numbered("output", n), *numbered("state", n)]
    world = [world_column(task, field) for field in task.World._fields]
    labels = np.array([life.trial, *events.values()])
    kept = thinned(life[names + world].to_numpy().T, labels, rows)

    life, outcome = life.iloc[kept].reset_index(drop=True), experiment.run()
    scenes = list(_scenes(task, life, outcome))
    states = np.nan_to_num(life[numbered("state", n)].to_numpy(), posinf=0, neginf=0)
    return Take(
        number,
        condition,
        generation,
        fitness=outcome.scores()["fitness"].mean,
        time=life.time.to_numpy(),
        columns={name: life[name].to_numpy() for name in names},
        scenes=scenes,
        moments=_moments(scenes, {name: on[kept] for name, on in events.items()}),
        circuit=experiment.circuit,
        machine_states=machine.regions.of(states) if machine else None,
    )


def _sentences(study: Experiment) -> list[str]:
    learning, moved = memory.survey(study)
    if learning is None:
        fitness = study.run().scores()["fitness"].mean
        return [f"This agent's fitness is {fitness:.4g}, over {len(study.lifetimes)} fresh lives."]
    sentences = [say.on_learning(learning, len(memory.options(study.task)))]
    if moved is not None:
        sentences.append(say.on_transplants(moved, study.circuit, study.task.motors.values()))
    return sentences


def circuit_film(
    agent: Agent,
    champions: Mapping[int, Agent],
    lifetimes: int,
    seed: int,
    interventions: Mapping[str, Intervention] | None,
    threads: int | None,
    tell: Callable[[str], None],
) -> Film:
    task, circuit = agent.task, agent.circuit
    tell("experiments")
    study = Experiment(agent, _LIFETIMES_STUDIED, seed, threads=threads)
    study = study.scripting(life[:_MOST_TRIALS] for life in study.lives)
    (finding, *details), machine = _sentences(study), None
    if task.sensors:
        tell("state machine")
        try:
            machine = run.best_machine(*run.state_machines(study))
        except InputError as error:
            details.append(f"It has no state machine. {error}")

    tell("recording")
    lives = _lives(task, lifetimes, seed)
    if any(len(_opening(task, life)) < len(life) for life in lives):
        details.append(f"Long lives are cut off at {_MOST_TRIALS} trials or {_MOST_STEPS:,} steps.")
    changes = _usual_interventions(study) if interventions is None else interventions
    count = len(lives) * (_INTACT_SHARE + len(changes)) + _CHAMPION_SHARE * len(champions)
    columns = len(task.sensors) + 2 * circuit.neurons + 5  # with time, machine state and a body
    rows = int(np.clip(_MOST_VALUES / (count * columns), _FEWEST_ROWS, _MOST_ROWS))
    takes = []
    for i, life in enumerate(lives):
        intact = _staged(agent, life, i, seed, threads)
        takes.append(_take(intact, machine, _INTACT_SHARE * rows, i + 1))
        for name, change in changes.items():
            if not isinstance(changed := change(intact), Experiment) or len(changed.lifetimes) != 1:
                raise InputError(
                    f"The intervention {name!r} should return an Experiment of 1 life."
                )
            takes.append(_take(changed, machine, rows, i + 1, name))
    for generation, champion in champions.items():
        ancestor = _staged(champion, _lives(champion.task, 1, seed)[0], 0, seed, threads)
        takes.append(_take(ancestor, None, _CHAMPION_SHARE * rows, 1, generation=generation))

    tell("dynamics")
    lived = pd.concat(pd.DataFrame(take.columns) for take in takes if take.intact)
    diagrams = {
        title: dynamics.bifurcations(circuit, regime.vary, regime.over, regime.inputs)
        for title, regime in regimes(circuit, task, lived).items()
    }
    return Film(
        f"animat view: {task.name}",
        finding,
        details,
        takes,
        trace_labels(task, circuit.neurons),
        task.axes,
        {"seed": seed} | task.model_dump(),
        {name: index % circuit.neurons for name, index in task.motors.items()},
        machine,
        diagrams,
    )
