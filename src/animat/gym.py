"""Every CTRNN task as a Gymnasium environment. Importing this registers the built-in ones.

>>> import gymnasium, animat.gym
>>> env = gymnasium.make("animat/Thermotaxis-v0", wheel_speed=1)
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from animat.circuit import Parameters
from animat.errors import InputError
from animat.runs.config import configure
from animat.runs.task_files import TaskLike
from animat.simulation import Task
from animat.simulation.check import check
from animat.simulation.lifetimes import Lifetimes, draw
from animat.simulation.model import Model, fewest_neurons
from animat.simulation.uncompiled import Life
from animat.tasks import BUILT_IN

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('This needs Gymnasium: pip install ".[gym]" in a clone.') from error

Vector = NDArray[np.float32]
_LARGEST = np.finfo(np.float32).max / 4  # senses are unbounded, but a space must be finite


class TaskEnv(gymnasium.Env[Vector, Vector]):
    """An episode is one lifetime, and a step is one step of `dt`.

    Observations are the sensors, or a lone 0 if there are none. Actions are the motors, from 0 to
    1. A scored trial's last step pays that trial's fitness, divided by the number of scored trials.
    """

    def __init__(
        self,
        task: TaskLike,
        stage: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.task, self._stage = configure(task, settings).task, stage
        if not isinstance(self.task, Task):
            raise InputError(f"Only a CTRNN task can be an environment, and {task} is not one.")
        # Trainers pass a mode unasked. With none in `metadata`, `make` has warned of any but None.
        self.render_mode = render_mode
        check(self.task)
        self._model = Model(self.task, fewest_neurons(self.task))
        size = max(1, len(self.task.sensors))
        self.observation_space = gymnasium.spaces.Box(-_LARGEST, _LARGEST, (size,))
        self.action_space = gymnasium.spaces.Box(0, 1, (len(self.task.motors),))
        self._lifetime: Lifetimes | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        stream, index = self.np_random.integers(2**31, size=2).tolist()
        self._lifetime = draw(self.task, 1, ("gym", stream), self._stage, first_index=index)
        self._life = Life(self._model, Parameters.blank(self._model.neurons, self.task.sensors))
        self._trial = 0
        self._life.begin(self._lifetime, 0)
        return self._observe(), {"trial": 0}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        if (lifetime := self._lifetime) is None:
            raise gymnasium.error.ResetNeeded("No life is under way: call reset.")
        if np.shape(action) != self.action_space.shape or not np.isfinite(action).all():
            raise InputError(f"An action is a number for each of {list(self.task.motors)}.")
        life, reward, info = self._life, 0.0, {}
        life.drive(np.clip(np.asarray(action, float), 0, 1))
        if life.now == lifetime.steps[self._trial]:
            measures = self._model.measures(life)
            if lifetime.scored[self._trial]:
                reward = float(self.task.fitness(measures) / lifetime.scored.sum())
            info = {name: float(value) for name, value in measures.items()}
            if self._trial + 1 == len(lifetime.steps):
                self._lifetime = None
            else:
                self._trial += 1
                life.begin(lifetime, self._trial)
        return self._observe(), reward, self._lifetime is None, False, info | {"trial": self._trial}

    def _observe(self) -> Vector:
        return np.array(self._model.observe(self._life) or [0], np.float32)


for _name, _task in BUILT_IN.items():
    if issubclass(_task, Task):
        gymnasium.register(
            f"animat/{_task.__name__}-v0", f"{__name__}:TaskEnv", kwargs={"task": _name}
        )
