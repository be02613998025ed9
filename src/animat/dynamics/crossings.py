"""Locates the places on a curve of equilibria where eigenvalues cross the imaginary axis.

They are found by counting unstable eigenvalues. The usual test function for Hopf points also
vanishes at neutral saddles, whose real eigenvalues sum to zero, but the count ignores those.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from animat.dynamics.continuation import Family, Node
from animat.dynamics.field import TAU, linearised

Kind = Literal["fold", "hopf", "branch"]

_BRACKET = 2e-4  # of a stride; interpolation then leaves an error of about its square
_NOISE = 1e-9  # a real part this small, per time constant, may have either sign
_MOST_HALVINGS = 10  # in search of two crossings within one step


class Sample(NamedTuple):
    node: Node
    unstable: int  # eigenvalues
    critical: complex  # the eigenvalue nearest the imaginary axis
    kind: Kind | None = None


def _sampled(family: Family, nodes: Sequence[Node]) -> list[Sample]:
    matrices = [linearised(family.table(node.x[-1]), node.x[:-1])[1] for node in nodes]
    spectra = np.linalg.eigvals(np.array(matrices))
    critical = spectra[np.arange(len(nodes)), np.abs(spectra.real).argmin(1)]
    unstable = (spectra.real > 0).sum(1)
    return list(map(Sample, nodes, unstable.tolist(), critical.astype(complex).tolist()))


def _between(family: Family, a: Sample, b: Sample) -> Sample | None:
    node = family.between(a.node, b.node)
    return None if node is None else _sampled(family, [node])[0]


def _near_misses(samples: list[Sample]) -> list[int]:
    """Steps beside a sharp dip of an eigenvalue towards the axis: it may have crossed twice."""
    margin = np.pad([abs(sample.critical.real) for sample in samples], 1, "edge")
    count = np.pad([sample.unstable for sample in samples], 1, "edge")
    sides, level = np.array([margin[:-2], margin[2:]]), count[:-1] == count[1:]
    dips = (margin[1:-1] <= sides.min(0)) & (margin[1:-1] < 0.6 * sides.max(0))
    level[1:-1] &= np.diff([sample.node.orientation for sample in samples]) == 0
    dips &= level[:-1] & level[1:]
    return list(map(int, np.flatnonzero(dips[:-1] | dips[1:])))


def _bisected(family: Family, a: Sample, b: Sample, depth: int = 0) -> Iterator[Sample]:
    """Each crossing between a and b, with the samples that bracket it."""
    if a.unstable == b.unstable:
        return
    # Where another curve crosses, the steps are short already and the corrector is singular.
    crossed = a.node.orientation != b.node.orientation
    wide = depth < 40 and family.stride(a.node, b.node) > _BRACKET
    if wide and not crossed and (middle := _between(family, a, b)):
        yield from _bisected(family, a, middle, depth + 1)
        yield from _bisected(family, middle, b, depth + 1)
        return
    share = abs(a.critical.real) / (abs(a.critical.real) + abs(b.critical.real) or 1)
    node = a.node._replace(x=a.node.x + share * (b.node.x - a.node.x))
    turns = (a.node.tangent[-1] > 0) != (b.node.tangent[-1] > 0)
    oscillates = a.critical.imag and b.critical.imag
    kind: Kind = "fold" if turns and not crossed else "hopf" if oscillates else "branch"
    yield from (a, Sample(node, 0, a.critical + share * (b.critical - a.critical), kind), b)


def _trusted(family: Family, samples: list[Sample]) -> list[Sample]:
    """Without the samples whose stability is down to rounding. The ends take their neighbours'."""
    noise = _NOISE / family.table(family.high)[TAU].max()
    kept = [sample for sample in samples if abs(sample.critical.real) > noise] or samples[:1]
    if kept[0] is not samples[0]:
        kept.insert(0, samples[0]._replace(unstable=kept[0].unstable))
    if kept[-1] is not samples[-1]:
        kept.append(samples[-1]._replace(unstable=kept[-1].unstable))
    return kept


def with_crossings(family: Family, nodes: Sequence[Node]) -> list[Sample]:
    """The curve with its stability, and with a sample of some `kind` at each crossing."""
    samples = _sampled(family, nodes)
    for _ in range(_MOST_HALVINGS):
        if not (steps := _near_misses(samples)):
            break
        for i in reversed(steps):
            if middle := _between(family, samples[i], samples[i + 1]):
                samples.insert(i + 1, middle)
    samples = _trusted(family, samples)
    curve = samples[:1]
    for a, b in pairwise(samples):
        for sample in (*_bisected(family, a, b), b):
            if sample is not curve[-1]:
                curve.append(sample)
    return curve
