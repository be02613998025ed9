"""The world of Damoulas et al. (2005), for a circuit whose weights never change.

Senses:  the level of one drive. Never which world it is in.
Actions: once in each unit of time, the largest of three outputs picks a behaviour.
Score:   the drive's mean state, from 1 to 10.
Start:   at the lowest state, both for an unscored youth and for the life that follows.
End:     after that life.
"""

from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from animat.lanes import Number, floor, maximum, where
from animat.simulation import Body, Box, Shape, Task
from animat.valency.task import Inversion
from animat.valency.world import STATES, next_state


class Homeostasis(Task, Inversion):
    """Keep a drive sated, in a world where the behaviours' effects may be inverted."""

    dt: float = Field(0.1, ge=1e-3, le=1)
    """Step of the integrator."""
    youth: int = Field(100, ge=1, le=10_000)
    """Unscored decisions."""
    decisions: int = Field(1000, ge=1, le=10_000)
    """Scored decisions."""

    sensors = ("level",)
    motors: ClassVar = {"behaviour 0": -3, "behaviour 1": -2, "behaviour 2": -1}
    axes = ("tenths of the trial", "state")
    test_lifetimes = 1  # every life is the same
    defaults: ClassVar = {"search": {"lifetimes": 1, "generations": 1000, "restarts": False}}
    paper: ClassVar = {"search": {**Task.paper["search"], "lifetimes": 1}}

    class Trial(NamedTuple):
        duration: Number
        scored: Number
        sign: Number  # of the effects, at first: -1 in the inverted world

    class World(NamedTuple):
        state: Number
        total: Number
        age: Number

    def lifetime(self, rng: Random, stage: int, index: int) -> Iterator[Any]:
        sign = -1 if self.inverted else 1
        yield self.Trial(self.youth, False, sign)
        yield self.Trial(self.decisions, True, sign)

    def begin(self, world: Any, trial: Any) -> Any:
        return self.World(1, 0, 0)

    def sense(self, world: Any, trial: Any, t: Number) -> Sequence[Number]:
        return (world.state * (1 / STATES),)

    def act(self, world: Any, trial: Any, t: Number, motors: Sequence[Number]) -> Any:
        first, second, third = motors
        effect = where(third > maximum(first, second), 1, where(second > first, 0, -1)) * trial.sign
        if self.invert_within:
            inversions = floor(world.age / self.invert_within) * trial.scored
            effect = where(inversions % 2 > 0, -effect, effect)
        age = floor(t + 1.5 * self.dt)  # decisions due by the end of this step
        decides = age > world.age
        state = where(decides, next_state(world.state, effect), world.state)
        return self.World(state, where(decides, world.total + state, world.total), age)

    def measure(self, world: Any, trial: Any) -> Mapping[str, Number]:
        return {"fitness": world.total / trial.duration}

    def draw(self, world: Any, trial: Any) -> Sequence[Shape]:
        across = 10 * world.age / trial.duration
        return [Box(0, 10, 9.5, 10.5, "good", "sated"), Body(across, world.state, 0.3)]
