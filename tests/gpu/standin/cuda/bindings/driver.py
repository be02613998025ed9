"""Stands in for NVIDIA's driver, and runs each thread of a kernel on this processor.

It is as strict as the real one. Device memory is apart from the host's and starts as rubbish, a
thread needs a context, and nothing that is queued on a stream happens until someone waits for it.
"""

import ctypes
import enum
import functools
import itertools
import os
import re
import threading
from pathlib import Path

import numpy as np
from llvmlite import binding as llvm
from numba.core.compiler_lock import global_compiler_lock

from animat.lanes import jit
from animat.lanes.gpu import ptx

CUresult = enum.IntEnum(
    "CUresult",
    {"CUDA_SUCCESS": 0, "CUDA_ERROR_OUT_OF_MEMORY": 2, "CUDA_ERROR_NO_DEVICE": 100},
)
CUstream_flags = enum.IntEnum("CUstream_flags", "CU_STREAM_NON_BLOCKING")
CUevent_flags = enum.IntEnum("CUevent_flags", "CU_EVENT_BLOCKING_SYNC")
OK = CUresult.CUDA_SUCCESS
REGISTERS = "tid.x", "ctaid.x", "ctaid.y"
RUBBISH = 0xA5

# The host cannot run PTX, so a module arrives as the LLVM assembly that PTX is made from.
ptx.assemble = lambda source: source

_thread = threading.local()
_on_device, _on_host = {}, {}


def _in_context(function):
    @functools.wraps(function)
    def call(*arguments):
        assert getattr(_thread, "context", None) == "context"
        result = function(*arguments)
        return (OK,) if result is None else (OK, result)

    return call


def cuInit(flags):
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") == ""
    return (CUresult.CUDA_ERROR_NO_DEVICE if hidden else OK,)


def cuDeviceGet(ordinal):
    return OK, "device"


def cuDeviceGetName(length, device):
    return OK, b"a stand-in on the CPU".ljust(length, b"\0")


def cuDevicePrimaryCtxRetain(device):
    return OK, "context"


def cuCtxSetCurrent(context):
    _thread.context = context
    return (OK,)


@_in_context
def cuModuleLoadData(image):
    """The special registers become arguments, and nothing else changes."""
    source = image.removesuffix(b"\0").decode()
    if os.environ.get("STANDIN_FAULT") == "approximate division":
        source = re.sub(r"(\S+) = fdiv (<.*?>) (.*), (.*)", _by_reciprocal, source)
    registers = "".join(f", i32 %{name}" for name in REGISTERS)
    source = re.sub(r"ptx_kernel (.*)\)", rf"\1{registers})", source)
    source = re.sub(r'call i32 @"llvm.nvvm.read.ptx.sreg.(.*)"\(\)', r"add i32 %\1, 0", source)
    with global_compiler_lock:
        module, machine = jit.optimise(source, jit.host())
        engine = llvm.create_lljit_compiler(use_jit_link=True)
        library = llvm.JITLibraryBuilder().add_current_process().export_symbol(ptx.KERNEL)
        return library.add_object_img(machine.emit_object(module)).link(engine, "kernel"), engine


def _by_reciprocal(match):
    result, kind, above, below = match.groups()
    inverse = result[:-1] + '.inverse"'
    return (
        f"{inverse} = fdiv {kind} <float 1.0>, {below}\n{result} = fmul {kind} {above}, {inverse}"
    )


@_in_context
def cuModuleGetFunction(module, name):
    signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, *[ctypes.c_uint32] * len(REGISTERS))
    function = signature(module[0][name.decode()])
    function.module = module
    return function


def _allocate(heap, size):
    block = np.full(size, RUBBISH, np.uint8)
    heap[block.ctypes.data] = block
    return block.ctypes.data


def _free(heap, address):
    del heap[address]


def _bytes(heap, address, size):
    start = max(start for start in list(heap) if start <= address)
    assert address + size <= start + len(heap[start])
    return heap[start][address - start :][:size]


cuMemAlloc = _in_context(functools.partial(_allocate, _on_device))
cuMemAllocHost = _in_context(functools.partial(_allocate, _on_host))
cuMemFree = _in_context(functools.partial(_free, _on_device))
cuMemFreeHost = _in_context(functools.partial(_free, _on_host))


@_in_context
def cuStreamCreate(flags):
    return []  # of work to do


@_in_context
def cuEventCreate(flags):
    return []  # of the work that comes before it


@_in_context
def cuMemcpyHtoDAsync(to, source, size, stream):
    ends = _bytes(_on_device, to, size), _bytes(_on_host, source, size)
    stream.append(lambda: np.copyto(*ends))


@_in_context
def cuMemcpyDtoHAsync(to, source, size, stream):
    ends = _bytes(_on_host, to, size), _bytes(_on_device, source, size)
    stream.append(lambda: np.copyto(*ends))


@_in_context
def cuLaunchKernel(function, x, y, z, threads, *more):
    *shape, shared, stream, ((memory,), kinds), extra = more
    assert (z, shape, shared, kinds, extra) == (1, [1, 1], 0, (ctypes.c_void_p,), 0)
    assert memory in _on_device and 0 < x < 2**31 and 0 < y < 2**16 and 0 < threads <= 1024

    def run():
        if log := os.environ.get("STANDIN_LOG"):  # the jobs in each launch, from any process
            with Path(log).open("a") as file:
                print(y, file=file)
        # In an odd order, since a GPU promises none.
        for place in itertools.product(*(range(n)[::-1] for n in (threads, x, y))):
            function(memory, *place)

    stream.append(run)


@_in_context
def cuEventRecord(event, stream):
    event[:], stream[:] = stream, []


@_in_context
def cuEventSynchronize(event):
    while event:
        event.pop(0)()
