"""Jobs that wait for the GPU at the same time share a launch."""

import functools
import itertools
import threading
from collections.abc import Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, Protocol

import numpy as np

from animat.lanes.gpu import ptx
from animat.lanes.gpu.cuda import Card, Stream, Words

# A launch lasts as long as its longest thread, so several run at once and fill each other's gaps.
STREAMS = 8  # the driver's usual number of hardware queues
_MOST_WORDS = 2**25  # in a launch of more than one job


class Job(NamedTuple):
    kernel: int  # from `load`
    threads: int
    input: Words
    outputs: int  # words


class Launcher(Hashable, Protocol):
    def load(self, source: str) -> int:
        """Compiles what `ptx.emit` gave, unless it has before, and returns the kernel's number."""

    def run(self, job: Job) -> Words:
        """Waits for the job's output."""


class Gpu:
    """The `Launcher` of the process that holds the card. Any number of threads may call it."""

    def __init__(self) -> None:
        self.card = card = Card()
        self._pool = ThreadPoolExecutor(STREAMS, "animat-gpu")
        self._stream = functools.cache(lambda thread: Stream(card))
        self._numbers: dict[str, int] = {}
        self._kernels: list[Any] = []
        self._waiting: list[tuple[Job, Future[Words]]] = []
        self._loading, self._queueing = threading.Lock(), threading.Lock()

    def load(self, source: str) -> int:
        with self._loading:
            if source not in self._numbers:
                self._kernels.append(self._pool.submit(self._compiled, source).result())
                self._numbers[source] = len(self._kernels) - 1
            return self._numbers[source]

    def run(self, job: Job) -> Words:
        output: Future[Words] = Future()
        with self._queueing:
            self._waiting.append((job, output))
        self._pool.submit(self._serve)  # one turn for each job, so that none is left behind
        return output.result()

    def _compiled(self, source: str) -> Any:
        self.card.enter()
        return self.card.load(ptx.assemble(source), ptx.KERNEL)

    def _serve(self) -> None:
        if taken := self._take():
            jobs, futures = zip(*taken, strict=True)
            try:
                for future, output in zip(futures, self._launch(jobs), strict=True):
                    future.set_result(output)
            except Exception as error:
                for future in futures:
                    future.set_exception(error)

    def _take(self) -> list[tuple[Job, Future[Words]]]:
        """The oldest job, and as many others for its kernel as fit."""
        with self._queueing:
            taken, left = self._waiting[:1], []
            words = sum(len(job.input) + job.outputs for job, _ in taken)
            for job, future in self._waiting[1:]:
                more = words + len(job.input) + job.outputs
                if job.kernel == taken[0][0].kernel and more <= _MOST_WORDS:
                    taken.append((job, future))
                    words = more
                else:
                    left.append((job, future))
            self._waiting = left
        return taken

    def _launch(self, jobs: Sequence[Job]) -> list[Words]:
        """The words are every job's entry, then their inputs, and then their outputs."""
        self.card.enter()
        stream, count = self._stream(threading.get_ident()), len(jobs)
        sizes = [*(len(job.input) for job in jobs), *(job.outputs for job in jobs)]
        starts = list(itertools.accumulate(sizes, initial=count * len(ptx.Entry._fields)))
        entries = [ptx.Entry(job.threads, *starts[i::count][:2]) for i, job in enumerate(jobs)]
        words = stream.memory(starts[-1])
        inputs = [np.array(entries, np.uint32).ravel(), *(job.input for job in jobs)]
        np.concatenate(inputs, out=words[: starts[count]])
        grid = -(-max(job.threads for job in jobs) // ptx.BLOCK), count
        outputs = range(starts[count], starts[-1])
        stream.launch(self._kernels[jobs[0].kernel], grid, ptx.BLOCK, outputs)
        return [words[start:stop].copy() for start, stop in itertools.pairwise(starts[count:])]
