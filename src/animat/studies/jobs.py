"""One run of a study, as its folder holds it."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from animat.errors import InputError
from animat.runs import files, folder
from animat.runs.agent import AGENT_FILE
from animat.runs.config import Config
from animat.search.optimiser import State
from animat.search.problem import Floats
from animat.studies.plan import Stop, Test
from animat.studies.slices import Advance

FORMAT, VERSION, RESULT = "animat-result", 1, "result.json"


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

    def state(self) -> State | None:
        """Its checkpoint, provided that a run under these terms would have passed through it."""
        if not self.folder.exists():
            return None
        with folder.claimed(self.folder) as record:
            state = folder.resumed(self.folder, self.config, record)
        if state and self.stop.met(state["history"][:-1], self.condition.task.stages):
            raise InputError(
                f"{self.folder} has already run past this [stop], so it cannot be compared with "
                "runs that obey it. Remove it to run it again, or choose another folder with --out."
            )
        return state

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


def require_same_runs(jobs: Sequence[Job]) -> None:
    """Refuses changed settings before any work is done, so that no table mixes old and new."""
    checked = set()
    for job in jobs:
        if (path := job.folder / folder.RECORD).exists():
            record = files.read_json(path)
            settings = record.get("settings", {})
            key = id(job.condition), repr([settings | {"seed": None}, record.get("task_digest")])
            if key not in checked or settings.get("seed") != job.seed or not job.result():
                job.state()
                checked.add(key)
