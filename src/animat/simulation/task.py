"""The contract between a task and the rest of animat."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, ForwardRef, Literal

from pydantic import Field

from animat.lanes import Number
from animat.simulation.base import BaseTask
from animat.simulation.dissection import Dissection
from animat.simulation.shapes import Shape


@functools.cache
def _flags(kind: Any) -> list[bool]:
    hints = getattr(kind, "__annotations__", {})
    return [hints.get(name) in (bool, ForwardRef("bool")) for name in kind._fields]


def _filled(kind: Any, values: Iterable[Number]) -> Any:
    return kind(*(v != 0 if flag else v for v, flag in zip(values, _flags(kind), strict=True)))


class Task(BaseTask):
    """A world, a body and a score, written once as plain functions.

    Annotated attributes are the task's settings. A task also has two `NamedTuple` classes of
    numbers: `Trial`, which is fixed during a trial and has a `duration` and optionally a `scored`
    flag; and `World`, which changes at each step and is born with its defaults, or 0.

    `begin`, `sense`, `act` and `measure` are traced into the kernel, so they use the functions in
    `animat.lanes` and have no side effects. docs/tasks.md has the details.
    """

    dt: float = Field(0.1, ge=1e-6)
    """Step of the integrator."""
    integrator: Literal["euler", "rk4"] = "euler"
    """The circuit's integrator. Senses are constant within a step."""
    noise: float = Field(0, ge=0)
    """Deviation of Gaussian noise on every sensor and motor, drawn anew each step."""

    sensors: ClassVar[Sequence[str]] = ()
    # The neuron that drives each motor, as a Python index.
    motors: ClassVar[Mapping[str, int]] = {}
    # The labels of what `draw` puts across and up.
    axes: ClassVar[tuple[str, str]] = ("x", "y")
    paper: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "search": {  # Izquierdo & Harvey (2007), section 3
            "optimiser": "microbial",
            "restarts": False,
            "generations": 10_000,
            "population": 50,
            "lifetimes": 50,
            "coarseness": 1,
            "guided": False,
        }
    }

    Trial: ClassVar[Any]
    World: ClassVar[Any]

    def situation(self, world: Iterable[Number], trial: Iterable[Number]) -> tuple[Any, Any]:
        """A World and a Trial from their numbers. Fields annotated `bool` become conditions."""
        return _filled(self.World, world), _filled(self.Trial, trial)

    def lifetime(self, rng: Random, stage: int, index: int) -> Iterable[Any]:
        """The trials of one life, drawn with `rng`. `index` counts the lives of a batch."""
        raise NotImplementedError

    def begin(self, world: Any, trial: Any) -> Any:
        """The world at the start of a trial, given the world that the last one left."""
        return world

    def sense(self, world: Any, trial: Any, t: Number) -> Sequence[Number]:
        """One value for each sensor, at time `t` of the trial."""
        return ()

    def act(self, world: Any, trial: Any, t: Number, motors: Sequence[Number]) -> Any:
        """The world one step later."""
        raise NotImplementedError

    def measure(self, world: Any, trial: Any) -> Mapping[str, Number]:
        """The named measures of a trial that has ended."""
        raise NotImplementedError

    def fitness(self, means: Mapping[str, Number]) -> Number:
        """Fitness, from each measure's mean over scored trials. By default, the first measure."""
        return means[next(iter(means))]

    def merit(self, means: Mapping[str, Number], polishing: bool) -> Number:
        """What the default search selects by. Override it to steer round a known dead end."""
        return self.fitness(means)

    def environment(self, trial: Any) -> str | None:
        """The name of the hidden fact that the agent should learn, if there is one."""
        return None

    def choice(self, world: Any, trial: Any) -> Mapping[str, Number]:
        """For each environment, whether the agent acted as if in it, in a trial that has ended."""
        return {}

    def events(self, senses: Mapping[str, Number]) -> Mapping[str, Number]:
        """Named conditions on the senses. The first that holds is the state machine's input."""
        return {}

    def dissection(self) -> Dissection:
        return Dissection()

    def draw(self, world: Any, trial: Any) -> Sequence[Shape]:
        """The world as shapes, back to front. `world` holds arrays, with a value for each step."""
        return ()
