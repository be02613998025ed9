"""Wraps the loops that the CPU runs, at a width of one, in a kernel for a GPU's threads.

A launch runs several *jobs*, one to each row of its grid. Its one argument is an array of 32-bit
words, which starts with each job's `Entry`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock

from animat.lanes import codegen, jit
from animat.lanes.program import Phase

KERNEL = "live"
BLOCK = 64  # threads; small blocks spread even a small job over many multiprocessors

# The oldest GPU that CUDA 13 serves. The driver compiles this for the one that it finds.
_TARGET = jit.Target("nvptx64-nvidia-cuda", "sm_75", "", 1)
# A thread has 255 registers. Far beyond that, inlining only makes compiling slow.
_MOST_ROWS_INLINED = 512
_WORD, _INDEX = ir.IntType(32), ir.IntType(64)


class Entry(NamedTuple):
    """A job's number of threads, and the words at which its input and its output start."""

    threads: Any
    input: Any
    output: Any


def _operator(instruction: str) -> Callable[[Integer, Integer | int], Integer]:
    def method(x: Integer, y: Integer | int) -> Integer:
        return Integer(x.builder, getattr(x.builder, instruction)(x.value, _value(y)))

    return method


class Integer:
    """A whole number, not negative, that is known only once the thread runs."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    __add__, __sub__, __mul__ = _operator("add"), _operator("sub"), _operator("mul")
    __floordiv__, __mod__ = _operator("udiv"), _operator("urem")


def _value(number: Integer | int) -> Any:
    return number.value if isinstance(number, Integer) else _INDEX(number)


class Thread:
    """Records what one thread does with its job's words and its own column of the table."""

    def __init__(self, kernel: Any, rows: int) -> None:
        self._builder = builder = ir.IRBuilder(kernel.append_basic_block())
        (self._memory,) = kernel.args
        # Every row is named by a constant, so LLVM can keep the table in registers.
        self._table = builder.alloca(ir.ArrayType(ir.FloatType(), rows))
        cgutils.memset(builder, self._table, _INDEX(4 * rows), 0)
        self.number = self._register("ctaid.x") * BLOCK + self._register("tid.x")  # in its job
        entry, size = self._register("ctaid.y"), len(Entry._fields)
        self._job = Entry(*(self._word(entry * size + i) for i in range(size)))
        spare = builder.icmp_unsigned(">=", self.number.value, self._job.threads.value)
        with builder.if_then(spare):
            builder.ret_void()

    def input(self, place: Integer | int) -> Integer:
        return self._word(self._job.input + place)

    def load(self, rows: range, start: Integer) -> None:
        """Fills rows of the table from consecutive words of the input."""
        # One copy, since LLVM takes quadratic time over thousands of loads and stores.
        ends = self._row(rows.start), self._address(self._job.input + start, ir.FloatType())
        arguments = *ends, _INDEX(4 * len(rows)), cgutils.false_bit
        signature = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        copy = cgutils.get_or_insert_function(
            self._builder.module, signature, "llvm.memcpy.p0.p0.i64"
        )
        call = self._builder.call(copy, arguments, arg_attrs={0: (), 1: ()})
        for end in call.arg_attributes.values():
            end.align = 4

    def store(self, row: int, place: Integer) -> None:
        """Writes a row of the table to a word of the output."""
        word = self._address(self._job.output + place, ir.FloatType())
        self._builder.store(self._builder.load(self._row(row)), word)

    def run(self, loop: str, start: Integer | int, stop: Integer | int) -> None:
        table = self._builder.ptrtoint(self._table, _INDEX)
        arguments = [table, *map(_value, (1, start, stop))]
        self._builder.call(self._builder.module.globals[loop], arguments)

    @contextmanager
    def each(self, start: Integer, stop: Integer) -> Iterator[Integer]:
        with cgutils.for_range(self._builder, stop.value, start.value) as loop:
            yield Integer(self._builder, loop.index)

    def end(self) -> None:
        self._builder.ret_void()

    def _row(self, row: int) -> Any:
        return self._builder.gep(self._table, [_WORD(0), _WORD(row)])

    def _address(self, place: Integer, kind: Any) -> Any:
        builder = self._builder
        return builder.bitcast(builder.gep(self._memory, [place.value]), kind.as_pointer())

    def _word(self, place: Integer) -> Integer:
        return self._widened(self._builder.load(self._address(place, _WORD)))

    def _register(self, name: str) -> Integer:
        signature = ir.FunctionType(_WORD, [])
        read = ir.Function(self._builder.module, signature, f"llvm.nvvm.read.ptx.sreg.{name}")
        return self._widened(self._builder.call(read, []))

    def _widened(self, word: Any) -> Integer:
        return Integer(self._builder, self._builder.zext(word, _INDEX))


def emit(loops: Mapping[str, list[Phase]], rows: int, body: Callable[[Thread], None]) -> str:
    """LLVM assembly for a kernel in which every thread does `body`."""
    module = codegen.emit(loops, rows, 1, math.inf if rows <= _MOST_ROWS_INLINED else 0)
    for name in loops:
        module.globals[name].linkage = "internal"
        module.globals[name].attributes.add("alwaysinline")
    kernel = ir.Function(module, ir.FunctionType(ir.VoidType(), [_WORD.as_pointer()]), KERNEL)
    kernel.calling_convention = "ptx_kernel"
    thread = Thread(kernel, rows)
    body(thread)
    thread.end()
    return str(module)


def assemble(source: str) -> str:
    """PTX, in which each operation names its rounding, so the driver may fuse or flush nothing."""
    with global_compiler_lock:  # LLVM's global context is shared with Numba
        module, machine = jit.optimise(source, _TARGET)
        return str(machine.emit_assembly(module))
