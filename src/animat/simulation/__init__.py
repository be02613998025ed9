"""The task contract, and the rollout that runs any task."""

from animat.simulation.base import BaseTask
from animat.simulation.dissection import Dissection, Regime, StartMap
from animat.simulation.rollout import Rollout
from animat.simulation.shapes import Body, Box, Disc, Line, Shape
from animat.simulation.task import Task

__all__ = [
    "BaseTask",
    "Body",
    "Box",
    "Disc",
    "Dissection",
    "Line",
    "Regime",
    "Rollout",
    "Shape",
    "StartMap",
    "Task",
]
