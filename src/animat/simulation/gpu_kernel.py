"""The kernel's loops on a GPU: each thread takes one circuit through one lifetime."""

import itertools

import numpy as np
from numpy.typing import NDArray

from animat.circuit import Parameters
from animat.errors import DeviceError
from animat.lanes.gpu import ptx
from animat.lanes.gpu.launches import Job, Launcher
from animat.simulation.kernel import Kernel, circuit_words, longest_first, trace, trial_words
from animat.simulation.lifetimes import Lifetimes
from animat.simulation.model import Model

_HEADER = 7  # words: the numbers of circuits and of trials, and where each of five arrays starts
# The most that the check on first use runs:
_CIRCUITS, _LIFETIMES, _TRIALS, _STEPS = 24, 4, 100, 20_000


def source(model: Model, channels: tuple[str, ...]) -> str:
    """LLVM assembly that reads `channels` at the end of every trial of a `_packed` job."""
    circuit_rows, trial_rows = model.circuit_rows, model.given_rows

    def live(thread: ptx.Thread) -> None:
        count, places, circuits, trials, steps, first, order = map(thread.input, range(_HEADER))
        # Neighbouring threads share a lifetime, so that they loop and branch together.
        circuit, lifetime = thread.number % count, thread.input(order + thread.number // count)
        thread.load(circuit_rows, circuits + circuit * len(circuit_rows))
        thread.run("birth", 0, 1)
        with thread.each(*(thread.input(first + lifetime + i) for i in (0, 1))) as trial:
            thread.load(trial_rows, trials + trial * len(trial_rows))
            end = thread.input(steps + trial)
            thread.run("begin", 0, 1)
            thread.run("start", 0, 1)
            thread.run("cycle", 0, end - 1)
            thread.run("finish", end - 1, end)
            thread.run("read", end, end + 1)
            for i in range(len(channels)):
                thread.store(model.rows + i, (count * i + circuit) * places + trial)

    return ptx.emit(trace(model, channels), model.rows + len(channels), live)


def _packed(circuits: Parameters, lifetimes: Lifetimes, dt: float) -> NDArray[np.uint32]:
    arrays: tuple[NDArray[np.integer], ...] = (
        circuit_words(circuits, dt).ravel(),
        trial_words(lifetimes).ravel(),
        *(lifetimes.steps, lifetimes.first, longest_first(lifetimes)),
    )
    starts = itertools.accumulate(map(len, arrays[:-1]), initial=_HEADER)
    header = [len(circuits.biases), len(lifetimes.steps), *starts]
    return np.concatenate([header, *arrays], dtype=np.uint32, casting="unsafe")


def _sample(lifetimes: Lifetimes) -> Lifetimes:
    """The first few lives, cut short if they are long."""
    first = np.unique(np.minimum(lifetimes.first[: _LIFETIMES + 1], _TRIALS))
    kept = slice(first[-1])
    steps = np.minimum(lifetimes.steps[kept], _STEPS)
    return Lifetimes(
        lifetimes.trials[kept], steps, lifetimes.scored[kept], lifetimes.keys[kept], first
    )


def same_bits(one: NDArray[np.float32], other: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Any two NaNs count as the same, since IEEE leaves their bits to the processor."""
    same: NDArray[np.bool_] = one.view(np.uint32) == other.view(np.uint32)
    return same | (np.isnan(one) & np.isnan(other))


class GpuKernel:
    """The twin of a CPU kernel. It does no work until it has given the same bits on a sample."""

    def __init__(self, twin: Kernel, gpu: Launcher) -> None:
        self._twin, self._gpu, self._checked = twin, gpu, False
        self._number = gpu.load(source(twin.model, tuple(twin.channels)))

    def run(self, circuits: Parameters, lifetimes: Lifetimes) -> NDArray[np.float32]:
        """Readings by channel, circuit and trial."""
        if not self._checked:
            self._check(Parameters(*(array[:_CIRCUITS] for array in circuits)), _sample(lifetimes))
            self._checked = True
        return self._run(circuits, lifetimes)

    def _run(self, circuits: Parameters, lifetimes: Lifetimes) -> NDArray[np.float32]:
        count, trials = len(circuits.biases), len(lifetimes.steps)
        words = _packed(circuits, lifetimes, self._twin.model.task.dt)
        outputs = len(self._twin.channels) * count * trials
        job = Job(self._number, count * len(lifetimes), words, outputs)
        return self._gpu.run(job).view(np.float32).reshape(-1, count, trials)

    def _check(self, circuits: Parameters, lifetimes: Lifetimes) -> None:
        on_gpu = self._run(circuits, lifetimes)
        on_cpu = self._twin.run(circuits, lifetimes, threads=1)
        same = same_bits(on_gpu, on_cpu)
        if not same.all():
            place = tuple(np.argwhere(~same)[0])
            raise DeviceError(
                f"The GPU disagrees with the CPU on {self._twin.model.task.name}, so it is not "
                f"used: {self._twin.channels[place[0]]} is {on_gpu[place]:.9g}, not "
                f"{on_cpu[place]:.9g}, and {np.count_nonzero(~same)} of {same.size} readings "
                "differ. Use --device cpu, and report this with what nvidia-smi prints."
            )
