"""The task contract, and the rollout that runs any task."""

from animat.simulation.rollout import Rollout
from animat.simulation.task import Task

__all__ = ["Rollout", "Task"]
