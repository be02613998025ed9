from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import animat
from animat.papers import izquierdo2007, izquierdo2007_agent
from animat.papers.claims import Claims, Request


def history(stages, drops=(0.1, 0.1, 0.1, 0)):
    """Ten generations of each stage, whose best rises to 0.85 after its drop."""
    rows = [
        (stage, 0.85 - drop * (generation < 5), 0.5)
        for stage, drop in zip(range(1, stages + 1), (0, *drops), strict=False)
        for generation in range(10)
    ]
    return np.array(rows)


def verdicts(reaching, **options):
    runs = {
        neurons: [history(5 if i < count else 2, **options) for i in range(15)]
        for neurons, count in zip((3, 4, 5), reaching, strict=True)
    }
    claims = Claims(izquierdo2007.evolution_checks(runs), False)
    return [claims.reproduced(claim) for claim in claims.checks]


def test_the_rules_on_evolution_turn_exactly_where_they_were_fixed():
    assert verdicts((0, 2, 8)) == [True] * 4
    assert verdicts((1, 1, 7)) == [False, False, False, True]
    assert not verdicts((0, 2, 8), drops=(0.1, 0.1, 0.1, 0.04))[3]
    assert not verdicts((0, 2, 8), drops=(0.1, 0.02, 0.1, 0))[3]
    assert not verdicts((0, 0, 0))[3]  # a change that no run made is not reproduced


def test_an_agent_with_no_memory_fails_the_claims_about_one(forgetful):
    request = Request(None, True, 0, {}, None, None, False)
    claims = Claims(izquierdo2007_agent.examine(forgetful, request, None)[0], True)
    for words in "re-learns", "starting pose", "slowest neuron", "Pairing alone":
        (claim,) = (claim for claim in claims.checks if words in claim)
        assert claims.verdict(claim) == "not reproduced (quick run)"


def test_the_command_writes_every_claim_and_figure(cli, monkeypatch):
    tiny = {"search": {"generations": 2, "population": 4}, "seeds": 1, "test": {"lifetimes": 2}}
    monkeypatch.setattr(izquierdo2007, "_plan", lambda r, plan=izquierdo2007._plan: plan(r) | tiny)
    monkeypatch.setattr("animat.report.style.Exhibit.image", lambda *_: b"")  # the slow part
    with ThreadPoolExecutor(1) as executor:
        claims = animat.reproduce("izquierdo2007", out="out", quick=True, scheduler=executor)
    table = pd.read_csv("out/claims.csv")
    assert table.claim.nunique() == 14 and table.verdict.str.endswith("(quick run)").all()
    assert "stands in" in claims.notes[0]
    assert claims.reproduced("It learns and re-learns")
    assert not claims.reproduced("Most 5-neuron runs do")
    text = Path("out/report.html").read_text()
    assert all(f"Fig. {number}:" in text for number in izquierdo2007._FIGURES.values())
    with pytest.raises(animat.InputError, match="another quick"):
        animat.reproduce("izquierdo2007", out="out")
