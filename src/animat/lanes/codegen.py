"""Turns recorded expressions into LLVM vector code.

Only IEEE operations and explicit fused multiply-adds are emitted, so a result depends on neither
the vector width nor the instruction set.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from animat.lanes.lane import BITS, MASK, REAL, Lane, in_order, listing
from animat.lanes.program import Pass, Phase

_ELEMENTS = {REAL: ir.FloatType(), MASK: ir.IntType(1), BITS: ir.IntType(32)}
_INDEX = ir.IntType(64)
_INTRINSICS = {"fma", "fabs", "sqrt", "floor", "smin", "umin"}
_ON_REALS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv", "neg": "fneg"}
_ON_BITS = {"and": "and_", "or": "or_", "shr": "lshr"}
_MOST_INLINED = 400  # operations in a pass; larger ones are compiled once and called


def _operation(builder: Any, lane: Lane, operands: list[Any], vector: Any) -> Any:
    op = lane.op
    if op == "constant":
        with np.errstate(over="ignore"):
            value = float(np.float32(lane.detail)) if lane.kind == REAL else lane.detail
        return vector([value] * vector.count)
    if op in _INTRINSICS:
        name = f"llvm.{op}.v{vector.count}{'f32' if lane.kind == REAL else 'i32'}"
        function = builder.module.globals.get(name) or ir.Function(
            builder.module, ir.FunctionType(vector, [vector] * len(operands)), name
        )
        return builder.call(function, operands)
    if op in ("bitcast", "to_real"):
        return (builder.bitcast if op == "bitcast" else builder.sitofp)(*operands, vector)
    if op in ("<", "<=", "==", "!=", ">=", ">"):
        on_reals = builder.fcmp_unordered if op == "!=" else builder.fcmp_ordered
        return (on_reals if lane.operands[0].kind == REAL else builder.icmp_unsigned)(op, *operands)
    return getattr(builder, (_ON_REALS if lane.kind == REAL else _ON_BITS).get(op, op))(*operands)


def _counter(builder: Any, lane: Lane, step: Any, vector: Any) -> Any:
    if lane.op == "step":
        scalar = builder.trunc(step, vector.element)
    else:  # in float64, so that the time does not drift
        dt, ahead = lane.detail
        steps = builder.sitofp(builder.add(step, _INDEX(ahead)), ir.DoubleType())
        scalar = builder.fptrunc(builder.fmul(steps, ir.DoubleType()(dt)), vector.element)
    first = builder.insert_element(vector(None), scalar, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _function(module: Any, name: str, integers: int) -> tuple[Any, Any]:
    signature = ir.FunctionType(ir.VoidType(), [_INDEX] * integers)
    function = ir.Function(module, signature, name)
    return function, ir.IRBuilder(function.append_basic_block())


def _add_pass(module: Any, assignments: Pass, rows: int, width: int, most_inlined: float) -> Any:
    """Adds a function of (table, vectors, step) that makes the assignments in every vector."""
    kinds = {kind: ir.VectorType(element, width) for kind, element in _ELEMENTS.items()}
    function, builder = _function(module, module.get_unique_name("pass"), 3)
    lanes = in_order(assignments.values())
    function.linkage = "internal"
    function.attributes.add("alwaysinline" if len(lanes) < most_inlined else "noinline")
    address, vectors, step = function.args
    table = builder.inttoptr(address, kinds[REAL].as_pointer())
    with cgutils.for_range(builder, vectors) as vector:
        top = builder.gep(table, [builder.mul(vector.index, _INDEX(rows))])
        values: dict[int, Any] = {}

        def value(lane: Lane) -> Any:
            if lane.serial not in values:  # a row is loaded no earlier than it is needed
                place = builder.gep(top, [_INDEX(lane.detail)])
                values[lane.serial] = builder.load(place, align=4 * width)
            return values[lane.serial]

        for lane in lanes:
            if lane.op in ("step", "clock"):
                values[lane.serial] = _counter(builder, lane, step, kinds[lane.kind])
            elif lane.op != "row":
                operands = [value(operand) for operand in lane.operands]
                values[lane.serial] = _operation(builder, lane, operands, kinds[lane.kind])
        for index, result in [(index, value(lane)) for index, lane in assignments.items()]:
            builder.store(result, builder.gep(top, [_INDEX(index)]), align=4 * width)
    builder.ret_void()
    return function


def emit(
    loops: Mapping[str, list[Phase]], rows: int, width: int, most_inlined: float = _MOST_INLINED
) -> Any:
    """An LLVM module with a function `name(table, vectors, start, stop)` for each loop.

    `table` is the address of a float32 array of shape (vectors, rows, width), aligned to a vector.
    """
    module = ir.Module()
    emitted: dict[Any, Any] = {}
    for name, phases in loops.items():
        function, builder = _function(module, name, 4)
        table, vectors, start, stop = function.args
        for until, passes in phases:
            end = builder.select(builder.icmp_signed("<", stop, _INDEX(until)), stop, _INDEX(until))
            with cgutils.for_range(builder, end, start) as step:
                for assignments in passes:
                    key = tuple(assignments), listing(assignments.values())
                    if key not in emitted:
                        emitted[key] = _add_pass(module, assignments, rows, width, most_inlined)
                    builder.call(emitted[key], [table, vectors, step.index])
            start = builder.select(builder.icmp_signed("<", start, end), end, start)
        builder.ret_void()
    return module
