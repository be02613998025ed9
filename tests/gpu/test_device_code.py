"""The code that a real GPU gets, as PTX and as an H100's machine code."""

import re
import subprocess
from importlib import metadata

import pytest

from animat.lanes.gpu import ptx
from animat.simulation import Rollout
from animat.simulation.gpu_kernel import source
from animat.simulation.model import Model
from animat.tasks import Thermotaxis

# An operation that names its rounding is never fused with another.
EXACT = {f"{name}.rn.f32" for name in ("add", "sub", "mul", "fma", "div", "rcp", "sqrt")}
UNROUNDED = r"(abs|neg|selp|setp\.\w+|mov|(ld|st)\.[\w.]+|cvt\.rmi\.f32)\.f32|cvt\.rn\.f32\.\w+"


def device_code(task, neurons):
    channels = tuple(f"measure.{name}" for name in Rollout(task).measures)
    return ptx.assemble(source(Model(task, neurons), channels))


def machine_code_report(code, folder):
    try:
        files = metadata.files("nvidia-cuda-nvcc")
    except metadata.PackageNotFoundError:
        pytest.skip("NVIDIA's assembler comes with the extra `test`, on Linux")
    (ptxas,) = (file.locate() for file in files if file.stem == "ptxas")
    (folder / "live.ptx").write_text(code)
    words = [ptxas, "--verbose", "--warning-as-error", "--gpu-name=sm_90", "live.ptx"]
    return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stderr


def test_every_task_becomes_exact_code_that_stays_in_registers(task, tmp_path):
    code = device_code(task, 4)
    on_reals = set(re.findall(r"^\s+([a-z][\w.]*\.f32[\w.]*)\s", code, re.M))
    assert {"fma.rn.f32", "div.rn.f32"} <= on_reals
    assert {name for name in on_reals - EXACT if not re.fullmatch(UNROUNDED, name)} == set()
    assert not re.search(r"\.(ftz|approx|full|local|extern)\b", code)
    report = machine_code_report(code, tmp_path)
    assert "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads" in report


def test_a_circuit_too_large_for_registers_compiles(tmp_path):
    code = device_code(Thermotaxis(), 20)
    assert ".local" in code
    assert f"entry function '{ptx.KERNEL}' for 'sm_90'" in machine_code_report(code, tmp_path)
