"""Learning which temperature means food: Izquierdo & Harvey (2007), section 3.

Senses:  the temperature, and food underfoot (1 nutritious, -1 poisonous, 0 none).
Actions: a right and a left wheel.
Score:   nearness to the food early in a trial, times the time spent on it later.
Start:   each trial, near the middle of the arena. The circuit is never reset.
End:     after a few trials in each of several environments, hot and cold by turns.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from random import Random
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import Field, model_validator

from animat.lanes import Number, cos, minimum, sin, where
from animat.simulation import Body, Box, Dissection, Regime, Shape, StartMap, Task
from animat.statistics import Estimate

PAPER_TEST = {"dt": 0.01, "noise": 0.05, "changes": 10, "most_trials": 10}  # section 4.2


class Thermotaxis(Task):
    """Learn, and re-learn, whether food lies on the hot or the cold side."""

    wheel_speed: float = Field(2, gt=0)
    """Speed of a wheel at full output. The paper has 1."""
    slope: float = Field(1, gt=0)
    """Degrees per unit of distance."""
    slope_variation: float = Field(0, ge=0, lt=1)
    """Each lifetime's slope differs from it by up to this share."""
    band: float = Field(9.5, gt=0)
    """Temperature in the middle of the hot band; the cold one mirrors it."""
    band_width: float = Field(1, gt=0)
    """Width of a band, in degrees."""
    food_anywhere: bool = False
    """Each environment's bands lie anywhere out to that temperature: the paper's next step."""
    poison: float = -1
    """What the food sensor reads in the other band."""
    poison_score: float = 0
    """What time in the other band adds to success. Equation 2, read literally, has -1."""
    changes: int = Field(5, ge=0, le=1000)
    """Changes of environment in a lifetime of the last stage."""
    most_trials: int = Field(5, ge=1, le=99)
    """Most scored trials in one environment, from stage 3."""

    sensors = ("temperature", "food")
    motors: ClassVar = {"right": -2, "left": -1}
    stages = 5
    test_lifetimes = 10_000
    protocols: ClassVar = {
        "paper": PAPER_TEST,
        "varied_slope": PAPER_TEST | {"slope_variation": 0.2},
        "last_stage": {},
    }
    defaults: ClassVar = {
        "circuit": {"sensor_limits": {"temperature": 1}},  # more would saturate every neuron
        "search": {
            "goals": {"success": 0.9881, "first_choice": 0.95},
            "generations": 60_000,
            "lifetimes": (16, 24, 6, 6, 3, 4),
            "coarseness": 2.5,
        },
    }
    # The paper gives no rates. docs/thermotaxis.md has how these were chosen.
    paper: ClassVar = {"search": {**Task.paper["search"], "mutation": 0.05, "infection": 0.9}}

    class Trial(NamedTuple):
        duration: Number
        scored: Number
        x: Number
        heading: Number
        slope: Number
        food_at: Number  # the middle of the nutritious band, in degrees
        food: Number  # what the food sensor reads there
        poison_at: Number
        poison: Number

    class World(NamedTuple):
        x: Number
        y: Number
        heading: Number
        # The step works in degrees, with the slope applied once, as the trial begins.
        temperature: Number
        warming: Number  # in a step straight up the slope, for each unit of output
        far: Number  # a distance of 20
        gap: Number = 0  # from the food, summed over steps
        eaten: Number = 0
        choice: Number = 0  # the first band entered: 1 nutritious, -1 the other, 0 none yet

    @model_validator(mode="after")
    def _bands_apart(self) -> Self:
        if self.band_width >= 2 * self.band:
            raise ValueError("The bands overlap: make band_width less than twice band.")
        return self

    def lifetime(self, rng: Random, stage: int, index: int) -> Iterator[Any]:
        most = self.most_trials
        blocks, fewest, most = (
            (1, 1, 1),
            (1, 1, 1),
            (1, most, most),
            (2, 1, most),
            (self.changes + 1, 1, most),
        )[stage - 1]
        slope = self.slope * (1 + self.slope_variation * rng.uniform(-1, 1))
        for block in range(blocks):
            band = rng.uniform(self.band_width / 2, self.band) if self.food_anywhere else self.band
            food_at = -band if (index + block) % 2 else band
            bands = slope, food_at, 1, -food_at, self.poison
            # A block's first trial is not scored: the agent cannot yet know where the food is.
            for trial in range(1 + rng.randint(fewest, most)):
                turns = rng.random() if stage > 1 else rng.getrandbits(1) / 2
                duration, x = rng.uniform(80, 100), rng.uniform(-2, 2)
                yield self.Trial(duration, trial > 0, x, math.tau * turns, *bands)

    @property
    def _stride(self) -> float:
        """Distance, and also turn, in a step for each unit of output: the body has radius 1."""
        return self.wheel_speed / 2 * self.dt

    def begin(self, world: Any, trial: Any) -> Any:
        in_degrees = (trial.slope * distance for distance in (trial.x, self._stride, 20))
        return self.World(trial.x, 0, trial.heading, *in_degrees)

    def _locate(self, temperature: Number, trial: Any) -> tuple[Number, Number, Number]:
        """The degrees to the middle of the food, and whether this is in each band."""
        to_food, to_poison = abs(temperature - trial.food_at), abs(temperature - trial.poison_at)
        return to_food, to_food <= self.band_width / 2, to_poison <= self.band_width / 2

    def sense(self, world: Any, trial: Any, t: Number) -> Sequence[Number]:
        _, on_food, on_poison = self._locate(world.temperature, trial)
        return world.temperature, where(on_food, trial.food, where(on_poison, trial.poison, 0))

    def act(self, world: Any, trial: Any, t: Number, motors: Sequence[Number]) -> Any:
        right, left = motors
        temperature = world.temperature + (right + left) * world.warming * cos(world.heading)
        gap, on_food, on_poison = self._locate(temperature, trial)
        meal = where(on_food, 1, where(on_poison, self.poison_score, 0))
        band = where(on_food, 1, where(on_poison, -1, 0))
        return world._replace(
            x=temperature / trial.slope,
            y=world.y + (right + left) * self._stride * sin(world.heading),
            heading=world.heading + (right - left) * self._stride,
            temperature=temperature,
            # The two integrals of equation 2.
            gap=where(t < 50, world.gap + minimum(gap, world.far), world.gap),
            eaten=where((t >= 30) & (t < 80), world.eaten + meal, world.eaten),
            choice=where(world.choice == 0, band, world.choice),
        )

    def measure(self, world: Any, trial: Any) -> Mapping[str, Number]:
        until_30, until_50, until_80 = (math.ceil(t / self.dt - 1e-9) for t in (30, 50, 80))
        return {
            "success": world.eaten / (until_80 - until_30),
            "approach": 1 - world.gap / (world.far * until_50),
            "first_choice": where(world.choice > 0, 1, 0),
        }

    def fitness(self, means: Mapping[str, Number]) -> Number:
        return means["approach"] * means["success"]

    def merit(self, means: Mapping[str, Number], polishing: bool) -> Number:
        # Fitness alone lets evolution settle for searching both bands on every trial.
        if polishing:
            return means["success"] + 0.1 * means["first_choice"]
        return self.fitness(means) * (1 + means["first_choice"]) / 2

    def environment(self, trial: Any) -> str:
        return "hot" if trial.food_at > 0 else "cold"

    def choice(self, world: Any, trial: Any) -> Mapping[str, Number]:
        side = world.choice * trial.food_at
        return {"hot": side > 0, "cold": side < 0}

    def events(self, senses: Mapping[str, Number]) -> Mapping[str, Number]:
        hot, food = senses["temperature"] > 0, senses["food"]
        tastes = {"food": food > 0, "poison": food < 0}
        sides = {"hot": hot, "cold": ~hot}
        return {
            f"{side} {taste}": sides[side] & tastes[taste] for taste in tastes for side in sides
        }

    def dissection(self) -> Dissection:
        """Sections 4.2 to 4.4."""
        bands, half = {"hot": self.band, "cold": -self.band}, self.band_width / 2
        regimes = {"no food": Regime("temperature", (-self.band - 5.5, self.band + 5.5))}
        for (taste, food), (side, at) in product(
            [("food", 1), ("poison", self.poison)], bands.items()
        ):
            regimes[f"{side} {taste}"] = Regime(
                "temperature", (at - half, at + half), {"food": food}
            )
        both_sides = {"poison": 1, "duration": 100}
        return Dissection(
            regimes=regimes,
            variants={"no poison": {"poison": 0}},
            barren={"food": 0, "poison": 0},
            pairings={side: {"temperature": at, "food": 1} for side, at in bands.items()},
            start_map=StartMap({"x": (-2, 2), "heading": (0, math.tau)}, "x", both_sides),
        )

    def draw(self, world: Any, trial: Any) -> Sequence[Shape]:
        def band(middle: float, taste: float) -> Shape:
            left, right = ((middle + side * self.band_width / 2) / trial.slope for side in (-1, 1))
            kind, label = ("good", "food") if taste > 0 else ("bad", "poison")
            return Box(left, right, -math.inf, math.inf, kind, label)

        bands = (trial.food_at, trial.food), (trial.poison_at, trial.poison)
        return [*(band(*b) for b in bands if b[1]), Body(world.x, world.y, 1, world.heading)]

    def verdict(self, scores: Mapping[str, Mapping[str, Estimate]]) -> str:
        measures = next(iter(scores.values()))
        choice, success = measures["first_choice"], measures["success"]
        share = f"its first choice is right in {choice.mean:.1%} of trials"
        if choice.low >= 0.9:
            return f"This agent learns: {share}."
        if not choice.high < 0.9:
            return f"Too few lifetimes to tell whether this agent learns: {share}."
        if choice.mean > 0.6:
            return f"This agent learns only in part: {share}, and a learner reaches 90%."
        if success.mean >= 0.75:
            return f"This agent searches, but does not learn: it finds the food, yet {share}."
        return f"This agent does not learn: {share}, where a guess gets 50%."
