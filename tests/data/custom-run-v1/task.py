"""Foraging on a battery: work far from the charger, and come back before running flat.

animat evolve examples/battery.py
"""

import math
from typing import ClassVar, NamedTuple

import animat
from animat.lanes import clip, where


class Battery(animat.Task):
    """Shuttle along a track, between the charger at 0 and the work that lies beyond 6."""

    drain: float = 0.02
    """Charge lost in each unit of time, out of 1."""

    sensors = ("light", "charge")
    motors: ClassVar = {"forward": -2, "back": -1}
    axes = ("position", "charge, in eighths")
    defaults: ClassVar = {"search": {"goals": {"work": 0.5}, "lifetimes": 4, "sigma": 0.5}}

    class Trial(NamedTuple):
        duration: float
        charge: float

    class World(NamedTuple):
        x: float
        charge: float
        work: float = 0

    def lifetime(self, rng, stage, index):
        yield self.Trial(duration=300, charge=rng.uniform(0.4, 1))

    def begin(self, world, trial):
        return self.World(x=3, charge=trial.charge)

    def sense(self, world, trial, t):
        return 1 / (1 + (world.x / 3) ** 2), world.charge  # the charger glows

    def act(self, world, trial, t, motors):
        forward, back = motors
        alive = world.charge > 0
        gain = where(alive & (world.x < 1), 0.2, -self.drain)
        return self.World(
            x=clip(world.x + self.dt * alive * (forward - back), 0, 8),
            charge=clip(world.charge + self.dt * gain, 0, 1),
            work=world.work + self.dt * (alive & (world.x > 6)),
        )

    def measure(self, world, trial):
        return {"work": world.work / trial.duration, "survival": where(world.charge > 0, 1, 0)}

    def merit(self, means, polishing):
        # Working until the battery dies is the easy way, and a dead end.
        return (0.05 + means["work"]) * (0.2 + means["survival"])

    def events(self, senses):
        return {"at the charger": senses["light"] > 0.9, "at work": senses["light"] < 0.2}

    def dissection(self):
        regimes = {
            place: animat.Regime("charge", (0, 1), {"light": light})
            for place, light in {"at the charger": 1, "midway": 0.5, "at work": 0.15}.items()
        }
        return animat.Dissection(regimes=regimes, barren={})

    def draw(self, world, trial):
        return [
            animat.Box(0, 1, -math.inf, math.inf, "good", "charger"),
            animat.Box(6, 8, -math.inf, math.inf, "plain", "work"),
            animat.Body(world.x, 8 * world.charge, 0.3),
        ]
