"""A paper's claims, each with the measurements that decide it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from animat.statistics import Estimate


class Check(NamedTuple):
    measure: str
    estimate: Estimate
    rule: str
    holds: bool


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

    def reproduced(self, claim: str) -> bool:
        return all(check.holds for check in self.checks[claim])

    def verdict(self, claim: str) -> str:
        verdict = "reproduced" if self.reproduced(claim) else "not reproduced"
        return f"{verdict} (quick run)" if self.quick else verdict

    @property
    def summary(self) -> str:
        count = (
            f"{sum(map(self.reproduced, self.checks))} of {len(self.checks)} claims are reproduced"
        )
        return f"{count} in a quick run, too small to settle them." if self.quick else f"{count}."

    def table(self) -> pd.DataFrame:
        rows = [
            (claim, self.verdict(claim), measure, *estimate, rule, bool(holds))
            for claim, checks in self.checks.items()
            for measure, estimate, rule, holds in checks
        ]
        columns = ["claim", "verdict", "measure", "value", "low", "high", "rule", "holds"]
        return pd.DataFrame(rows, columns=columns)

    def as_dict(self) -> dict[str, Any]:
        return {"quick": self.quick, "claims": json.loads(self.table().to_json(orient="records"))}

    def __repr__(self) -> str:
        lines = [self.summary]
        for claim, checks in self.checks.items():
            lines.append(f"\n{claim}: {self.verdict(claim)}")
            lines += [
                f"  {'yes' if holds else 'no ':3}  {measure}: {estimate}, {rule}"
                for measure, estimate, rule, holds in checks
            ]
        return "\n".join(lines)
