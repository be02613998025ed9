"""Interventions, and the measurements of behaviour that are made with them."""

from animat.experiments.experiment import Experiment
from animat.experiments.lesioning import lesions, variants
from animat.experiments.machine import Machine, best_machine, state_machines
from animat.experiments.memory import forgetting, learning, reconditioning, start_maps, transplants
from animat.experiments.outcome import Outcome
from animat.experiments.searching import SearchCycle, search_cycle

__all__ = [
    "Experiment",
    "Machine",
    "Outcome",
    "SearchCycle",
    "best_machine",
    "forgetting",
    "learning",
    "lesions",
    "reconditioning",
    "search_cycle",
    "start_maps",
    "state_machines",
    "transplants",
    "variants",
]
