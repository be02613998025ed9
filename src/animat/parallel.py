"""One pool of threads, for kernels that release the GIL."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from animat.settings import whole_number

MOST_THREADS = 1024

T = TypeVar("T")


@functools.cache
def _cores() -> int:
    import loky  # unlike `os`, it respects a container's quota

    return int(loky.cpu_count())


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keyed by process, because threads do not survive a fork."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="animat")


def thread_count(threads: int | None) -> int:
    """The number of threads to use: all cores, unless the user chose."""
    return _cores() if threads is None else whole_number("threads", threads, 1, MOST_THREADS)


def run_together(
    work: Callable[[], None], threads: int, *, cancel: Callable[[], None], brief: bool
) -> None:
    """Runs `work` on each thread. The calls share out the job among themselves.

    A kernel cannot be interrupted, so this thread joins in only if the job is `brief`. Otherwise it
    waits, ready for Ctrl-C, on which `cancel` must make the kernels return soon.
    """
    futures = []
    try:
        for _ in range(threads - brief):
            futures.append(_pool(os.getpid()).submit(work))
        if brief:
            work()
        for future in futures:
            future.result()
    except BaseException:
        cancel()
        wait(futures)
        raise


def share_out(work: Callable[[T], None], parts: Sequence[T], threads: int) -> None:
    """Runs `work` on every part. Each must be brief, since only between them is Ctrl-C seen."""
    if len(parts) == 1:
        return work(parts[0])
    waiting = list(parts)
    untaken = iter(waiting)

    def take_parts() -> None:
        for part in untaken:
            work(part)

    run_together(take_parts, threads, cancel=waiting.clear, brief=True)
