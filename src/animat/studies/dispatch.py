"""Takes many runs to their ends, a slice at a time. Only this process touches the disk."""

import itertools
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from animat.errors import InputError
from animat.report.progress import Progress
from animat.search.optimiser import State
from animat.studies.jobs import Job, require_same_runs
from animat.studies.slices import Advance, Parcel, Slice, pack
from animat.studies.workers import Workers, hired

_SLICE = 5.0  # seconds between a run's checkpoints
_SAVING_SHARE = 0.5  # of this process's time, at most: many workers get longer slices
_MOST_FAILURES_TOLD = 5


@dataclass
class _Running:
    job: Job
    state: State | None = None
    described: bool = False
    deaths: int = 0  # of the pool, during its present slice

    @property
    def suspect(self) -> bool:
        return self.deaths > 1

    @property
    def generation(self) -> int:
        return len(self.state["history"]) if self.state else 0


class _Dispatcher:
    def __init__(self, jobs: Sequence[Job], total: int, workers: Workers, line: Progress) -> None:
        self.failures: dict[Path, str] = {}
        self._total, self._workers, self._line = total, workers, line
        self._waiting = deque(map(_Running, jobs))
        self._flying: dict[Future[Advance], _Running] = {}
        self._parcels: dict[int, Parcel] = {}
        self._saving = 0.0  # seconds that a save takes, lately

    def run(self) -> None:
        while self._waiting or self._flying:
            size = self._workers.size()
            # A few more than can run, so that no worker waits while this process writes.
            while self._waiting and len(self._flying) < size + 1 + size // 4:
                # A death takes a whole pool with it, so a suspect runs alone to show its guilt.
                company = [self._waiting[0], *self._flying.values()]
                if self._flying and (company[0].suspect or company[1].suspect):
                    break
                self._launch(self._waiting.popleft(), size)
            self._show(size)
            for future in wait(self._flying, 1, FIRST_COMPLETED).done:
                self._land(future, self._flying.pop(future))

    def _launch(self, run: _Running, size: int) -> None:
        job = run.job
        try:
            run.state = run.state or job.state()
        except InputError as error:
            return self._fail(job, error)
        if (key := id(job.condition)) not in self._parcels:
            self._parcels[key] = pack(job.condition)
        threads = self._workers.threads(1 + len(self._waiting) + len(self._flying))
        seconds = max(_SLICE, size * self._saving / _SAVING_SHARE)
        terms = job.seed, job.stop, job.test, job.anatomy
        work = Slice(self._parcels[key], *terms, run.state, seconds, threads)
        self._flying[self._workers.submit(work)] = run

    def _land(self, future: "Future[Advance]", run: _Running) -> None:
        if future.cancelled():
            raise OSError("The scheduler has gone, or has cancelled this study")
        if isinstance(error := future.exception(), BrokenExecutor) and not run.suspect:
            run.deaths += 1
            return self._queue(run)
        if isinstance(error, Exception):
            return self._fail(run.job, error)
        advance, began = future.result(), time.monotonic()
        try:
            run.job.keep(advance, describe=not run.described)
        except InputError as error:
            return self._fail(run.job, error)
        self._saving += (time.monotonic() - began - self._saving) / 10
        if advance.result is None:
            self._queue(_Running(run.job, advance.state, described=True))

    def _queue(self, run: _Running) -> None:
        """A run that has begun goes before new ones, but after suspects, who hold up the rest."""
        suspects = itertools.takewhile(lambda each: each.suspect, self._waiting)
        self._waiting.insert(sum(1 for _ in suspects), run)

    def _fail(self, job: Job, error: Exception) -> None:
        self.failures[job.folder] = reason = _reason(error)
        if len(self.failures) <= _MOST_FAILURES_TOLD:
            self._line.say(f"{job.folder} failed: {reason}")

    def _show(self, size: int) -> None:
        if not self._line.due:
            return
        flying = self._flying.values()
        over = self._total - len(self._waiting) - len(flying)
        begun = sum(run.generation / run.job.condition.search.generations for run in flying)
        text = f"{over - len(self.failures):,} of {self._total:,} runs done"
        text += f", {len(self.failures):,} failed" if self.failures else ""
        text += f", on {size:,} worker{'s' * (size > 1)}" if size else ", waiting for workers"
        if generations := sorted((run.generation for run in flying if run.state), reverse=True):
            text += f"; at generation {', '.join(map(str, generations[:4]))}"
        self._line.update(text, (over + begun) / self._total)


def _reason(error: Exception) -> str:
    if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
        return "Its worker died each time. The task may crash, or need more memory."
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def run_all(
    jobs: Sequence[Job], scheduler: Any, threads: int | None, line: Progress
) -> dict[Path, str]:
    """Finishes the unfinished runs. One that fails stops no other, and its reason is returned."""
    require_same_runs(jobs)
    if not (unfinished := [job for job in jobs if job.result() is None]):
        return {}
    with hired(scheduler, threads, len(unfinished)) as workers:
        dispatcher = _Dispatcher(unfinished, len(jobs), workers, line)
        try:
            dispatcher.run()
        finally:
            line.clear()
    return dispatcher.failures
