"""Divides neural state into the few regions between which an agent moves most predictably."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import vq

from animat.circuit.ctrnn import Floats
from animat.experiments.strobing import Indices, Strobes

_CELLS, _MOST_STATES, _SETTLINGS = 128, 20, 3
_RAREST = 0.01  # a region with a smaller share of visits goes to its neighbours
_WORTH_A_STATE = 0.01  # of fidelity


class Regions(NamedTuple):
    """Each region is the states nearest to some of the `centres`, once scaled."""

    centres: Floats
    scale: Floats
    owners: Indices  # the region of each centre

    @property
    def size(self) -> int:
        return int(self.owners.max()) + 1

    def of(self, states: Floats) -> Indices:
        found: Indices = self.owners[vq(states / self.scale, self.centres)[0]]
        return found


def cells(states: Floats, rng: np.random.Generator) -> Regions:
    """Many small regions, by k-means++."""
    scale = np.maximum(states.std(axis=0), 0.1)
    points = states / scale
    centres: list[Floats] = []
    gaps = np.ones(len(points))
    while len(centres) < _CELLS and gaps.max() > 1e-4:
        centres.append(points[rng.choice(len(points), p=gaps / gaps.sum())])
        distances = ((points - centres[-1]) ** 2).sum(axis=1)
        gaps = np.minimum(gaps, distances) if len(centres) > 1 else distances
    book = np.array(centres)
    for _ in range(10):
        nearest = vq(points, book)[0]
        book = np.array([points[nearest == i].mean(axis=0) for i in np.unique(nearest)])
    book = book[np.unique(vq(points, book)[0])]
    return Regions(book, scale, np.arange(len(book)))


def sources(strobes: Strobes, visited: Indices, size: int) -> Indices:
    """The region that each stretch starts from. Birth counts as one more, after the others."""
    return np.where(strobes.first, size, np.roll(visited, 1))


def counts(strobes: Strobes, regions: Regions, symbols: int) -> Floats:
    """Transitions by source, input and target."""
    visited, size = regions.of(strobes.state), regions.size
    table = np.zeros((size + 1, symbols, size))
    np.add.at(table, (sources(strobes, visited, size), strobes.symbol, visited), 1)
    return table


def successors(table: Floats) -> Indices:
    """The likeliest next state. An input that a state never met leads where it usually does."""
    found: Indices = (table + table.sum(axis=0) / (2 * table.sum())).argmax(axis=2)
    return found


def free_run(strobes: Strobes, following: Indices) -> Indices:
    """The machine's own state after each stretch, from nothing but the inputs since birth."""
    rows, states, state = following.tolist(), [], 0
    for symbol, first in zip(strobes.symbol.tolist(), strobes.first.tolist(), strict=True):
        states.append(state := rows[-1 if first else state][symbol])
    return np.array(states)


def _grouped(table: Floats, owners: Indices) -> Floats:
    """Counts between cells, as counts between the regions that own them."""
    member = np.eye(owners.max() + 2)[np.append(owners, owners.max() + 1)]
    grouped: Floats = np.tensordot(member.T, table @ member[:-1, :-1], 1)
    return grouped


def _splits(table: Floats, fine: Regions, owners: Indices) -> Iterator[tuple[float, Indices]]:
    """Ways to part a region whose cells go separate ways on one input, each with its gain."""
    leads = table[:-1] @ np.eye(owners.max() + 1)[owners]  # by cell, input and region
    for region, symbol in np.argwhere(_grouped(table, owners)[:-1].sum(axis=2)):
        own = np.flatnonzero(owners == region)
        met = own[leads[own, symbol].any(axis=1)]
        targets, usual = leads[met, symbol].argmax(axis=1), leads[met, symbol].sum(axis=0).argmax()
        gains = np.bincount(targets, leads[met, symbol, targets] - leads[met, symbol, usual])
        if gains.max() > 0 and len(set(targets)) > 1:
            # A cell that never met this input sides with the nearest one that did.
            leaving = (targets == gains.argmax())[vq(fine.centres[own], fine.centres[met])[0]]
            parted = owners.copy()
            parted[own[leaving]] = owners.max() + 1
            yield gains.max(), parted


def _without_rare(fine: Regions, owners: Indices, visits: Floats) -> Indices:
    shares = np.bincount(owners, visits)[owners] / visits.sum()
    common = shares >= min(_RAREST, shares.max())
    adopted = owners[common][vq(fine.centres, fine.centres[common])[0]]
    return np.unique(adopted, return_inverse=True)[1]


def _settled(
    strobes: Strobes, cell: Indices, fine: Regions, table: Floats, owners: Indices
) -> Indices:
    """Moves each cell to the state that the free-running machine is usually in when the circuit is
    there. This draws boundaries through the gaps between visits, and not across them."""
    for _ in range(_SETTLINGS):
        votes = np.zeros((fine.size, owners.max() + 1))
        np.add.at(votes, (cell, free_run(strobes, successors(_grouped(table, owners)))), 1)
        owners = _without_rare(fine, votes.argmax(axis=1), votes.sum(axis=1))
    return owners


def refined(strobes: Strobes, fine: Regions, kinds: Sequence[Hashable], symbols: int) -> Regions:
    """Moore's refinement, for noisy data: starts with a region for each kind of cell, splits them
    one at a time, and keeps the division that does best both step by step and running free."""
    table, cell = counts(strobes, fine, symbols), fine.of(strobes.state)
    visits, kind = table.sum(axis=(0, 1)), np.array([kinds.index(each) for each in kinds])
    owners = kind = _without_rare(fine, kind, visits)
    candidates: list[Indices] = []
    for _ in range(_MOST_STATES):
        candidates += (
            _without_rare(fine, owners, visits),
            _settled(strobes, cell, fine, table, owners),
        )
        _, parted = max(_splits(table, fine, owners), key=lambda split: split[0], default=(0, None))
        if parted is None:
            break
        owners = parted

    def worth(owners: Indices) -> float:
        grouped = _grouped(table, owners)
        states = free_run(strobes, successors(grouped))
        agreement = np.zeros((len(grouped), kind.max() + 1))
        np.add.at(agreement, (states, kind[cell]), 1)
        hits = agreement.max(axis=1).sum() + grouped.max(axis=2).sum()
        return float(hits / len(cell) - _WORTH_A_STATE * len(grouped))

    return fine._replace(owners=max(candidates, key=worth))
