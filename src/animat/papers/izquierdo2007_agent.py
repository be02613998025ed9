"""What Izquierdo & Harvey (2007) claim of their one agent, in sections 4.2 to 4.4."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from animat import dynamics
from animat.experiments import Machine
from animat.experiments.memory import MOST
from animat.papers.claims import Check, Request, at_least, under
from animat.report.page import Page
from animat.runs.agent import Agent
from animat.statistics import Estimate
from animat.workflows.dissecting import dissect
from animat.workflows.testing import test

_UNMEASURED = Estimate(math.nan, math.nan, math.nan)  # as the memory of an agent that has none


def test_options(request: Request, full: bool) -> dict[str, Any]:
    """The study chose its agents on the stream of their own seeds, so this takes another."""
    lifetimes = 200 if request.quick else 10_000 if full else 1000
    seed = request.seed + 10**6
    return {"lifetimes": lifetimes, "seed": seed, "threads": request.threads, "progress": False}


def _exactly(measure: str, count: int, wanted: int) -> Check:
    return Check(measure, Estimate(count, math.nan, math.nan), f"exactly {wanted}", count == wanted)


def _highest(rows: pd.DataFrame | None, column: str) -> Estimate:
    if rows is None or rows.empty:
        return _UNMEASURED
    return Estimate(*rows.nlargest(1, column)[[column, "low", "high"]].iloc[0])


def _slope(agent: Agent, options: Mapping[str, Any]) -> list[Check]:
    scores = test(agent, protocols=["paper", "varied_slope"], **options).protocols
    fixed, varied = (each["success"] for each in scores.values())
    cost = fixed.mean - varied.mean
    margin = math.hypot(fixed.mean - fixed.low, varied.mean - varied.low)
    return [under("success lost", Estimate(cost, cost - margin, cost + margin), 0.01)]


def _slowest_neuron(agent: Agent, transplants: pd.DataFrame | None) -> list[Check]:
    slowest = str(agent.circuit.time_constants.argmax() + 1)
    rows = None if transplants is None else transplants[transplants.neurons == slowest]
    share = _highest(rows, "follows_donor")
    measure = f"choices reversed by neuron {slowest}'s state"
    return [at_least(measure, share, MOST)]


def _pairing(pairings: pd.DataFrame | None) -> list[Check]:
    shares = {
        side: _highest(None if pairings is None else pairings[pairings.paired == side], "reversed")
        for side in ("hot", "cold")
    }
    working = sum(share.mean >= MOST for share in shares.values())
    hot, cold = shares.values()
    measure = (
        f"directions with {MOST:.0%} reversed (to hot {hot.mean:.0%}, to cold {cold.mean:.0%})"
    )
    return [_exactly(measure, working, 1)]


def _fidelity(machine: Machine | None) -> Estimate:
    if machine is None:
        return _UNMEASURED
    rows = machine.fidelity.query("moment == 'overall'")
    return _highest(rows[rows.fidelity == machine.score], "fidelity")


def _cycle(cycle: Any) -> list[Check]:
    low, high = cycle.life.temperature.agg(["min", "max"])
    signs = int(low < 0) + int(high > 0) if cycle.kind == "periodic" else 0
    measure = f"signs of T on a periodic orbit ({cycle.kind}, from {low:.3g} to {high:.3g})"
    return [_exactly(measure, signs, 2)]


def checks(agent: Agent, data: Mapping[str, Any], options: Mapping[str, Any]) -> Any:
    """`data` is the agent's dissection."""
    learning, maps, machines = data["learning"], data["start_maps"], data["machines"]
    poison = data["variants"].query("name == 'no poison' and measure == 'success'").iloc[0]

    def right(moment: str) -> Check:
        share = _highest(learning[learning.moment == moment], "right")
        return at_least(f"first choices right, {moment}", share, 0.9)

    def as_taught(side: str) -> Check:
        # The starts share a few histories, so they are no sample to give an interval from.
        share = _UNMEASURED._replace(mean=maps.as_taught[maps.history == side].mean())
        return at_least(f"starts that go as taught, after {side}", share, 0.9)

    def stable(temperature: float, wanted: int) -> Check:
        found = dynamics.equilibria(agent.circuit, {"temperature": temperature}).stable
        return _exactly(f"stable states at T = {temperature}", len(found), wanted)

    return {
        "It relies on temperature, not distance": _slope(agent, options),
        "It learns and re-learns": [right("after learning"), right("just after a change")],
        "Experience overrides the starting pose": [as_taught("hot"), as_taught("cold")],
        "The slowest neuron holds the memory": _slowest_neuron(agent, data.get("transplants")),
        "Poison is not needed": [
            under("success lost", Estimate(-poison.change, -poison.high, -poison.low), 0.01)
        ],
        "The circuit is bistable at middle temperatures only": [
            stable(0, 2),
            stable(-15, 1),
            stable(15, 1),
        ],
        "No plain finite state machine fits, and an interactive one does": [
            under("the plain machine's fidelity", _fidelity(machines["plain"]), 0.9),
            at_least("the interactive one's", _fidelity(machines.get("interactive")), 0.9),
        ],
        "Pairing alone reconditions in one direction only": _pairing(data.get("reconditioning")),
        "Without food the agent cycles between hot and cold": _cycle(data["cycle"]),
    }


def examine(
    agent: Agent, request: Request, out: Path | None
) -> tuple[dict[str, list[Check]], Page]:
    """With `out`, the agent gets the paper's full test, and its dissection is written."""
    findings = dissect(agent, out=out, threads=request.threads, progress=False)
    return checks(agent, findings.data, test_options(request, out is not None)), findings.report
