"""Runs circuits on a task, with a kernel that is checked and compiled on first use."""

import functools
from collections import UserDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

from animat.circuit import Parameters
from animat.errors import unknown
from animat.lanes.gpu.launches import Launcher
from animat.lanes.program import Table
from animat.simulation.check import channel_names, check_kernel, check_lifetimes, fingerprint
from animat.simulation.device import current_gpu
from animat.simulation.gpu_kernel import GpuKernel
from animat.simulation.kernel import Kernel
from animat.simulation.lifetimes import Lifetimes
from animat.simulation.mistakes import explained
from animat.simulation.model import Model, fewest_neurons, require_fit
from animat.simulation.task import Task

_MOST_READINGS = 4_000_000  # held at once while scoring


@dataclass(frozen=True)
class _Keyed:
    """A task as a cache sees it: equal to any other with the same key."""

    task: Task = field(compare=False)
    key: tuple[Any, ...]


@functools.lru_cache(64)
def _check_lifetimes(keyed: _Keyed) -> None:
    check_lifetimes(keyed.task)


@functools.lru_cache(64)
def _checked_measures(traced: _Keyed) -> list[str]:
    check_kernel(traced.task)
    return list(Model(traced.task, fewest_neurons(traced.task)).measures(Table(0)))


@functools.lru_cache(64)
def _kernel(traced: _Keyed, neurons: int, channels: tuple[str], held: tuple[str, ...]) -> Kernel:
    model = Model(traced.task, neurons, held)
    for name in set(channels) - set(known := channel_names(model)):
        raise unknown("channel", name, known)
    return Kernel(model, channels)


@functools.lru_cache(64)
def _gpu_kernel(kernel: Kernel, gpu: Launcher) -> GpuKernel:
    return GpuKernel(kernel, gpu)


class _Noting(UserDict[str, Any]):
    """Notes which keys are read."""

    def __init__(self, values: dict[str, Any]) -> None:
        super().__init__(values)
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return self.data[name]


class Rollout:
    """A task, ready to be lived."""

    def __init__(self, task: Task, threads: int | None = None) -> None:
        self.task, self.threads = task, threads
        self._traced = _Keyed(task, fingerprint(task))
        _check_lifetimes(_Keyed(task, (type(task), type(task).lifetime, repr(task))))
        self.measures = _checked_measures(self._traced)
        self._kernel = functools.cache(functools.partial(_kernel, self._traced))

    def channels(self, neurons: int) -> list[str]:
        """The names of everything that can be read."""
        return channel_names(Model(self.task, neurons))

    def read(
        self, channels: Sequence[str], circuits: Parameters, lifetimes: Lifetimes, every: int = 0
    ) -> npt.NDArray[np.float32]:
        """Readings by channel, circuit and place: see `Kernel.run`."""
        kernel = self._kernel_for(channels, circuits, lifetimes)
        return kernel.run(circuits, lifetimes, every=every, threads=self.threads)

    def _kernel_for(
        self, channels: Sequence[str], circuits: Parameters, lifetimes: Lifetimes
    ) -> Kernel:
        neurons = circuits.biases.shape[1]
        require_fit(self.task, neurons, circuits.time_constants.min())
        return self._kernel(neurons, tuple(channels), lifetimes.channels)

    def _scores(
        self, channels: Sequence[str], circuits: Parameters, lifetimes: Lifetimes
    ) -> npt.NDArray[np.float32]:
        """Readings at the end of each trial, on the current device."""
        if (gpu := current_gpu()) is None or lifetimes.channels:
            return self.read(channels, circuits, lifetimes)
        twin = self._kernel_for(channels, circuits, lifetimes)
        return _gpu_kernel(twin, gpu).run(circuits, lifetimes)

    def totals(
        self, measures: Sequence[str], circuits: Parameters, lifetimes: Lifetimes
    ) -> npt.NDArray[np.float64]:
        """Sums over scored trials, by measure, circuit and lifetime."""
        channels = [f"measure.{name}" for name in measures]
        size = max(1, _MOST_READINGS // (len(channels) * len(lifetimes.steps)))
        parts = (
            Parameters(*(array[start : start + size] for array in circuits))
            for start in range(0, len(circuits.biases), size)
        )
        totals = [lifetimes.totals(self._scores(channels, part, lifetimes)) for part in parts]
        return np.concatenate(totals, axis=1)

    def read_by(self, score: Callable[[Mapping[str, Any]], Any]) -> list[str]:
        """The measures that `score` reads. The kernel can leave out the others."""
        means = _Noting(dict.fromkeys(self.measures, np.full(2, 0.5)))
        with explained(self.task.name), np.errstate(all="ignore"):
            if np.shape(score(means)) != (2,):
                raise TypeError("fitness should return one number, computed from the measures")
        return [name for name in self.measures if name in means.read]

    def means(
        self, measures: Sequence[str], circuits: Parameters, batches: Iterable[Lifetimes]
    ) -> dict[str, npt.NDArray[np.float64]]:
        """Each circuit's mean of each measure over all scored trials."""
        totals, count = np.zeros((len(measures), len(circuits.biases))), 0
        for lifetimes in batches:
            totals += self.totals(measures, circuits, lifetimes).sum(axis=2)
            count += int(np.count_nonzero(lifetimes.scored))
        return dict(zip(measures, totals / count, strict=True))
