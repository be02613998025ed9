"""The few calls that are made to NVIDIA's driver."""

import ctypes
import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animat.errors import DeviceError

Words = NDArray[np.uint32]

_OR_CPU = "or use --device cpu."
_NEW_DRIVER = f"Install NVIDIA's driver, version 580 or later, {_OR_CPU}"
_REMEDIES = {
    "CUDA_ERROR_NO_DEVICE": (
        f"No NVIDIA GPU was found: see what nvidia-smi and CUDA_VISIBLE_DEVICES say, {_OR_CPU}"
    ),
    "CUDA_ERROR_STUB_LIBRARY": _NEW_DRIVER,
    "CUDA_ERROR_OUT_OF_MEMORY": f"Stop the other programs that nvidia-smi lists, {_OR_CPU}",
}


class Card:
    """The first GPU that the driver shows."""

    def __init__(self) -> None:
        try:
            from cuda.bindings import driver
        except ImportError as error:
            raise DeviceError(
                f"The device cuda needs an extra. Run pip install 'animat[cuda]', {_OR_CPU}"
            ) from error
        self.driver: Any = driver
        try:
            self.call("cuInit", 0)
        except RuntimeError as error:  # how the bindings report a library that will not load
            raise DeviceError(f"No NVIDIA driver was found. {_NEW_DRIVER}") from error
        self._device = self.call("cuDeviceGet", 0)

    @property
    def name(self) -> str:
        return str(self.call("cuDeviceGetName", 256, self._device).split(b"\0")[0].decode())

    @functools.cached_property
    def _context(self) -> Any:
        """Made late, since a study's own process may only ask whether there is a GPU."""
        return self.call("cuDevicePrimaryCtxRetain", self._device)

    def call(self, function: str, *arguments: Any) -> Any:
        status, *results = getattr(self.driver, function)(*arguments)
        if status != self.driver.CUresult.CUDA_SUCCESS:
            remedy = _REMEDIES.get(status.name, f"Check the GPU with nvidia-smi, {_OR_CPU}")
            raise DeviceError(f"{function} gave {status.name}. {remedy}")
        return results[0] if results else None

    def enter(self) -> None:
        """A thread does this before it makes any other call."""
        self.call("cuCtxSetCurrent", self._context)

    def load(self, ptx: str, kernel: str) -> Any:
        module = self.call("cuModuleLoadData", ptx.encode() + b"\0")
        return self.call("cuModuleGetFunction", module, kernel.encode())


class Stream:
    """Runs one launch at a time, beside those of other streams."""

    def __init__(self, card: Card) -> None:
        self._call, driver = card.call, card.driver
        self._stream = card.call("cuStreamCreate", driver.CUstream_flags.CU_STREAM_NON_BLOCKING)
        # Waiting on the stream itself would spin, on a core that the runs need.
        self._done = card.call("cuEventCreate", driver.CUevent_flags.CU_EVENT_BLOCKING_SYNC)
        self._words: Words = np.empty(0, np.uint32)
        self._on_device = 0

    def memory(self, size: int) -> Words:
        """Room for a launch's words. It is page-locked, so that copies overlap other launches."""
        if size > len(self._words):
            if len(old := self._words):
                self._words = np.empty(0, np.uint32)
                self._call("cuMemFreeHost", old.ctypes.data)
                self._call("cuMemFree", self._on_device)
            room = 1 << size.bit_length()  # freeing stalls every stream, so grow seldom
            self._on_device = int(self._call("cuMemAlloc", 4 * room))
            on_host = int(self._call("cuMemAllocHost", 4 * room))
            self._words = np.ctypeslib.as_array((ctypes.c_uint32 * room).from_address(on_host))
        return self._words[:size]

    def launch(self, kernel: Any, grid: tuple[int, int], block: int, outputs: range) -> None:
        """Sends the words that come before `outputs`, runs the kernel, and fetches `outputs`."""
        here, there, stream = self._words.ctypes.data, self._on_device, self._stream
        sent, fetched = 4 * outputs.start, 4 * len(outputs)
        arguments = (there,), (ctypes.c_void_p,)
        self._call("cuMemcpyHtoDAsync", there, here, sent, stream)
        self._call("cuLaunchKernel", kernel, *grid, 1, block, 1, 1, 0, stream, arguments, 0)
        self._call("cuMemcpyDtoHAsync", here + sent, there + sent, fetched, stream)
        self._call("cuEventRecord", self._done, stream)
        self._call("cuEventSynchronize", self._done)
