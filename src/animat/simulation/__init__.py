"""The task contract, and the rollout that runs any task."""

from animat.simulation.base import BaseTask
from animat.simulation.rollout import Rollout
from animat.simulation.shapes import Body, Box, Disc, Line, Shape
from animat.simulation.task import Task

__all__ = ["BaseTask", "Body", "Box", "Disc", "Line", "Rollout", "Shape", "Task"]
