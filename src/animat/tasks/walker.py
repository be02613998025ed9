"""Beer and Gallagher's one-legged walker.

Senses:  nothing, so the circuit must make its own rhythm.
Actions: the foot, which is down above 0.5, and two opposed muscles.
Score:   distance over time. The long-run optimum is 0.627.
Start:   at rest, with the leg fully forward.
End:     after one walk.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from animat.lanes import Number, atan2, clip, cos, minimum, sin, where
from animat.simulation import Body, Line, Shape, Task

LEG, LIMIT = 15, math.pi / 6


class Walker(Task):
    """Walk as fast as possible on one leg, with no senses."""

    duration: float = Field(200, gt=0)
    """Length of the walk."""

    motors: ClassVar = {"foot": 0, "backward": 1, "forward": 2}
    test_lifetimes = 1  # every life is the same
    defaults: ClassVar = {
        "circuit": {
            "neurons": 3,
            "weight_limit": 16,
            "bias_limit": 16,
            "time_constant_range": (0.5, 10),
        },
        "search": {
            "goals": {"speed": 0.6},
            "lifetimes": 1,
            "generations": 20_000,
            "sigma": 0.3,
            "patience": 80,
        },
    }
    paper: ClassVar = {"search": {**Task.paper["search"], "lifetimes": 1}}

    class Trial(NamedTuple):
        duration: Number

    class World(NamedTuple):
        x: Number
        velocity: Number
        angle: Number
        swing: Number  # angular velocity
        foot_x: Number
        foot_depth: Number
        foot: Number = 0
        stepping: Number = 0  # how far the foot's output has moved

    def lifetime(self, rng: Random, stage: int, index: int) -> Iterator[Any]:
        yield self.Trial(self.duration)

    def begin(self, world: Any, trial: Any) -> Any:
        return self.World(0, 0, LIMIT, 0, LEG * math.sin(LIMIT), LEG * math.cos(LIMIT))

    def act(self, world: Any, trial: Any, t: Number, motors: Sequence[Number]) -> Any:
        foot, backward, forward = motors
        down, force = foot > 0.5, 0.05 * (backward - forward)
        # Beyond a limit, the leg can only push back towards it.
        pushes = down & ((abs(world.angle) <= LIMIT) | (world.angle * force > 0))
        velocity = clip(world.velocity + self.dt * where(pushes, force, 0), -6, 6)
        x = world.x + self.dt * velocity

        stance = atan2(world.foot_x - x, world.foot_depth)
        swing = clip(world.swing - self.dt * 0.5 * force, -1, 1)
        swung = world.angle + self.dt * swing
        lifted = clip(swung, -LIMIT, LIMIT)
        ahead = LEG * sin(lifted)
        return self.World(
            x=x,
            velocity=where(down & (x - world.foot_x <= 20), velocity, 0),
            angle=where(down, stance, lifted),
            swing=where(
                down, (stance - world.angle) * (1 / self.dt), where(lifted == swung, swing, 0)
            ),
            foot_x=where(down, world.foot_x, x + ahead),
            foot_depth=where(down, world.foot_depth, LEG * cos(lifted)),
            foot=foot,
            stepping=world.stepping + abs(foot - world.foot),
        )

    def measure(self, world: Any, trial: Any) -> Mapping[str, Number]:
        return {"speed": world.x / trial.duration, "cadence": world.stepping / 2 / trial.duration}

    def merit(self, means: Mapping[str, Number], polishing: bool) -> Number:
        # Speed alone is a trap: one stride and a halt beats most first attempts at a rhythm.
        return where(means["cadence"] > 0.01, means["speed"], 0) + minimum(means["cadence"], 0.02)

    def draw(self, world: Any, trial: Any) -> Sequence[Shape]:
        return [
            Line(-LEG, 0, 0.65 * self.duration + LEG, 0, label="ground"),
            Line(world.x, LEG, world.foot_x, LEG - world.foot_depth, "good", "leg"),
            Body(world.x, LEG, 3),
        ]
