"""A paper's claims, each with the measurements that decide it."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from animat.statistics import Estimate


class Request(NamedTuple):
    """How much of a paper to redo, and where."""

    out: Path
    quick: bool
    seed: int  # the first
    settings: Mapping[str, Any]  # changes to every run
    scheduler: Any
    threads: int | None
    progress: bool | None


def require_no_failures(reasons: Mapping[Any, str]) -> None:
    """A verdict on only the runs that survived would be biased."""
    for run, reason in reasons.items():
        raise OSError(f"{len(reasons)} of the runs failed, such as {run}: {reason.rstrip('.')}")


class Check(NamedTuple):
    measure: str
    estimate: Estimate
    rule: str
    holds: bool | None  # None for a figure that is only shown

    def __str__(self) -> str:
        return "not measurable" if math.isnan(self.estimate.mean) else self.estimate.text(".4g")

    @property
    def mark(self) -> str:
        return "" if self.holds is None else "yes" if self.holds else "no"


def at_least(measure: str, estimate: Estimate, bound: float) -> Check:
    return Check(measure, estimate, f"at least {bound:g}", estimate.mean >= bound)


def under(measure: str, estimate: Estimate, bound: float) -> Check:
    return Check(measure, estimate, f"under {bound:g}", estimate.mean < bound)


def at_most(measure: str, estimate: Estimate, bound: float) -> Check:
    return Check(measure, estimate, f"at most {bound:g}", estimate.mean <= bound)


def positive(measure: str, estimate: Estimate) -> Check:
    return Check(measure, estimate, "interval above 0", estimate.low > 0)


@dataclass(frozen=True, repr=False)
class Claims:
    """A claim is reproduced when all of its checks hold."""

    checks: Mapping[str, Sequence[Check]]
    quick: bool
    notes: Sequence[str] = ()
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the paper's settings

    def reproduced(self, claim: str) -> bool:
        return all(check.mark != "no" for check in self.checks[claim])

    def verdict(self, claim: str) -> str:
        verdict = "reproduced" if self.reproduced(claim) else "not reproduced"
        return verdict + " (quick run)" * self.quick + " (changed settings)" * bool(self.changes)

    @property
    def summary(self) -> str:
        count = (
            f"{sum(map(self.reproduced, self.checks))} of {len(self.checks)} claims are reproduced"
        )
        if self.changes:
            count += f" with {', '.join(f'{key}={value}' for key, value in self.changes.items())}"
        return f"{count} in a quick run, too small to settle them." if self.quick else f"{count}."

    def table(self) -> pd.DataFrame:
        rows = [
            (
                claim,
                self.verdict(claim),
                measure,
                *estimate,
                rule,
                holds if holds is None else bool(holds),
            )
            for claim, checks in self.checks.items()
            for measure, estimate, rule, holds in checks
        ]
        columns = ["claim", "verdict", "measure", "value", "low", "high", "rule", "holds"]
        return pd.DataFrame(rows, columns=columns)

    def rows(self) -> list[list[str]]:
        """The table for reading, with its header first."""
        rows = [["claim", "verdict", "measure", "ours", "rule", "holds"]]
        for claim, checks in self.checks.items():
            for i, check in enumerate(checks):
                opening = ["", ""] if i else [claim, self.verdict(claim)]
                rows.append([*opening, check.measure, str(check), check.rule, check.mark])
        return rows

    def as_dict(self) -> dict[str, Any]:
        claims = json.loads(self.table().to_json(orient="records"))
        return {"quick": self.quick, "claims": claims, "notes": list(self.notes)}

    def __repr__(self) -> str:
        lines = [self.summary, *self.notes]
        for claim, checks in self.checks.items():
            lines.append(f"\n{claim}: {self.verdict(claim)}")
            for check in checks:
                rule = check.rule and f", where the rule is {check.rule}"
                lines.append(f"  {check.mark:3}  {check.measure}: {check}{rule}")
        return "\n".join(lines)
