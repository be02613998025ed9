"""Takes many runs to their ends, a slice at a time. Only this process touches the disk."""

import hashlib
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from animat.errors import InputError
from animat.report.progress import Progress
from animat.runs import files, folder
from animat.runs.agent import AGENT_FILE
from animat.runs.config import Config
from animat.search.optimiser import State
from animat.search.problem import Floats
from animat.studies.plan import Stop, Test
from animat.studies.slices import Advance, Parcel, Slice, pack
from animat.studies.workers import Workers, hired

FORMAT, VERSION, RESULT = "animat-result", 1, "result.json"
_SLICE = 5.0  # seconds between a run's checkpoints
_SAVES_A_SECOND = 20  # at most, so a large cluster gets longer slices
_MOST_FAILURES_TOLD = 5


class Job(NamedTuple):
    """One run. With no `test` it leaves a history, and no agent."""

    folder: Path
    condition: Config  # one object for all of a condition's seeds
    seed: int
    stop: Stop = Stop()
    test: Test | None = None
    anatomy: bool = False

    @property
    def config(self) -> Config:
        return replace(self.condition, seed=self.seed)

    def _terms(self) -> dict[str, Any]:
        """All that may change between one command and the next, and would outdate a result."""
        written = (self.folder / name for name in (AGENT_FILE, folder.HISTORY))
        content = b"".join(path.read_bytes() for path in written if path.exists())
        return {
            "generations": self.condition.search.generations,
            "stop": self.stop.model_dump(),
            "test": self.test and self.test.model_dump(),
            "anatomy": self.anatomy,
            "files": hashlib.sha256(content).hexdigest(),
        }

    def result(self) -> dict[str, Any] | None:
        """What the run came to, or None if it has more to do."""
        try:
            content = files.read_json(self.folder / RESULT)
        except InputError:  # missing or damaged, and either way the checkpoint gives it again
            return None
        with files.blaming(self.folder / RESULT):
            files.require_format(content, FORMAT, VERSION)
        return content if content.get("terms") == self._terms() else None

    def history(self) -> Floats:
        """Stage, best and mean, by generation."""
        path = self.folder / folder.HISTORY
        return np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 2, 3), ndmin=2)

    def keep(self, advance: Advance, describe: bool) -> None:
        with folder.claimed(self.folder) as record:
            if describe or advance.host not in record["environments"]:
                folder.describe(self.folder, self.config, record, advance.host)
            (self.folder / RESULT).unlink(missing_ok=True)
            folder.save(self.folder, advance.state)
            if advance.agent:
                files.write(self.folder / AGENT_FILE, advance.agent)
            if advance.result:
                header = {"format": FORMAT, "version": VERSION, "terms": self._terms()}
                files.write_json(self.folder / RESULT, header | advance.result)


@dataclass
class _Running:
    job: Job
    state: State | None = None
    described: bool = False
    suspect: bool = False  # a worker died while it was running

    @property
    def generation(self) -> int:
        return len(self.state["history"]) if self.state else 0


def _require_same_runs(jobs: Sequence[Job]) -> None:
    """Refuses changed settings before any work is done, so that no table mixes old and new."""
    checked = set()
    for job in jobs:
        if (path := job.folder / folder.RECORD).exists():
            record = files.read_json(path)
            settings = record.get("settings", {})
            key = id(job.condition), repr([settings | {"seed": None}, record.get("task_digest")])
            if key not in checked or settings.get("seed") != job.seed:
                with folder.claimed(job.folder) as record:
                    folder.resumed(job.folder, job.config, record)
                checked.add(key)


class _Dispatcher:
    def __init__(self, jobs: Sequence[Job], total: int, workers: Workers, line: Progress) -> None:
        self.failures: dict[Path, str] = {}
        self._total, self._workers, self._line = total, workers, line
        self._waiting = deque(map(_Running, jobs))
        self._flying: dict[Future[Advance], _Running] = {}
        self._parcels: dict[int, Parcel] = {}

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
            if run.state is None and job.folder.exists():
                with folder.claimed(job.folder) as record:
                    run.state = folder.resumed(job.folder, job.config, record)
        except InputError as error:
            return self._fail(job, error)
        if (key := id(job.condition)) not in self._parcels:
            self._parcels[key] = pack(job.condition)
        threads = self._workers.threads(1 + len(self._waiting) + len(self._flying))
        seconds = max(_SLICE, size / _SAVES_A_SECOND)
        terms = job.seed, job.stop, job.test, job.anatomy
        work = Slice(self._parcels[key], *terms, run.state, seconds, threads)
        self._flying[self._workers.submit(work)] = run

    def _land(self, future: "Future[Advance]", run: _Running) -> None:
        if future.cancelled():
            raise OSError("The scheduler has gone, or has cancelled this study")
        if isinstance(error := future.exception(), BrokenExecutor) and not run.suspect:
            run.suspect = True
            return self._waiting.appendleft(run)
        if isinstance(error, Exception):
            return self._fail(run.job, error)
        advance = future.result()
        try:
            run.job.keep(advance, describe=not run.described)
        except InputError as error:
            return self._fail(run.job, error)
        if advance.result is None:
            self._waiting.appendleft(_Running(run.job, advance.state, described=True))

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
    _require_same_runs(jobs)
    if not (unfinished := [job for job in jobs if job.result() is None]):
        return {}
    with hired(scheduler, threads, len(unfinished)) as workers:
        dispatcher = _Dispatcher(unfinished, len(jobs), workers, line)
        try:
            dispatcher.run()
        finally:
            line.clear()
    return dispatcher.failures
