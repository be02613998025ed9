"""The contract between a task and the rest of animat."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, Self

from pydantic import Field

from animat.errors import unknown
from animat.lanes import Number
from animat.settings import Settings
from animat.statistics import Estimate


class Task(Settings):
    """A world, a body and a score, written once as plain functions.

    Annotated attributes are the task's settings. A task also has two `NamedTuple` classes of
    numbers: `Trial`, which is fixed during a trial and has a `duration` and optionally a `scored`
    flag; and `World`, which changes at each step and is all zeros at birth.

    `begin`, `sense`, `act` and `measure` are traced into the kernel, so they use the functions in
    `animat.lanes` and have no side effects. docs/tasks.md has the details.
    """

    dt: float = Field(0.1, ge=1e-6)
    """Step of the integrator."""
    noise: float = Field(0, ge=0)
    """Deviation of Gaussian noise on every sensor and motor, drawn anew each step."""

    name: ClassVar[str]
    sensors: ClassVar[Sequence[str]] = ()
    # The neuron that drives each motor, as a Python index.
    motors: ClassVar[Mapping[str, int]] = {}
    # Shaping stages, which count from 1. The last is the whole task.
    stages: ClassVar[int] = 1
    # The conditions of `animat test`, as changes to the settings. The first is the headline.
    protocols: ClassVar[Mapping[str, Mapping[str, Any]]] = {"last_stage": {}}
    # Defaults for the other sections of a run's settings, and what `--paper` changes in them.
    defaults: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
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

    def under(self, protocol: str) -> Self:
        """This task as one of its test protocols sets it."""
        if protocol not in self.protocols:
            raise unknown("protocol", protocol, self.protocols)
        return self.replace(**self.protocols[protocol])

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

    def verdict(self, measures: Mapping[str, Estimate]) -> str:
        """What a test's results say about the agent, in a sentence."""
        return ""
