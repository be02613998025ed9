"""Where lives are simulated. Results do not depend on it, so it is no setting of a run."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from animat.errors import InputError
from animat.lanes.gpu.launches import Gpu, Launcher
from animat.simulation.base import BaseTask
from animat.simulation.task import Task

_gpu: ContextVar[Launcher | None] = ContextVar("gpu", default=None)


@functools.cache
def _opened(process: int) -> Gpu:
    """Keyed by process, because threads do not survive a fork."""
    return Gpu()


def gpu_for(device: str, *tasks: BaseTask) -> Gpu | None:
    """The GPU that `device` names, if any, provided that it can run the tasks."""
    if (device := str(device).strip().lower()) not in ("cpu", "cuda"):
        # Not `unknown`, which would take "gpu" for a misspelling of "cpu".
        raise InputError(f"There is no device {device!r}. Choose from: cpu, cuda.")
    if device == "cpu":
        return None
    for task in tasks:
        if not isinstance(task, Task):
            raise InputError(
                f"Only CTRNN tasks run on a GPU, and {task.name} is not one: use --device cpu."
            )
    return _opened(os.getpid())


def current_gpu() -> Launcher | None:
    return _gpu.get()


@contextmanager
def using(gpu: Launcher | None) -> Iterator[None]:
    """Rollouts in this block, on this thread, run on `gpu`, or else on the CPU."""
    token = _gpu.set(gpu)
    try:
        yield
    finally:
        _gpu.reset(token)


@contextmanager
def on_device(device: str | None, *tasks: BaseTask) -> Iterator[None]:
    """Likewise, by name. With None, a verb that another calls stays on the caller's device."""
    with using(current_gpu() if device is None else gpu_for(device, *tasks)):
        yield
