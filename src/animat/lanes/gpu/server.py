"""One process holds the GPU for many, since separate processes could only take turns on it.

Every job of a study passes through that process's Python lock. So it does nothing else, and
outputs travel as raw bytes: a `multiprocessing` manager would hold the lock while it pickled them.
"""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener
from typing import Any, NamedTuple

import loky
import numpy as np

from animat.errors import DeviceError
from animat.lanes.gpu.cuda import Words
from animat.lanes.gpu.launches import Gpu, Job


class Remote(NamedTuple):
    """A `Launcher` that any process on this machine can be sent."""

    address: Any
    key: bytes

    def load(self, source: str) -> int:
        return int(self._ask(source)[0])

    def run(self, job: Job) -> Words:
        return self._ask(job)

    def _ask(self, request: str | Job) -> Words:
        try:
            connection = _connection(self, threading.get_ident())
            connection.send(request)
            if reply := connection.recv_bytes():
                return np.frombuffer(reply, np.uint32)
            failure = connection.recv()
        except (EOFError, OSError) as error:
            raise DeviceError(
                "The process that held the GPU has died. Repeat the command to go on."
            ) from error
        raise failure


@functools.cache
def _connection(remote: Remote, thread: int) -> Any:
    return Client(remote.address, authkey=remote.key)


def _answer(gpu: Gpu, connection: Any) -> None:
    with connection, suppress(EOFError, OSError):  # the other end has gone
        while True:
            request = connection.recv()
            try:
                reply = gpu.run(request) if isinstance(request, Job) else [gpu.load(request)]
            except Exception as error:
                connection.send_bytes(b"")
                connection.send(error)
            else:
                connection.send_bytes(np.asarray(reply, np.uint32))


def _listen() -> Remote:
    """The address is a socket's file in a folder private to this user, and no network port."""
    gpu, key = Gpu(), os.urandom(32)
    listener = Listener(backlog=128, authkey=key)

    def accept() -> None:
        while True:
            with suppress(EOFError, ConnectionError, AuthenticationError):
                threading.Thread(target=_answer, args=(gpu, listener.accept()), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return Remote(listener.address, key)


@contextmanager
def served(prepare: Callable[[], None]) -> Iterator[Remote]:
    """Starts the process, which first calls `prepare`."""
    with loky.ProcessPoolExecutor(1, initializer=prepare) as process:
        yield process.submit(_listen).result()
