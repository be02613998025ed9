"""The results of a dissection in sentences. Every word that varies is computed from the data."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from animat.circuit import Circuit
from animat.dynamics import Diagram, Exponent
from animat.experiments import Machine, SearchCycle
from animat.experiments.fidelity import DRIVING
from animat.experiments.machine import FITS
from animat.experiments.memory import MOST, has_memory, seat

LEARNER = 0.9  # the least share of right choices
_NEGLIGIBLE = 0.01  # of fitness


def listed(words: Iterable[object]) -> str:
    *most, last = map(str, words)
    return f"{', '.join(most)} and {last}" if most else last


def _share(row: Any, column: str) -> str:
    interval = "" if np.isnan(row.low) else f" [{row.low:.1%}, {row.high:.1%}]"
    return f"{row[column]:.1%}{interval}"


def on_learning(learning: pd.DataFrame, options: int) -> str:
    rows = dict(learning.set_index("moment").iterrows())
    usual = rows["after learning"]
    right = f"its choice is right in {_share(usual, 'right')} of scored trials"
    if not has_memory(learning, options):
        return f"This agent does not learn: {right}, where a guess gets {1 / options:.0%}."
    if not usual.low >= LEARNER:
        return f"This agent learns only in part: {right}, and a learner clears {LEARNER:.0%}."
    if (again := rows.get("just after a change")) is None:
        return f"This agent learns: {right}."
    verb = "learns and re-learns" if again.right >= LEARNER else "learns, but re-learns less well"
    return f"This agent {verb}: {right}, and in {again.right:.1%} of those just after a change."


def on_transplants(transplants: pd.DataFrame, circuit: Circuit, motors: Iterable[int]) -> str:
    def named(row: Any) -> str:
        return f"neuron{'s' * (' ' in row.neurons)} {listed(row.neurons.split())}"

    moved = transplants[transplants["count"] > 0]
    lasting, at_once = seat(transplants, "after_pause"), seat(transplants, "follows_donor")
    if (best := at_once if lasting is None else lasting) is None:
        whole = moved.iloc[-1].follows_donor
        return f"No transplant reverses most choices: the whole circuit's reverses {whole:.0%}."
    effect = (
        f"reverses {_share(best, 'follows_donor')} of choices at once, "
        f"and {best.after_pause:.0%} after a pause of {best.pause:g}"
    )
    if best["count"] == 1:
        slowest = str(circuit.time_constants.argmax() + 1)
        speed = "the slowest" if best.neurons == slowest else f"the slowest is {slowest}"
        text = f"The memory is in {named(best)} ({speed}): transplanting its state alone {effect}."
        if int(best.neurons) - 1 in {i % circuit.neurons for i in motors}:
            text = (
                f"Transplanting {named(best)} alone {effect}. But it drives a motor, so it may "
                "hold only the answer, and not the memory."
            )
    else:
        single = moved[moved["count"] == 1].nlargest(1, "after_pause").iloc[0]
        text = (
            f"The memory is shared by {named(best)}: transplanting them {effect}. The best single "
            f"one, {named(single)}, reverses {single.after_pause:.0%} after the pause."
        )
    if at_once is not None and at_once.neurons != best.neurons and at_once.after_pause < MOST:
        text += f" Transplanting {named(at_once)} sways the next choice, but that does not last."
    return text


def on_forgetting(forgetting: pd.DataFrame) -> str:
    right = forgetting.groupby("delay").right.mean()  # over environments, so a bias is no memory
    halfway = (right.iloc[0] + 1 / forgetting.environment.nunique()) / 2
    opening, kept = "With every sensor at 0, the memory", right >= halfway
    if kept.all():
        return f"{opening} lasts for at least {right.index.max():,g} units of time."
    faded: Any = kept.idxmin()
    text = f"{opening} is half gone by {faded:,g} units of time"
    text += f": {right[faded]:.0%} of choices are right."
    if right[faded:].max() > right[faded] + 0.15 or right.min() < right.iloc[-1] - 0.15:
        text += " Longer waits give uneven results, as they would if the circuit oscillates."
    return text


def on_reconditioning(pairings: pd.DataFrame) -> str:
    parts, working = [], 0
    for name, rows in pairings.groupby("paired"):
        if (done := rows[rows.reversed >= MOST]).empty:
            parts.append(f"towards {name} it reverses at most {rows.reversed.max():.0%} of choices")
        else:
            working += 1
            parts.append(
                f"towards {name} it reverses most within {done.duration.iloc[0]:,g} units of time"
            )
    ways = (
        "no direction"
        if not working
        else "every direction"
        if working == len(parts)
        else f"{working} of {len(parts)} directions"
    )
    return f"Pairing alone reconditions it in {ways}: {listed(parts)}."


def on_start_maps(maps: pd.DataFrame) -> str:
    if (taught := maps.groupby("history").as_taught.mean().dropna()).empty:
        return "Where the agent ends up depends on its start as shown."
    verb = "overrides" if taught.min() >= LEARNER else "does not always override"
    shares = listed(f"{share:.1%} after {name}" for name, share in taught.items())
    return (
        f"Experience {verb} the starting pose: the share of starts that go as taught is {shares}."
    )


def on_variants(variants: pd.DataFrame) -> list[str]:
    rows: Any = variants[variants.measure == "fitness"].itertuples()
    return [
        f"With {row.name}, fitness changes by {row.change:+.3f} [{row.low:+.3f}, {row.high:+.3f}]"
        + ": it "
        + (
            "hardly minds."
            if abs(row.change) < _NEGLIGIBLE
            else "suffers."
            if row.change < 0
            else "gains."
        )
        for row in rows
    ]


def on_lesions(lesions: pd.DataFrame) -> str:
    fitness = lesions[lesions.measure == "fitness"]
    least = _NEGLIGIBLE * abs(fitness.value - fitness.change)
    harms, helps = fitness.change < -least, (fitness.change > least) & ~(fitness.low <= 0)
    cuts = fitness.kind == "connection"
    if not (harms | helps)[~cuts].any():
        return "Holding any neuron or sensor still leaves its fitness as it was: it acts by rote."
    spare, hindering = (list(fitness.name[rows & ~cuts]) for rows in (~harms & ~helps, helps))
    clauses = [f"can do without {listed(spare)}"] if spare else []
    clauses += [f"does better without {listed(hindering)}"] if hindering else []
    every = listed(fitness.kind[~cuts].unique())
    return (
        f"It {listed(clauses) if clauses else f'needs every {every}'}. Of {cuts.sum()} connections "
        f"cut one at a time, {(harms & cuts).sum()} cost over {_NEGLIGIBLE:.0%} of its fitness"
        + (f", and {(helps & cuts).sum()} raise it by as much." if (helps & cuts).any() else ".")
    )


def on_cycle(cycle: SearchCycle, sensors: Sequence[str], barren: bool) -> str:
    opening = "With nothing to find" if barren else "Left to run"
    if cycle.share < 1:
        opening += f", from {cycle.share:.0%} of the starts tried"
    if cycle.kind == "at rest":
        return f"{opening}, its circuit and senses come to rest."
    spans = [
        f"{name} between {values.min():.3g} and {values.max():.3g}"
        for name in sensors
        if np.ptp(values := cycle.life[name].to_numpy()) > 0
    ]
    course = (
        f"falls into a cycle of period {cycle.period:.4g}"
        if cycle.kind == "periodic"
        else "finds no regular cycle"
    )
    return f"{opening}, it {course}{', with ' + listed(spans) if spans else ''}."


def on_bistability(diagrams: Mapping[str, Diagram]) -> str:
    sentences = []
    for title, diagram in diagrams.items():
        spans = [
            f"{stable or 'none'} from {low:.3g} to {high:.3g}"
            for low, high, stable in diagram.intervals
            if stable != 1
        ]
        if spans:
            where = "" if title == diagram.vary else f" ({title})"
            sentences.append(f"over {diagram.vary}{where}, {listed(spans)}")
    text = "The circuit is never bistable: it has one stable equilibrium throughout each regime."
    if sentences:
        text = f"Stable equilibria, where there is not just one: {'; '.join(sentences)}."
    if not all(diagram.complete for diagram in diagrams.values()):
        text += " The search was not complete, so there may be more equilibria."
    return text


def _held(inputs: str) -> str:
    return "with every input at 0" if inputs == "none" else f"at {inputs}"


def on_attractors(attractors: pd.DataFrame) -> str:
    cycles: Any = attractors.dropna(subset="period").drop_duplicates(["inputs", "period"])
    periods = [f"{row.period:.4g} {_held(row.inputs)}" for row in cycles.itertuples()]
    sentences = []
    if periods:
        sentences.append(
            f"Solved exactly, the circuit has a limit cycle of period {listed(periods)}."
        )
    real = attractors[attractors.kind != "none reached"].dropna(subset="from_life")
    unvisited: Any = real[real.from_life == 0]
    if len(unvisited):
        places = listed(f"a {row.kind} {_held(row.inputs)}" for row in unvisited.itertuples())
        sentences.append(f"No state sampled from life leads to {places}.")
    elif real.regime.duplicated().any():
        sentences.append("Where a regime has several attractors, life enters the basin of each.")
    return " ".join(sentences)


def on_chaos(exponent: Exponent, inputs: str) -> str:
    value, error = exponent
    verdict = "chaotic" if value > max(3 * error, 1e-3) else "not chaotic"
    size = f"its largest Lyapunov exponent is {value:z.4f} ± {error:.4f}"
    return f"The circuit is {verdict} {_held(inputs)}: {size}."


def _described(machine: Machine) -> str:
    count, overall = len(machine.states), machine.overall
    shares = [f"{overall[name]:.1%} of {name}s" for name in overall if name != DRIVING]
    memory = ", remembers the environment" if machine.remembers else ""
    return f"has {count} state{'s' * (count > 1)}{memory} and predicts {listed(shares)}"


def on_machines(plain: Machine, interactive: Machine | None) -> str:
    driving = (
        f"Driving the body with fixed movements, it matches the agent in "
        f"{plain.overall[DRIVING]:.1%} of trials."
    )
    if plain.fits:
        return f"A plain finite state machine fits: it {_described(plain)}. {driving}"
    text = (
        f"No plain finite state machine was found that can stand in for the circuit, with "
        f"{FITS:.0%} fidelity. The best {_described(plain)}. {driving}"
    )
    if interactive is None:
        return text
    text += " An interactive machine, which leaves the steering to the circuit,"
    if "choice" not in interactive.overall:
        return f"{text} {_described(interactive)}; the task has no choice to test it on."
    if not interactive.remembers:
        return f"{text} has no two resting states that lead to different choices."
    return f"{text} {'fits' if interactive.fits else 'does not fit'}: it {_described(interactive)}."
