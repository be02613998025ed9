"""Associative learning without a body, after Izquierdo, Harvey & Beer (2008).

Senses:  a temperature, and food (1), a punishment (-1) or neither.
Actions: the mouth, which is neuron 1.
Score:   after a test temperature, opening for the one that was paired with food and only for it.
Start:   each environment opens by pairing its temperature with food.
End:     after a few tests in each of a few environments. The circuit is never reset.
"""

from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, NamedTuple

from animat.lanes import Number, exp, where
from animat.simulation import Body, Box, Dissection, Regime, Shape, Task

STAGES = (1, 1, 1), (1, 3, 3), (2, 3, 3), (3, 0, 5)  # environments; fewest and most tests in each


class Pairing(Task):
    """Remember which temperature came with food, and open the mouth for that one alone."""

    continuum: bool = False
    """Temperatures lie anywhere from 1 to 2, where otherwise they are 1 or 2."""

    sensors = ("temperature", "food")
    motors: ClassVar = {"mouth": 0}
    axes = ("time in the trial, in tens", "mouth")
    stages = len(STAGES)
    test_lifetimes = 10_000
    defaults: ClassVar = {
        "circuit": {"neurons": 3},
        "search": {
            "goals": {"accuracy": 0.97},
            "generations": 30_000,
            "lifetimes": (16, 8, 8, 8),
            "coarseness": 2.5,
            "gate": 0.9,
            "sigma": 0.4,
        },
    }

    class Trial(NamedTuple):
        duration: Number
        scored: Number
        paired: Number  # the environment's temperature
        shown: Number
        test: Number  # 1, or 0 for the pairing that opens an environment
        reward_at: Number = 0

    class World(NamedTuple):
        error: Number
        mouth: Number
        elapsed: Number = 0  # in this trial

    def more_defaults(self) -> Mapping[str, Mapping[str, Any]]:
        """On the continuum scores are far noisier, and rise more slowly."""
        search = {"lifetimes": (128, 64, 32), "patience": 600, "gate": 0.75, "sigma": 0.2}
        goals = {"goals": {"accuracy": 0.9577}}
        return {"circuit": {"neurons": 5}, "search": search | goals} if self.continuum else {}

    def lifetime(self, rng: Random, stage: int, index: int) -> Iterator[Any]:
        environments, fewest, most = STAGES[stage - 1]
        for environment in range(environments):
            # The first pairing and test take every combination in turn.
            warm = rng.getrandbits(1) if environment else index % 2
            paired = 1 + (warm + rng.random()) / 2 if self.continuum else 1 + warm
            yield self.Trial(20 + rng.uniform(16, 24), False, paired, paired, 0)
            for test in range(rng.randint(fewest, most)):
                same = rng.getrandbits(1) if environment or test else index // 2 % 2
                other = rng.uniform(1, 2) if self.continuum else 3 - paired
                shown, reward_at = paired if same else other, 20 + rng.uniform(8, 12)
                scored = same or abs(shown - paired) > 0.1
                yield self.Trial(
                    reward_at + 10 + rng.uniform(8, 12), scored, paired, shown, 1, reward_at
                )

    def begin(self, world: Any, trial: Any) -> Any:
        return world._replace(error=0, elapsed=0)

    def sense(self, world: Any, trial: Any, t: Number) -> Sequence[Number]:
        pairing = (trial.test == 0) & (t < 20)
        rewarding = (trial.test > 0) & (t >= trial.reward_at) & (t < trial.reward_at + 10)
        reward = where(world.error < 0.5, 1, -1)
        return where((t < 10) | pairing, trial.shown, 0), where(
            pairing, 1, where(rewarding, reward, 0)
        )

    def act(self, world: Any, trial: Any, t: Number, motors: Sequence[Number]) -> Any:
        (mouth,) = motors
        wanted = where(trial.shown == trial.paired, 1, 0)
        weight = exp(-((t - 15) ** 2) / 5.12) * (self.dt / 4.0034)
        error = where((t >= 10) & (t < 20), world.error + abs(wanted - mouth) * weight, world.error)
        return self.World(error, mouth, t + self.dt)

    def measure(self, world: Any, trial: Any) -> Mapping[str, Number]:
        return {"accuracy": 1 - world.error, "squared_error": world.error**2}

    def merit(self, means: Mapping[str, Number], polishing: bool) -> Number:
        # Accuracy alone settles for three cases in four. The square keeps pulling at the fourth.
        return means["accuracy"] if polishing else 1 - means["squared_error"]

    def environment(self, trial: Any) -> str:
        return "warm" if trial.paired > 1.5 else "cool"

    def choice(self, world: Any, trial: Any) -> Mapping[str, Number]:
        if self.continuum:  # there an answer does not tell which temperature is remembered
            return {}
        warm, tested = (trial.paired > 1.5) == (world.error < 0.5), trial.test > 0
        return {"warm": tested & warm, "cool": tested & ~warm}

    def events(self, senses: Mapping[str, Number]) -> Mapping[str, Number]:
        temperature, food = senses["temperature"], senses["food"]
        return {
            "warm paired": (temperature > 1.5) & (food > 0.5),
            "cool paired": (temperature > 0.5) & (food > 0.5),
            "warm": temperature > 1.5,
            "cool": temperature > 0.5,
            "reward": food > 0.5,
            "punishment": food < -0.5,
        }

    def dissection(self) -> Dissection:
        foods = {"no food": 0, "food": 1, "punishment": -1}
        return Dissection(
            regimes={name: Regime("temperature", (0, 2), {"food": f}) for name, f in foods.items()},
            pairings={"cool": {"temperature": 1, "food": 1}, "warm": {"temperature": 2, "food": 1}},
            settling=20,
        )

    def draw(self, world: Any, trial: Any) -> Sequence[Shape]:
        mouth, wanted = Body(world.elapsed / 10, world.mouth, 0.08), trial.shown == trial.paired
        if not trial.test:
            return [
                Box(0, 2, 0, 1, "plain", "temperature"),
                Box(0, 2, -0.2, 0, "good", "food"),
                mouth,
            ]
        label = "should open" if wanted else "should shut"
        answer = Box(1, 2, 0.5 * wanted, 0.5 + 0.5 * wanted, "good", label)
        return [Box(0, 1, 0, 1, "plain", "temperature"), answer, mouth]
