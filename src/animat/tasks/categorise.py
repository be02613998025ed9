"""Beer's visual categoriser.

Senses:  seven rays, from left to right, each stronger the nearer it strikes.
Actions: sliding right and sliding left.
Score:   nearness to a circle, or distance from a line, when it lands.
Start:   an object starts to fall from within 50 of the agent.
End:     when it lands. The circuit is reset for each object.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from animat.lanes import Number, clip, maximum, minimum, sqrt, where
from animat.simulation import Body, Disc, Line, Shape, Task

RADIUS, REACH, HEIGHT, SPEED = 15, 220, 275, 3
ANGLES = [(k - 3) * math.pi / 36 for k in range(7)]
RAYS = tuple(f"ray_{k + 1}" for k in range(7))


class Categorise(Task):
    """Catch falling circles and avoid falling lines."""

    offsets: int = Field(12, ge=2, le=7000)
    """Evenly spaced starting places of each shape."""
    jitter: bool = True
    """Draw each place anew, within its own stretch. CMA-ES learns fixed places by rote."""

    sensors = RAYS
    motors: ClassVar = {"right": -2, "left": -1}
    protocols: ClassVar = {"new_offsets": {"offsets": 200, "jitter": True}, "last_stage": {}}
    axes = ("x, from the object", "y, from the object")
    test_lifetimes = 400
    defaults: ClassVar = {
        "circuit": {
            "neurons": 14,
            "layers": (7, 0, 2),
            "recurrent_layers": 2,
            "mirror": True,
            "weight_limit": 5,
            "bias_limit": 5,
            "time_constant_range": (1, 2),
            "ranges": {"gain_[1-7]": (1, 5), "bias_[1-7]": (-4, -2)},
            "fixed": {"weight_ray_*": 0} | {f"weight_ray_{k}_{k}": 1 for k in range(1, 8)},
            "shared": ("gain_[1-7]", "bias_[1-7]", "time_constant_[1-7]"),
        },
        "search": {
            "goals": {"score": 0.95},
            "lifetimes": 24,
            "generations": 20_000,
            "coarseness": 2.5,
        },
    }
    paper: ClassVar = {
        "task": {"jitter": False},
        "search": {**Task.paper["search"], "lifetimes": 24},
    }

    class Trial(NamedTuple):
        duration: Number
        circle: Number  # 1, or 0 for a line
        object_x: Number

    class World(NamedTuple):
        x: Number
        height: Number

    def lifetime(self, rng: Random, stage: int, index: int) -> Iterator[Any]:
        place = index // 2 * 7919 % self.offsets  # a large prime, so that a few lives spread out
        share = (place + rng.random()) / self.offsets if self.jitter else place / (self.offsets - 1)
        steps = math.ceil((HEIGHT - RADIUS) / SPEED / self.dt)
        yield self.Trial(steps * self.dt, index % 2, 100 * share - 50)

    def begin(self, world: Any, trial: Any) -> Any:
        return self.World(0, HEIGHT)

    def sense(self, world: Any, trial: Any, t: Number) -> Sequence[Number]:
        x, y, circle = trial.object_x - world.x, world.height, trial.circle > 0

        def ray(angle: float) -> Number:
            sine, cosine = math.sin(angle), math.cos(angle)
            aside = x * cosine - y * sine  # how far the ray passes from the object's middle
            chord = sqrt(maximum(RADIUS**2 - aside * aside, 0))
            struck = where(circle, x * sine + y * cosine - chord, y * (1 / cosine))
            hit = abs(aside) <= where(circle, RADIUS, RADIUS * cosine)
            return where(hit, maximum(10 - 10 / REACH * abs(struck - RADIUS), 0), 0)

        return [ray(angle) for angle in ANGLES]

    def act(self, world: Any, trial: Any, t: Number, motors: Sequence[Number]) -> Any:
        right, left = motors
        x = clip(world.x + self.dt * 5 * (right - left), -200, 200)
        return self.World(x, HEIGHT - SPEED * (t + self.dt))

    def measure(self, world: Any, trial: Any) -> Mapping[str, Number]:
        gap = minimum(abs(world.x - trial.object_x), 45) / 45
        return {"score": where(trial.circle > 0, 1 - gap, gap)}

    def environment(self, trial: Any) -> str:
        return "circle" if trial.circle else "line"

    def draw(self, world: Any, trial: Any) -> Sequence[Shape]:
        # The view falls with the object, so the trail shows the approach.
        x, y = world.x - trial.object_x, -world.height
        circle, line = Disc(0, 0, RADIUS, "good", "circle"), Line(-15, 0, 15, 0, "bad", "line")
        return [circle if trial.circle else line, Body(x, y, RADIUS, math.pi / 2)]
