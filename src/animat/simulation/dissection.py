"""What a task can tell the analyses. Every part is optional."""

from collections.abc import Mapping
from typing import NamedTuple


class Regime(NamedTuple):
    """One sensor swept over a range, while the others hold `inputs`, or else 0."""

    vary: str
    over: tuple[float, float]
    inputs: Mapping[str, float] = {}


class StartMap(NamedTuple):
    """Where a field of the world ends up, over a grid of two fields of the trial."""

    grid: Mapping[str, tuple[float, float]]
    reads: str
    changes: Mapping[str, float] = {}  # to the mapped trial


class Dissection(NamedTuple):
    # Titled bifurcation diagrams. By default, each sensor over the range that it meets in life.
    regimes: Mapping[str, Regime] = {}
    # Titled changes to every trial, whose effect on the scores is measured.
    variants: Mapping[str, Mapping[str, float]] = {}
    # The changes that leave a trial with nothing to find, for the search cycle.
    barren: Mapping[str, float] | None = None
    # For each environment, the sensor values that pair its cue with its reward.
    pairings: Mapping[str, Mapping[str, float]] = {}
    settling: float = 0  # the silence that follows a pairing
    start_map: StartMap | None = None
