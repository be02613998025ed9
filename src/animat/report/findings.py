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

LEARNER = 0.9  # the least share of right choices
_MOST = 0.75  # "most choices", well clear of the half that a coin reverses
_NEGLIGIBLE = 0.01  # of fitness


def listed(words: Iterable[object]) -> str:
    *most, last = map(str, words)
    return f"{', '.join(most)} and {last}" if most else last


def _share(row: Any, column: str) -> str:
    interval = "" if np.isnan(row.low) else f" [{row.low:.1%}, {row.high:.1%}]"
    return f"{row[column]:.1%}{interval}"


def has_memory(learning: pd.DataFrame, options: int) -> bool:
    """Whether choices beat a guess by enough for there to be a memory to look for."""
    return bool(learning.set_index("moment").right["after learning"] > 1 / options + 0.1)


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


def on_transplants(transplants: pd.DataFrame, circuit: Circuit) -> str:
    def named(row: Any) -> str:
        return f"neuron{'s' * (' ' in row.neurons)} {listed(row.neurons.split())}"

    moved = transplants[transplants["count"] > 0]
    single = moved[moved["count"] == 1].nlargest(1, "follows_donor").iloc[0]
    enough = moved[moved.follows_donor >= _MOST].sort_values(
        ["count", "follows_donor"], ascending=[True, False]
    )
    slowest = int(circuit.time_constants.argmax()) + 1
    if enough.empty:
        whole = moved.iloc[-1].follows_donor
        return (
            f"No transplant reverses most choices: even the whole circuit's reverses {whole:.0%}."
        )
    best = enough.iloc[0]
    effect = f"reverses {_share(best, 'follows_donor')} of choices"
    if best["count"] == 1:
        speed = (
            "the slowest"
            if best.neurons == str(slowest)
            else f"not the slowest, which is {slowest}"
        )
        return f"The memory is in {named(best)} ({speed}): transplanting its state alone {effect}."
    return (
        f"The memory is shared by {named(best)}: transplanting them {effect}, while the best "
        f"single one, {named(single)}, reverses {single.follows_donor:.0%}."
    )


def on_forgetting(forgetting: pd.DataFrame) -> str:
    parts = []
    for name, rows in forgetting.groupby("environment"):
        if (lost := rows[rows.right < _MOST]).empty:
            parts.append(f"{name} is kept for at least {rows.delay.max():,g}")
        else:
            parts.append(f"{name} has faded by {lost.delay.iloc[0]:,g}")
    return (
        f"With every sensor at 0, the memory of {listed(parts)} units of time. "
        f"Faded means that under {_MOST:.0%} of trials have the right choice."
    )


def on_reconditioning(pairings: pd.DataFrame) -> str:
    parts, working = [], 0
    for name, rows in pairings.groupby("paired"):
        if (done := rows[rows.reversed >= _MOST]).empty:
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
        + (", so the agent hardly minds." if abs(row.change) < _NEGLIGIBLE else ", so it matters.")
        for row in rows
    ]


def on_lesions(lesions: pd.DataFrame) -> str:
    fitness = lesions[lesions.measure == "fitness"]
    spare = fitness.change >= -_NEGLIGIBLE * abs(fitness.value - fitness.change)
    cuts = fitness.kind == "connection"
    names = list(fitness.name[spare & ~cuts])
    parts = f"It can do without {listed(names)}" if names else "It needs every neuron and sensor"
    return (
        f"{parts}. Of {cuts.sum()} connections cut one at a time, {(spare & cuts).sum()} cost "
        f"under {_NEGLIGIBLE:.0%} of its fitness."
    )


def on_cycle(cycle: SearchCycle, sensors: Sequence[str], barren: bool) -> str:
    opening = "With nothing to find" if barren else "Left to run"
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
    parts = []
    for title, diagram in diagrams.items():
        for low, high, stable in diagram.intervals:
            if stable != 1:
                count = {0: "no stable equilibrium", 2: "two stable states"}.get(
                    stable, f"{stable} stable states"
                )
                where = "" if title == diagram.vary else f" ({title})"
                parts.append(f"{count} for {diagram.vary} from {low:.3g} to {high:.3g}{where}")
    text = (
        f"The circuit has {listed(parts)}, and elsewhere one stable state."
        if parts
        else (
            "The circuit is never bistable: it has one stable equilibrium throughout each regime."
        )
    )
    if not all(diagram.complete for diagram in diagrams.values()):
        text += " The search was not complete, so there may be more equilibria."
    return text


def on_attractors(attractors: pd.DataFrame) -> str:
    cycles = [
        f"of period {row.period:.4g} ({row.regime})"
        for row in attractors.dropna(subset="period").itertuples()
    ]
    text = f"With its inputs held it has a limit cycle {listed(cycles)}. " if cycles else ""
    if attractors.from_life.isna().all():
        return text.strip()
    if (
        unvisited := attractors[(attractors.from_life == 0) & (attractors.kind != "none reached")]
    ).empty:
        return text + "Wherever life meets these inputs, it enters the basin of every attractor."
    places = listed(f"a {row.kind} at {row.inputs}" for row in unvisited.itertuples())
    return text + f"No state sampled from life leads to {places}."


def on_chaos(exponent: Exponent, inputs: str) -> str:
    value, error = exponent
    verdict = "chaotic" if value > max(3 * error, 1e-3) else "not chaotic"
    size = f"the largest Lyapunov exponent is {value:.4f} ± {error:.4f}"
    return f"With inputs held ({inputs}) it is {verdict}: {size}."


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
        return f"{text} has no two states that lead to different choices."
    return f"{text} {'fits' if interactive.fits else 'does not fit'}: it {_described(interactive)}."
