"""Compiles recorded loops for this processor, and lets Numba code call them."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic
from numpy.typing import NDArray

from animat.lanes.codegen import emit
from animat.lanes.program import Phase


class Target(NamedTuple):
    """An instruction set, and the number of agents in one vector."""

    triple: str
    cpu: str
    features: str
    width: int


@functools.cache
def host() -> Target:
    features = llvm.get_host_cpu_features()
    width = 16 if features.get("avx512f") else 8
    return Target(llvm.get_process_triple(), llvm.get_host_cpu_name(), features.flatten(), width)


def optimised(loops: Mapping[str, list[Phase]], rows: int, target: Target) -> tuple[Any, Any]:
    """The loops as an LLVM module, and the machine that it is for."""
    return optimise(str(emit(loops, rows, target.width)), target)


def optimise(source: str, target: Target) -> tuple[Any, Any]:
    """Likewise, from LLVM assembly."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu, features=target.features, opt=2, reloc="pic", codemodel="small", jit=True
    )
    module = llvm.parse_assembly(source)
    module.triple, module.data_layout = target.triple, str(machine.target_data)
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_unrolling = False
    passes = llvm.create_pass_builder(machine, options)
    # The full pipeline adds only passes for scalar loops, and one is quadratic in the weights.
    inlining, simplifying = llvm.create_new_module_pass_manager(), passes.getFunctionPassManager()
    inlining.add_always_inliner_pass()
    inlining.run(module, passes)
    for function in module.functions:
        if not function.is_declaration:
            simplifying.run(function, passes)
    return module, machine


class MachineCode:
    """Compiled loops. Their addresses are valid while this object lives."""

    def __init__(self, loops: Mapping[str, list[Phase]], rows: int, target: Target) -> None:
        self.rows, self.width = rows, target.width
        with global_compiler_lock:  # LLVM's global context is shared with Numba
            module, machine = optimised(loops, rows, target)
            # JITLink lays constants beside their code, so the faster small code model is safe.
            self._engine = llvm.create_lljit_compiler(use_jit_link=True)
            library = llvm.JITLibraryBuilder().add_current_process()
            library.add_object_img(machine.emit_object(module))
            for name in loops:
                library.export_symbol(name)
            self._library = library.link(self._engine, "kernel")
        self.addresses = {name: self._library[name] for name in loops}

    def table(self, vectors: int) -> NDArray[np.float32]:
        """A zeroed table that shares no cache line with anything else."""
        size = vectors * self.rows * self.width
        raw = np.zeros(size + 64, np.float32)
        return raw[-raw.ctypes.data % 128 // 4 :][:size].reshape(vectors, self.rows, self.width)


@intrinsic
def call(_: Any, address: Any, table: Any, lanes: Any, start: Any, stop: Any) -> Any:
    """Runs the loop at `address` on the first `lanes` lanes, from step `start` to `stop`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        integer = ir.IntType(64)
        loop = builder.inttoptr(args[0], ir.FunctionType(ir.VoidType(), [integer] * 4).as_pointer())
        array = context.make_array(signature.args[1])(context, builder, args[1])
        width = builder.extract_value(array.shape, 2)
        vectors = builder.udiv(builder.add(args[2], builder.sub(width, integer(1))), width)
        builder.call(loop, [builder.ptrtoint(array.data, integer), vectors, *args[3:]])

    return types.void(types.int64, table, types.int64, types.int64, types.int64), generate


@intrinsic
def fetch_add(_: Any, counters: Any, amount: Any) -> Any:
    """Atomically adds to `counters[0]`, an int64, and returns its old value."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, args[0])
        return builder.atomic_rmw("add", array.data, args[1], "monotonic")

    return types.int64(counters, types.int64), generate
