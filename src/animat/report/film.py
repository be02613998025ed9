"""Recorded lives, ready to be played. The interactive page and the GIF both show a `Film`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from animat.circuit import Circuit
from animat.circuit.ctrnn import Floats
from animat.dynamics import Diagram
from animat.experiments import Machine
from animat.report.behaviour import Limits, environment_colours, view
from animat.simulation import Shape
from animat.simulation.rows import numbered

INTACT = "intact"


class Scene(NamedTuple):
    """One trial: the rows from `first` up to `stop`. Its shapes have a value for each."""

    first: int
    stop: int
    title: str
    environment: str
    shapes: Sequence[Shape]
    result: str = ""  # what the agent chose or scored
    right: bool | None = None  # whether its choice suits the environment
    decided: int = 0  # the row from which `result` holds


class Moment(NamedTuple):
    row: int
    label: str
    kind: str  # "event", "change" or "choice"


class Tables(NamedTuple):
    """A valency agent's Q-values through a life."""

    values: Floats  # by snapshot, drive, state and behaviour
    snapshot: NDArray[np.intp]  # by row
    effects: Mapping[str, Sequence[str]]  # of the behaviours, in each environment


@dataclass(frozen=True, repr=False)
class Take:
    """One life of one agent. Arrays have a value for each row that thinning kept."""

    life: int  # from 1
    condition: str  # INTACT, or an intervention
    generation: int | None  # of a champion
    fitness: float
    time: Floats
    columns: Mapping[str, Floats]
    scenes: Sequence[Scene]
    moments: Sequence[Moment]
    circuit: Circuit | None = None
    machine_states: NDArray[Any] | None = None  # as rows of the machine's table of states
    tables: Tables | None = None

    @property
    def intact(self) -> bool:
        """Whether this is the agent itself, untouched."""
        return self.condition == INTACT and self.generation is None


@dataclass(frozen=True, repr=False)
class Film:
    """The first take is the intact agent in its first life."""

    title: str
    finding: str
    details: Sequence[str]
    takes: Sequence[Take]
    traces: Mapping[str, str]  # the label of each column that is plotted
    axes: tuple[str, str]
    settings: Mapping[str, Any]
    motors: Mapping[str, int] = field(default_factory=dict)
    machine: Machine | None = None
    diagrams: Mapping[str, Diagram] = field(default_factory=dict)

    def colours(self) -> dict[str, str]:
        """Of the environments."""
        return environment_colours(s.environment for take in self.takes for s in take.scenes)

    def limits(self) -> tuple[Limits, Limits] | None:
        """A view of the world that suits the intact agent, or None if the task draws nothing."""
        intact = (take for take in self.takes if take.intact)
        shapes = [scene.shapes for take in intact for scene in take.scenes if scene.shapes]
        if not shapes:
            return None
        # The page follows a body that strays, so the widest wanderings need not fit.
        sizes = [np.ptp(view([each]), axis=1).max() for each in shapes]
        usual = np.quantile(sizes, 0.7, method="higher")
        return view([each for each, size in zip(shapes, sizes, strict=True) if size <= usual])

    def telling_neurons(self) -> list[int]:
        """Up to three that are slow and yet move, which is where a memory can be. From 1."""
        if not (circuit := self.takes[0].circuit):
            return []
        intact = [take.columns for take in self.takes if take.intact]
        outputs = [
            np.hstack([c[name] for c in intact]) for name in numbered("output", circuit.neurons)
        ]
        worth = circuit.time_constants * np.std(outputs, axis=1)
        return sorted((np.argsort(-worth, kind="stable")[:3] + 1).tolist())

    def pace(self) -> float:
        """Units of time in a second at normal speed: a trial takes a few seconds."""
        take = self.takes[0]
        return float(take.time[-1] or 1) / float(np.clip(4 * len(take.scenes), 15, 600))
