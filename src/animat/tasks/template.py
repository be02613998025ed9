"""Light seeking: a two-wheeled agent with two eyes must reach a lamp, and stay beside it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, NamedTuple

from animat.lanes import Number, cos, hypot, sin, where
from animat.simulation import Body, Disc, Shape, Task


class LightSeeking(Task):
    """Reach the lamp, and stay beside it."""

    distance: float = 10  # annotated names are settings: try --set distance=15

    sensors = ("left_eye", "right_eye")
    motors: ClassVar = {"left": -2, "right": -1}  # the last two neurons
    defaults: ClassVar = {"search": {"goals": {"near": 0.95}}}  # stop at this score

    class Trial(NamedTuple):  # fixed during a trial
        duration: Number
        lamp_x: Number
        lamp_y: Number

    class World(NamedTuple):  # changes at each step
        x: Number = 0
        y: Number = 0
        heading: Number = 0
        near: Number = 0

    def lifetime(self, rng: Random, stage: int, index: int) -> Iterator[Any]:
        for _ in range(2):
            bearing = rng.uniform(0, math.tau)
            x, y = self.distance * math.cos(bearing), self.distance * math.sin(bearing)
            yield self.Trial(duration=50, lamp_x=x, lamp_y=y)

    def begin(self, world: Any, trial: Any) -> Any:
        return self.World()

    def sense(self, world: Any, trial: Any, t: Number) -> Sequence[Number]:
        def eye(angle: Number) -> Number:  # brightest when near the lamp, and facing it
            x, y = trial.lamp_x - world.x, trial.lamp_y - world.y
            return (1 + (x * cos(angle) + y * sin(angle)) / (0.1 + hypot(x, y))) / (
                1 + hypot(x, y) / 4
            )

        return eye(world.heading + 0.8), eye(world.heading - 0.8)

    def act(self, world: Any, trial: Any, t: Number, motors: Sequence[Number]) -> Any:
        left, right = motors
        gap = hypot(trial.lamp_x - world.x, trial.lamp_y - world.y)
        closeness = where(gap < 2, 1, 2 / gap)  # `where`, since `if` cannot see inside a life
        return self.World(
            x=world.x + self.dt * (left + right) / 2 * cos(world.heading),
            y=world.y + self.dt * (left + right) / 2 * sin(world.heading),
            heading=world.heading + self.dt * (right - left),
            near=where(t >= 25, world.near + self.dt * closeness, world.near),
        )

    def measure(self, world: Any, trial: Any) -> Mapping[str, Number]:
        return {"near": world.near / 25}  # the first measure is the fitness

    def draw(self, world: Any, trial: Any) -> Sequence[Shape]:
        lamp = Disc(trial.lamp_x, trial.lamp_y, 2, "good", "lamp")
        return [lamp, Body(world.x, world.y, 0.5, world.heading)]
