"""Izquierdo & Harvey (2007): the 45 runs of section 4.1, and the study of their best agent."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from animat.papers import izquierdo2007_agent as one_agent
from animat.papers.claims import Check, Claims, Request, at_least, at_most, require_no_failures
from animat.report.fitness import fitness_figure
from animat.report.page import Table
from animat.report.progress import Progress
from animat.report.style import Exhibit
from animat.runs import folder
from animat.runs.agent import AGENT_FILE, Agent
from animat.search.problem import Floats
from animat.statistics import median, proportion
from animat.studies.results import Study
from animat.studies.studying import run_study
from animat.tasks import Thermotaxis
from animat.workflows.evolving import history_frame
from animat.workflows.testing import test

LAST = Thermotaxis.stages
_AROUND = 5  # generations on each side of a change of stage
_STAND_IN = "learner-4"
_FIGURES = {  # the paper's number for each of ours
    "paths": "1A",
    "circuit": "1B",
    "stages": "2A",
    "fitness": "2B",
    "traces": "3",
    "start_maps": "4",
    "bifurcations": "5A",
    "projection": "5B",
    "machine": "5C",
}


def _plan(request: Request) -> dict[str, Any]:
    return {
        "task": {"name": "thermotaxis"},
        "paper": True,
        "search": {"generations": 300} if request.quick else {},
        "grid": {"neurons": [3, 4, 5]},
        "seeds": 3 if request.quick else 15,
        "first_seed": request.seed,
        "test": {"lifetimes": 100 if request.quick else 1000},
        "success": {"stage": LAST},
    }


def _drops(histories: Sequence[Floats], stage: int) -> Iterator[float]:
    """How far the best fitness fell on entering `stage`, in each run that did."""
    for history in histories:
        if entry := int(np.argmax(history[:, 0] >= stage)):
            before, after = history[:entry, 1], history[entry:, 1]
            yield before[-_AROUND:].mean() - after[:_AROUND].mean()


def evolution_checks(histories: Mapping[int, Sequence[Floats]]) -> dict[str, list[Check]]:
    """Section 4.1, from the runs of each size."""

    def reaching(neurons: int, rule: str, fewest: int, most: int) -> list[Check]:
        reached = [history[:, 0].max() == LAST for history in histories[neurons]]
        measure = f"share of runs ({sum(reached)} of {len(reached)})"
        holds = fewest * len(reached) <= 15 * sum(reached) <= most * len(reached)
        return [Check(measure, proportion(reached), rule, holds)]

    def drop(stage: int) -> Check:
        drops = list(_drops([each for runs in histories.values() for each in runs], stage))
        measure = f"median drop on entering stage {stage}, in {len(drops)} runs"
        if stage == LAST:
            return at_most(measure, median(drops), 0.03)
        return Check(measure, middle := median(drops), "above 0.03", middle.mean > 0.03)

    return {
        "No 3-neuron run reaches the last stage": reaching(3, "0 of 15", 0, 0),
        "Several 4-neuron runs do": reaching(4, "at least 2 of 15", 2, 15),
        "Most 5-neuron runs do": reaching(5, "at least 8 of 15", 8, 15),
        "Fitness drops at every stage change but the last": list(map(drop, range(2, LAST + 1))),
    }


def _the_test(study: Study, row: Any, request: Request) -> tuple[list[Check], Table]:
    """Section 4.2, with both readings of what poison adds to success."""
    agent, options = study.agent(row), one_agent.test_options(request, full=True)
    scores = test(agent, protocols="paper", **options)
    literal = test(agent, protocols="paper", settings={"poison_score": -1}, **options)["success"]
    checks = [
        at_least(f"success of seed {row.seed}", scores["success"], 0.9781),
        Check("the same, if poison counts -1", literal, "", None),
    ]
    return checks, Table("The best 4-neuron agent's test", scores.method, scores.rows())


def _agents(
    agents: Mapping[str, Agent], request: Request, dissection: Any
) -> tuple[dict[str, list[Check]], dict[str, Exhibit], Table]:
    """The checks and figures of the first agent, and how many of them all each claim holds for."""
    line, found = Progress(request.progress), {}
    for done, (name, agent) in enumerate(agents.items()):
        line.update(f"dissecting {name}", done / len(agents), now=True)
        found[name], report = one_agent.examine(agent, request, None if done else dissection)
        if not done:
            checks, figures = found[name], report.figures
    line.clear()
    holds = {
        claim: [all(c.holds for c in each[claim]) for each in found.values()] for claim in checks
    }
    measure = f"share of the {len(agents)} successful agents for which it holds"
    checks = {
        claim: [*own, *[Check(measure, proportion(holds[claim]), "", None)] * (len(agents) > 1)]
        for claim, own in checks.items()
    }
    marks = ([claim, *("yes" if each else "no" for each in row)] for claim, row in holds.items())
    caption = "Whether each claim holds for each agent, named by its neurons and seed."
    return checks, figures, Table("Every successful agent", caption, [["claim", *agents], *marks])


def reproduce(request: Request) -> tuple[Claims, list[Table | Exhibit]]:
    out, where = request.out, (request.scheduler, request.threads, request.progress)
    study = run_study(_plan(request), request.settings, out / "study", *where)
    require_no_failures(dict(study.runs.query("error != ''")[["folder", "error"]].to_numpy()))
    ranked = study.ranked
    successful = ranked[ranked.successful].sort_values("neurons", kind="stable")
    chosen = (successful if len(successful) else ranked).iloc[0]
    job = study.job(chosen)
    study.agent(chosen).save(out / AGENT_FILE)

    agents = {f"{row.neurons}/{row.seed}": study.agent(row) for _, row in successful.iterrows()}
    subject = f"the {chosen.neurons}-neuron agent of seed {chosen.seed}"
    notes = [
        f"Claims about the paper's one agent are judged on our smallest successful: {subject}."
    ]
    if not agents and request.quick:
        agents = {_STAND_IN: Agent.load(_STAND_IN)}
        notes = [
            f"No run this short reached the last stage, so the bundled {_STAND_IN} stands in for "
            "Figs. 1 and 3 to 5, and for the claims after the fifth."
        ]
    elif not agents:
        agents = {f"{chosen.neurons}/{chosen.seed}": study.agent(chosen)}
        notes = [f"No run reached the last stage. The fittest stands in: {subject}."]
    dissection = folder.beside(out, next(iter(agents.values())), "dissection")
    agent_checks, figures, each_agent = _agents(agents, request, dissection)
    test_checks, test_table = _the_test(study, ranked[ranked.neurons == 4].iloc[0], request)
    histories = {
        each.levels["neurons"]: [run.history() for run in study.jobs[each.name]]
        for each in study.plan.conditions
    }
    checks = evolution_checks(histories)
    checks |= {"The best 4-neuron agent scores 98.81%": test_checks} | agent_checks

    course = fitness_figure(history_frame(job.history()), [], job.condition.search.gate, [])
    course = replace(course, caption=f"The run that gave {subject}. {course.caption}")
    figures |= {"stages": study.report.figures["stages"], "fitness": course}
    numbered = [
        replace(shown, name=f"figure_{number}", title=f"Fig. {number}: {shown.title}")
        for name, number in _FIGURES.items()
        if (shown := figures.get(name))
    ]
    notes.append(f"The folders study and {dissection.name} hold fuller reports.")
    return Claims(checks, request.quick, notes), [*numbered, test_table, each_agent]
