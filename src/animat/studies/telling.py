"""What a study's report says and shows, in order."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from animat.report import study as shown
from animat.report.comparison import comparison_figure
from animat.report.page import Page, Table
from animat.studies import tables
from animat.studies.jobs import RESULT
from animat.studies.plan import MOST_EXAMINED
from animat.workflows.families import family_of

if TYPE_CHECKING:
    from animat.studies.results import Study

_MOST_ROWS = 60  # of a table; its file has them all


def sentences(study: Study) -> list[str]:
    plan, best = study.plan, study.best_run
    rules = {shown.rule(plan.bars(each)) for each in plan.conditions}
    lines = [shown.finding(study.summary, plan.compare[0]), *sorted(filter(None, rules))]
    lines += shown.on_effects(study.effects, plan.compare[0])
    lines.append(f"The best agent is in {study.folder / best.folder}. {study.scores.verdict}")
    finished = sum(1 for _ in study.folder.glob(f"runs/*/*/{RESULT}"))
    if (others := finished - len(study.ranked)) > 0:
        lines.append(f"Left out, since this plan does not name them: {others:,} finished runs.")
    if study.failed:
        first = study.runs[study.runs.error != ""].iloc[0]
        lines.append(
            f"{study.failed:,} of {len(study.runs):,} runs failed, and are left out of these "
            f"figures; repeat the command to retry them. In {first.folder}: {first.error}"
        )
    return lines


def conditions(study: Study) -> Table:
    measures = dict.fromkeys([*study.plan.compare, *study.measures])
    sizes = sorted({study.plan.test_of(each).lifetimes or 0 for each in study.plan.conditions})
    size = " to ".join(dict.fromkeys(f"{sizes[end]:,}" for end in (0, -1)))
    caption = f"Means over seeds, with 95% intervals. Each agent was tested on {size} fresh lives."
    return Table("Conditions", caption, shown.rows(study.summary, measures, _MOST_ROWS))


def page(study: Study) -> Page:
    done = study.runs[study.runs.error == ""]
    drawn = done[done.condition.isin(done.condition.unique()[: shown.MOST_DRAWN])]
    names = list(drawn.condition.unique())
    evidence: list[Any] = [conditions(study)]
    if len(study.factors) > 1:
        evidence.append(shown.grid_figure(done, study.summary, study.factors, study.plan.compare))
    evidence.append(shown.outcomes_figure(drawn, study.summary, study.plan.compare))
    if len(study.effects):
        caption = (
            "Each condition minus a baseline that differs in one factor, with a 95% interval "
            "that is not corrected for the number of comparisons. Hedges' g is the difference "
            "in standard deviations."
        )
        evidence.append(Table.of("Effect sizes", caption, study.effects[:_MOST_ROWS]))
    if (stages := max(c.config.task.stages for c in study.plan.conditions)) > 1:
        evidence.append(shown.stages_figure(drawn, stages))
    caption = "Means over seeds, with 95% intervals. A run that has ended keeps its last value."
    evidence.append(comparison_figure("curves", "Evolution", caption, study.curves(names)))
    if "attractors" in done:
        caption = (
            f"The first {MOST_EXAMINED} seeds of each condition. The memory is the fewest "
            "neurons whose transplant reverses most choices. Attractors are counted with "
            "every input at 0."
        )
        circuits = tables.circuits_table(done)[:_MOST_ROWS]
        evidence.append(Table.of("The evolved circuits", caption, circuits))
        if (examined := drawn.dropna(subset="attractors")).size:
            found = [study.job(row).result() or {} for row in examined.itertuples()]
            evidence.append(shown.circuits_figure(examined, [r["anatomy"] for r in found]))
    evidence.append(Table("The best agent, tested again", study.scores.method, study.scores.rows()))
    evidence += family_of(study.best.task).figures(study.best, 0, study.threads)
    flat = [each.config.flat() for each in study.plan.conditions]
    common = {k: v for k, v in flat[0].items() if all(f.get(k) == v for f in flat)}
    finding, *details = sentences(study)
    seeds = len(study.plan.seeds)
    count = f"{len(flat):,} condition{'s' * (len(flat) > 1)}"
    title = f"animat study: {count} by {seeds:,} seed{'s' * (seeds > 1)}"
    return Page(title, finding, details, evidence, common | {"seed": study.plan.seeds[:100]})
