"""The results of a test."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from animat.simulation.scoring import StepCheck
from animat.statistics import Estimate


def _number(value: float) -> float | None:
    return value if math.isfinite(value) else None  # JSON has no NaN


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table as lines of text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


@dataclass(frozen=True)
class Scores:
    """`scores["success"]` is an estimate under the first protocol; `protocols` has them all."""

    protocols: Mapping[str, Mapping[str, Estimate]]
    lifetimes: int
    seed: int
    verdict: str
    step_check: StepCheck | None = None

    @property
    def headline(self) -> Mapping[str, Estimate]:
        return next(iter(self.protocols.values()))

    def __getitem__(self, measure: str) -> Estimate:
        return self.headline[measure]

    def as_dict(self) -> dict[str, Any]:
        """For JSON: the first protocol's means at the top level, and then everything."""
        protocols = {
            protocol: {
                name: dict(zip(Estimate._fields, map(_number, value), strict=True))
                for name, value in measures.items()
            }
            for protocol, measures in self.protocols.items()
        }
        means = {name: _number(value.mean) for name, value in self.headline.items()}
        details = {"lifetimes": self.lifetimes, "seed": self.seed, "verdict": self.verdict}
        if check := self.step_check:
            numbers = {name: _number(value) for name, value in check._asdict().items()}
            details["step_check"] = numbers | {"survives": check.survives}
        return means | {"test": details | {"protocols": protocols}}

    def rows(self) -> list[list[str]]:
        """A table, with its header first."""
        body = ([name, *map(str, each.values())] for name, each in self.protocols.items())
        return [["protocol", *self.headline], *body]

    @property
    def method(self) -> str:
        text = f"Means over {self.lifetimes:,} fresh lifetimes each, with 95% intervals."
        if self.lifetimes == 1:
            text = "From one lifetime each, and so without intervals."
        return f"{text}\n{self.step_check or ''}".strip()

    def __repr__(self) -> str:
        return "\n".join([self.verdict, "", *aligned(self.rows()), "", self.method])
