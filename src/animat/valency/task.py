"""The settings of the homeostatic world, and of the models that live in it."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from animat.simulation import BaseTask
from animat.statistics import Estimate
from animat.valency import world

_MOST_UPDATES = 10**7  # for each drive, in one life
_CLIMB, _CONTINUOUS_CLIMB = 9, 21  # steps from the lowest state to the highest


class Inversion(BaseTask):
    """When the behaviours' effects are inverted."""

    invert_every: int = Field(0, ge=0)
    """Generations between inversions of the behaviours' effects; 0 for a static world."""
    invert_within: int = Field(0, ge=0, le=10**6)
    """Scored decisions between inversions within a life; 0 for none."""
    inverted: bool = False
    """Whether the world starts inverted."""

    protocols: ClassVar = {"normal": {"inverted": False}, "inverted": {"inverted": True}}

    def protocol_names(self) -> list[str]:
        """The headline is for the agent's own world."""
        return sorted(self.protocols, key=lambda name: (name == "inverted") != self.inverted)

    def in_generation(self, generation: int) -> Self:
        if self.invert_every and generation // self.invert_every % 2:
            return self.model_copy(update={"inverted": not self.inverted})
        return self


class Valency(Inversion):
    """Keep drives sated, by learning with evolved rewards or by evolution alone."""

    model: Literal["1a", "1b", "2", "drive_reduction"] = "1a"
    """1a evolves a reward table, 1b a reward network and 2 the Q-values. drive_reduction has
    designed rewards, and no genes."""
    drives: int = Field(1, ge=1, le=100)
    """Number of drives."""
    competition: Literal["paper", "strict", "loose", "life"] = "paper"
    """strict has no step to spare, loose twice the steps, and life 1,000 with learning left
    on. paper is strict for one drive and loose for more."""
    score: Literal["paper", "final", "mean"] = "paper"
    """Sum the drives' final states, or their mean states. paper is final, except in a life."""
    rival_drives: bool = False
    """Drives compete for one behaviour a step, where otherwise each has its own."""
    continuous: bool = False
    """Levels are real numbers, which the agent sees rounded up."""
    lamarckian: bool = False
    """Children start from their parents' learned values."""
    episodes: int = Field(10_000, ge=0)
    """Episodes of learning before the competition."""
    episode_steps: int = Field(10, ge=1, le=10**6)
    """Steps in an episode."""
    alpha: float = Field(0.1, ge=0, le=1)
    """Learning rate."""
    gamma: float = Field(0.9, ge=0, lt=1)
    """Discount."""
    epsilon: float = Field(0.1, ge=0, le=1)
    """Chance of exploring."""
    hidden: int = Field(4, ge=1, le=100)
    """Hidden units in Model 1b."""

    defaults: ClassVar = {
        "search": {
            "optimiser": "generational",
            "restarts": False,
            "generations": 200,
            "population": 50,
            "lifetimes": 1,
        }
    }
    paper: ClassVar = defaults

    @field_validator("model", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> str:
        return str(value).lower()  # model=2 arrives as a number

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.lamarckian and not self.learns:
            raise ValueError("Model 2 learns nothing, so lamarckian cannot apply to it.")
        if self.invert_within >= self.steps:
            raise ValueError(
                f"The competition ends after {self.steps} decisions, before an inversion within it "
                "would come: lower invert_within, or set competition=life."
            )
        if self.episodes * self.episode_steps > _MOST_UPDATES:
            raise ValueError(f"episodes times episode_steps must be at most {_MOST_UPDATES:,}.")
        return self

    @property
    def learns(self) -> bool:
        return self.model != "2"

    @property
    def steps(self) -> int:
        """Decisions in the competition. Strict allows the climbs and one step to hold."""
        if self.competition == "life":
            return 1000
        climb = _CONTINUOUS_CLIMB if self.continuous else _CLIMB
        strict = climb * (self.drives if self.rival_drives else 1) + 1
        loose = self.competition == "loose" or (self.competition == "paper" and self.drives > 1)
        return 2 * strict if loose else strict

    @property
    def scores_mean(self) -> bool:
        return self.score == "mean" or (self.score == "paper" and self.competition == "life")

    @property
    def optimum(self) -> float | None:
        """The highest possible fitness, where it is known."""
        rules = self.rival_drives, self.continuous, self.scores_mean
        return world.optimum(self.drives, self.steps, *rules)

    @property
    def measures(self) -> list[str]:
        return ["fitness"] if self.optimum is None else ["fitness", "perfect"]

    def verdict(self, scores: Mapping[str, Mapping[str, Estimate]]) -> str:
        worlds = [
            f"{each['fitness'].mean:.3g} in the {name} world" for name, each in scores.items()
        ]
        best = "" if self.optimum is None else f", where the best possible is {self.optimum:.3g}"
        kind = "learner" if self.learns else "agent, which cannot learn,"
        return f"This {kind} scores {' and '.join(worlds)}{best}."
