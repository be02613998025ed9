"""Which analyses a circuit gets, in the order that a report tells them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from animat import experiments as run
from animat.circuit import Circuit
from animat.experiments import Experiment, memory
from animat.report import experiments as figures
from animat.report import findings as say
from animat.report.circuit import circuit_figure
from animat.report.dynamics import bifurcation_figure, phase_plane_figure, projection_figure
from animat.report.machine import machine_figure
from animat.report.page import Table
from animat.report.style import Exhibit
from animat.runs.agent import Agent
from animat.simulation import Task
from animat.simulation.lifetimes import affordable
from animat.simulation.mistakes import explained
from animat.simulation.rows import numbered
from animat.workflows.portrait import circuit_figures
from animat.workflows.regimes import landscape

Tell = Callable[[str], None]
_LIVES_RECORDED, _TRIALS_RECORDED, _ROWS_IN_A_TRIAL = 16, 12, 300


@dataclass
class Notes:
    sentences: list[str] = field(default_factory=list)
    evidence: list[Table | Exhibit] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)

    def add(self, sentence: str, *evidence: Table | Exhibit, **data: Any) -> None:
        self.sentences += filter(None, [sentence])
        self.evidence += evidence
        self.data |= data


def _scores(notes: Notes, experiment: Experiment) -> None:
    scores = experiment.run().scores()
    frame = pd.DataFrame(
        [(name, *value) for name, value in scores.items()],
        columns=["measure", "mean", "low", "high"],
    )
    fitness = scores["fitness"]
    text = f"On {len(experiment.lifetimes):,} fresh lifetimes its fitness is {fitness}."
    if fitness.high - fitness.low < 1e-9:
        text = f"Its fitness is {fitness.mean:.4f}, the same in every life."
    notes.add(
        text,
        Table.of("Scores", "Means over scored trials, with 95% intervals.", frame),
        scores=frame,
    )


def _memory(notes: Notes, experiment: Experiment) -> None:
    learning, moved = memory.survey(experiment)
    if learning is None:
        return
    text = say.on_learning(learning, len(memory.options(experiment.task)))
    caption = "The share of choices that suit the environment. At a change, a learner is misled."
    notes.add(text, Table.of("Learning", caption, learning), learning=learning)
    if moved is None:
        return
    text = say.on_transplants(moved, experiment.circuit, experiment.task.motors.values())
    method = (
        "As a trial starts, these neurons take their states from a life in another environment."
    )
    notes.add(text, figures.transplant_figure(moved, f"{text} {method}"), transplants=moved)
    waits = run.forgetting(experiment)
    notes.add(
        text := say.on_forgetting(waits), figures.forgetting_figure(waits, text), forgetting=waits
    )
    if experiment.task.dissection().pairings:
        paired = run.reconditioning(experiment)
        text = say.on_reconditioning(paired)
        method = "After learning otherwise, it has its sensors held at the cue and the reward."
        notes.add(
            text, figures.reconditioning_figure(paired, f"{text} {method}"), reconditioning=paired
        )


def _interventions(notes: Notes, experiment: Experiment) -> None:
    task = experiment.task
    plan = task.dissection()
    if plan.start_map:
        maps = run.start_maps(experiment)
        text = say.on_start_maps(maps)
        changes = (
            say.listed(f"{k} = {v:g}" for k, v in plan.start_map.changes.items())
            if plan.start_map.changes
            else ""
        )
        caption = f"{text} The mapped trial has {changes}." if changes else text
        notes.add(
            text, figures.start_map_figure(maps, plan.start_map.reads, caption), start_maps=maps
        )
    if plan.variants:
        worlds = run.variants(experiment)
        table = Table.of(
            "Changed worlds",
            "Each score, and its change on the same lives.",
            worlds.drop(columns="kind"),
        )
        notes.add(" ".join(say.on_variants(worlds)), table, variants=worlds)
    lives = experiment.lives[: affordable(len(experiment.lifetimes), experiment.circuit.neurons)]
    lesions = run.lesions(experiment.scripting(lives))
    notes.add(
        text := say.on_lesions(lesions), figures.lesion_figure(lesions, text), lesions=lesions
    )
    if plan.barren is not None or not task.sensors:
        cycle = run.search_cycle(experiment)
        text = say.on_cycle(cycle, task.sensors, bool(plan.barren))
        notes.add(text, figures.cycle_figure(cycle, task.sensors, text), cycle=cycle)


def _machines(notes: Notes, experiment: Experiment) -> None:
    plain, interactive = run.state_machines(experiment)
    text, best = say.on_machines(plain, interactive), run.best_machine(plain, interactive)
    key = (
        "Each state is a region of neural state, and arrows are changes of input. Inputs that "
        "leave a state as it is, and rare ones, are only in the data file."
    ) + best.interactive * " In a dashed state, circuit and world steer each other."
    both = {"plain": plain, **({"interactive": interactive} if interactive else {})}
    fidelity = pd.concat(
        {name: m.fidelity for name, m in both.items()}, names=["machine"]
    ).reset_index(0)
    tested = (
        "On held-out lives. For choices, the machine runs from birth on the inputs alone. A "
        "plain one must also drive the body, and reach the agent's outcome."
    )
    confirmed = (
        "The circuit was placed in each state, with its senses held as they had been, for as "
        "long again. stays is how often it was still there: little, in a state that it passes by."
    ) + best.remembers * " In fresh trials from there, chooses_so is how often it chose as listed."
    shown = best.states.loc[:, :"visits"].replace("", None).dropna(axis=1, how="all")
    notes.add(
        text,
        machine_figure(best, f"{text} {key}"),
        Table.of("The machine's fidelity", tested, fidelity),
        Table.of("The machine's states", confirmed, shown),
        machines=both,
        machine_fidelity=fidelity,
        machine_states=best.states,
    )


def _trajectories(experiment: Experiment, lives: pd.DataFrame) -> dict[str, Any]:
    """A typical scored trial in each environment, and one in which the environment has changed."""
    trials = [rows for _, rows in lives.groupby(["lifetime", "trial"])]
    outcome = experiment.run()
    chosen: dict[str, int] = {}
    moments = memory.moments(experiment.lifetimes)
    for i, name in enumerate(outcome.environments):
        if experiment.lifetimes.scored[i] and outcome.choices[i] in (name, ""):
            chosen.setdefault(f"{name} trial".strip(), i)
        elif moments["at a change"][i] and name and not any("change" in title for title in chosen):
            chosen[f"a change to {name}"] = i
    states = numbered("state", experiment.circuit.neurons)
    titles = sorted(chosen, key=lambda title: (not title.endswith("trial"), title))[:4]
    return {title: trials[chosen[title]][states].dropna().to_numpy() for title in titles}


def _dynamics(
    notes: Notes,
    circuit: Circuit,
    task: Task | None,
    lives: pd.DataFrame | None,
    paths: dict[str, Any],
    seed: int,
) -> None:
    found = landscape(circuit, task, lives, seed)
    text, diagrams = say.on_bistability(found.diagrams), found.diagrams
    diagram = bifurcation_figure(diagrams, found.telling)
    first = next(iter(diagrams.values())).vary
    alike = {title: each for title, each in diagrams.items() if each.vary == first}
    points = pd.DataFrame(
        [
            (title, each.vary, point.kind, point.value)
            for title, each in diagrams.items()
            for point in each.points
        ],
        columns=["regime", "varied", "kind", "value"],
    )
    figures_ = [
        replace(diagram, caption=f"{text} {diagram.caption}"),
        projection_figure(alike, paths),
    ]
    notes.add(text, *figures_, diagrams=diagrams, bifurcation_points=points)
    if len(points):
        notes.add(
            "", Table.of("Bifurcations", "Where equilibria appear or lose stability.", points)
        )
    caption = (
        "With the inputs held at typical values for each regime: the share of starts that reach "
        "each attractor, from random states and from states that life holds at such inputs. "
        "The data file has every neuron's state."
    )
    table = Table.of(
        "Attractors", caption, found.attractors.iloc[:40, :6].dropna(axis=1, how="all")
    )
    notes.add(say.on_attractors(found.attractors), table, attractors=found.attractors)
    plane = [phase_plane_figure(found.plane)] if found.plane else []
    notes.add(
        say.on_chaos(found.lyapunov, found.attractors.inputs[0]), *plane, lyapunov=found.lyapunov
    )


def bare_circuit(notes: Notes, circuit: Circuit, seed: int, tell: Tell) -> None:
    tell("dynamics")
    _dynamics(notes, circuit, None, None, {}, seed)
    notes.add("", circuit_figure(circuit, {}))


def agent(
    notes: Notes, subject: Agent, lifetimes: int, seed: int, threads: int | None, tell: Tell
) -> None:
    task, circuit = subject.task, subject.circuit
    tell("experiments")
    experiment = Experiment(subject, lifetimes, seed, threads=threads)
    with explained(task.name):
        _memory(notes, experiment)
        _scores(notes, experiment)
        _interventions(notes, experiment)
        if task.sensors:
            tell("state machine")
            _machines(notes, experiment)
        tell("dynamics")
        few = experiment.scripting(
            life[:_TRIALS_RECORDED] for life in experiment.lives[:_LIVES_RECORDED]
        )
        lives = few.record(max(1, int(few.lifetimes.steps.mean()) // _ROWS_IN_A_TRIAL))
        _dynamics(notes, circuit, task, lives, _trajectories(few, lives), seed)
    notes.add("", *circuit_figures(subject, seed))
