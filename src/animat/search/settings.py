"""The settings of a search."""

from typing import Annotated, Literal

from pydantic import Field

from animat.settings import Settings, Several

MOST_GENERATIONS = 1_000_000

Chance = Annotated[float, Field(ge=0, le=1)]


class Search(Settings):
    """How agents are evolved."""

    optimiser: Literal["cma", "microbial", "generational"] = "cma"
    """CMA-ES, Harvey's microbial GA, or a generational GA."""
    restarts: bool = True
    """Restart on a stall, polish at the end, and stop once the goals are met."""
    generations: int = Field(3000, ge=1, le=MOST_GENERATIONS)
    """The most generations to run, over all restarts."""
    population: int = Field(64, ge=4, le=10_000)
    """Genomes in a generation."""
    lifetimes: Several[Annotated[int, Field(ge=1, le=10_000)]] = Field((16,), min_length=1)
    """Lifetimes in an evaluation: one number, or one for each stage and then the polish."""
    first_stage: int = Field(1, ge=1)
    """The stage at which the search starts."""
    gate: float = 0.8
    """The fitness that ends a stage."""
    gate_generations: int = Field(5, ge=1)
    """Without restarts: the best fitness must pass the gate this many generations running."""
    goals: dict[str, float] = Field(default_factory=dict)
    """The least value of each measure that a finished agent must reach in its test."""
    patience: int = Field(200, ge=20)
    """With restarts: generations over which a stall is judged. The polish gets twice as many."""
    coarseness: float = Field(1, ge=1)
    """The search takes steps this many times dt, up to a quarter of the fastest time constant."""
    guided: bool = True
    """Select by the task's merit, where it has one, and not by fitness."""
    sigma: float = Field(0.2, gt=0, le=1)
    """The first deviation, of CMA-ES or around a given start, as a share of half a gene's range."""
    mutation: float = Field(0.02, ge=0, le=1)
    """Microbial: the deviation added to each real gene, in the same unit."""
    infection: Chance = 0.5
    """Microbial: the chance that the loser takes each of the winner's genes."""
    deme: int = Field(0, ge=0)
    """Microbial: contestants are about this close on a ring; 0 lets any two meet."""
    crossover: Chance = 0.7
    """Generational: the chance of one-point crossover."""
    mutation_rate: Chance = 0.01
    """Generational, and microbial on whole numbers: the chance that a gene is drawn afresh."""
    tournament: int = Field(0, ge=0, le=1000)
    """Generational: entrants in each selection tournament; 0 selects by roulette."""
    elite: int = Field(0, ge=0)
    """Generational: how many of the best survive unchanged."""
