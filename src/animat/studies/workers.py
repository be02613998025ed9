"""Where slices run: processes on this machine, or a Dask cluster."""

import functools
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import closing, contextmanager, nullcontext
from typing import Any

import loky

from animat.errors import InputError
from animat.lanes.gpu.server import Remote, served
from animat.parallel import thread_count
from animat.simulation.device import current_gpu, using
from animat.studies.slices import Advance, Slice, advance

_CONNECTING, _RECOUNTING = 10, 2  # seconds
_SHARING_A_CORE = 4  # workers, when they spend most of their time waiting for a GPU
_MOST_SHARING = 64  # more only wait longer, and each takes memory


class Workers:
    """An executor, whose `size` is the number of slices that it runs at once."""

    def __init__(self, executor: Executor, size: int) -> None:
        self._executor, self._size = executor, size

    def size(self) -> int:
        return self._size

    def threads(self, runs_left: int) -> int:
        """For each slice."""
        return 1

    def submit(self, work: Slice) -> "Future[Advance]":
        return self._executor.submit(advance, work)


def _follow(parent: int) -> None:
    """Makes a worker leave Ctrl-C to its parent, and end when that does."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # standard output is for results
    threading.Thread(target=watch, daemon=True).start()


def _advance_on(gpu: Remote | None, work: Slice) -> Advance:
    with using(gpu):
        return advance(work)


class _Processes(Workers):
    """One for each core, since between kernels a run holds Python's lock."""

    def __init__(self, cores: int, runs: int, gpu: Remote | None) -> None:
        self._cores, self._gpu = cores, gpu
        self._size = min(min(cores * _SHARING_A_CORE, _MOST_SHARING) if gpu else cores, runs)
        self._start()

    def _start(self) -> None:
        self._executor = loky.ProcessPoolExecutor(
            self._size, initializer=_follow, initargs=(os.getpid(),)
        )

    def threads(self, runs_left: int) -> int:
        return max(1, self._cores // runs_left)

    def submit(self, work: Slice) -> "Future[Advance]":
        try:
            return self._executor.submit(_advance_on, self._gpu, work)
        except loky.BrokenProcessPool:
            self._start()
            return self._executor.submit(_advance_on, self._gpu, work)

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)  # type: ignore[call-arg]


class _Cluster(Workers):
    def __init__(self, client: Any) -> None:
        super().__init__(client.get_executor(pure=False), 0)
        self._client, self._next_count = client, 0.0

    def size(self) -> int:
        """Workers come and go, as a batch system starts and stops them."""
        if time.monotonic() >= self._next_count:
            self._size = sum(self._client.nthreads().values())
            self._next_count = time.monotonic() + _RECOUNTING
        return self._size


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install 'animat[cluster]'.") from None
    try:
        return Client(address, timeout=_CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Start one with "
            "`dask scheduler`, and give its address as tcp://HOST:PORT."
        ) from None


@contextmanager
def hired(scheduler: Any, threads: int | None, runs: int) -> Iterator[Workers]:
    """`scheduler` is None for this machine, an address, a Dask client, or any `Executor`."""
    if scheduler is None:
        cores, follow = thread_count(threads), functools.partial(_follow, os.getpid())
        with (
            served(follow) if current_gpu() else nullcontext() as gpu,
            closing(_Processes(cores, runs, gpu)) as processes,
        ):
            yield processes
    elif current_gpu():
        raise InputError("A study uses this machine's GPU or a scheduler, but not both: keep one.")
    elif isinstance(scheduler, str):
        with _connect(scheduler) as client:
            yield _Cluster(client)
    elif isinstance(scheduler, Executor):
        yield Workers(scheduler, thread_count(threads))
    elif hasattr(scheduler, "get_executor"):
        yield _Cluster(scheduler)
    else:
        raise InputError(f"{scheduler!r:.60} is not a scheduler's address or a Dask client.")
