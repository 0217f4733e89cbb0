"""`profile` counts the launches of each framework exactly, and so does `with gpuscope.profile()`."""

import importlib.util
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from harness import Bench, Command, Figure, output_of
from profiled import isolated, kept_path, kept_profile, miscounted, not_checked, problems_of, under_profile

NEEDS_GPU = True
MIB = 1 << 20

CUPY = """
import cupy
values = cupy.ones(1 << 20, cupy.float32)
for _ in range(200):
    values += 1
assert float(values[0]) == 201
"""
JAX = """
import os
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"  # Autotuning launches the kernel too.
import jax, numpy
step = jax.jit(lambda values: values + 1)
values = jax.device_put(numpy.zeros(1 << 20, numpy.float32), jax.devices("gpu")[0])
for _ in range(200):
    values = step(values)
assert numpy.asarray(values)[0] == 200
"""
TRITON = """
import torch, triton, triton.language as tl

@triton.jit
def add_one(values, BLOCK: tl.constexpr):
    at = values + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(at, tl.load(at) + 1)

values = torch.zeros(1 << 20, device="cuda")
for _ in range(200):
    add_one[(1024,)](values, 1024)
assert values[0].item() == 200
"""
NUMBA = """
import numpy
numpy.row_stack = numpy.vstack  # numba-cuda needs this name, which NumPy 2.5 has dropped.
from numba import cuda

@cuda.jit
def add_one(values):
    values[cuda.grid(1)] += 1

values = cuda.to_device(numpy.zeros(1 << 20, numpy.float32))
for _ in range(200):
    add_one[4096, 256](values)
assert values.copy_to_host()[0] == 200
"""
# Each rank also forks two loader workers after CUDA has started.
RANK = """
import torch
values = torch.zeros(1 << 20, device="cuda")
for _ in torch.utils.data.DataLoader(range(100), num_workers=2, multiprocessing_context="fork"):
    values.sin_()
torch.cuda.synchronize()
"""
# The peak lasts too short a time for sampling to see it.
ALLOCATOR = """
import torch
values = torch.zeros(1 << 20, device="cuda")
for _ in range(200):
    with torch.cuda.nvtx.range("step"):
        values.sin_()
torch.empty(1 << 30, device="cuda")
torch.cuda.empty_cache()
torch.empty(1 << 28, device="cuda")
torch.cuda.synchronize()
print(torch.cuda.max_memory_reserved())
"""
OWN_PROFILER = """
import torch
values = torch.zeros(1 << 20, device="cuda")
torch.cuda.synchronize()
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
    for _ in range(200):
        values.sin_()
    torch.cuda.synchronize()
print(sum("sin_kernel" in event.name for event in profiler.events()))
"""
# Its arguments are the folder of the package, where to save each profile, and whether CUDA starts before the first.
BLOCKS = """
import sys
sys.path.insert(0, sys.argv[1])
import gpuscope, torch

def prepare():
    values = torch.zeros(1 << 20, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(3):
            values.cos_()
    return values, graph

def work(values, graph):
    for _ in range(200):
        values.sin_()
    for _ in range(50):
        graph.replay()

prepared = prepare() if sys.argv[4] == "before" else None
for path in sys.argv[2:4]:
    with gpuscope.profile() as profile:
        prepared = prepared or prepare()
        work(*prepared)
    profile.save(path)
    work(*prepared)
    torch.cuda.synchronize()
"""
# It replays a graph from a second before tracing ends until three after, and prints its launches and its growth in MiB.
GRAPH_PAST_THE_END = """
import resource, sys, time, torch
end = float(sys.argv[1])
values = torch.zeros(32, device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    for _ in range(10):
        values.cos_()

def replay(until):
    launches = 0
    while time.time() < until:
        graph.replay()
        launches += 10
    return launches, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

time.sleep(max(0, end - 1 - time.time()))
(launches, before), (_, after) = replay(end + 1), replay(end + 3)
print(launches, after - before)
"""


@dataclass(frozen=True)
class Framework:
    name: str
    module: str
    script: str
    kernel: str
    """A part of the name of the kernel that the script launches 200 times in all. Every name has the empty part."""
    starter: tuple[str, ...] = ()


FRAMEWORKS = [
    Framework("CuPy", "cupy", CUPY, "cupy_add"),
    Framework("JAX", "jax", JAX, ""),
    Framework("Triton", "triton", TRITON, "add_one"),
    Framework("numba", "numba", NUMBA, "add_one"),
    Framework("torchrun", "torch", RANK, "sin_kernel", ("-m", "torch.distributed.run", "--nproc-per-node", "2")),
]


def whole_program(bench: Bench, framework: Framework) -> Iterator[Figure]:
    if not importlib.util.find_spec(framework.module):
        yield not_checked(framework.name, "it is not installed")
        return
    script = bench.scratch / f"with_{framework.name}.py"
    script.write_text(framework.script)
    program: Command = [sys.executable, *framework.starter, script]
    try:
        output_of([*under_profile(bench, framework.name), *program], timeout=60)
    except RuntimeError:
        plain = subprocess.run(program, capture_output=True, text=True, timeout=60, check=False)
        if plain.returncode == 0:
            raise
        yield not_checked(framework.name, f"it fails without gpuscope too: {plain.stderr[-600:]}")
        return
    yield miscounted(framework.name, kept_profile(bench, framework.name), {framework.kernel: 200})


def allocator(bench: Bench, name: str, setting: str) -> Iterator[Figure]:
    program: Command = ["env", f"PYTORCH_CUDA_ALLOC_CONF={setting}", sys.executable, "-c", ALLOCATOR]
    reserved = int(output_of([*under_profile(bench, name), *program], timeout=60))
    profile = kept_profile(bench, name)
    yield miscounted(name, profile, {"sin_kernel": 200})
    steps = sum(each["count"] for each in profile["ranges"] if each["name"] == "step" and each["kernel_seconds"])
    yield Figure(f"{name}: NVTX ranges with kernel time", steps, at_least=200, at_most=200)
    peak = sum(gpu["peak_allocated_bytes"] or 0 for gpu in profile["gpus"])
    # Ours also has the variables of the modules that were loaded.
    yield Figure(f"{name}: peak allocation, above PyTorch's", (peak - reserved) / MIB, "MiB", 0, 16)


def own_profiler(bench: Bench) -> Iterator[Figure]:
    seen = int(output_of([*under_profile(bench, "torch.profiler"), sys.executable, "-c", OWN_PROFILER], timeout=60))
    profile = kept_profile(bench, "torch.profiler")
    yield Figure("torch.profiler in the program: launches that it saw", seen, at_least=200, at_most=200)
    told = not profile["complete"] and "other_profiler" in problems_of(profile)
    yield Figure("torch.profiler in the program: it is named", told, at_least=1, note=", ".join(problems_of(profile)))


def blocks(bench: Bench, title: str, cuda_starts: str) -> Iterator[Figure]:
    paths = {which: kept_path(bench, f"block-{cuda_starts}-{which}") for which in ("first", "second")}
    output_of([sys.executable, "-c", BLOCKS, bench.build / "python", *paths.values(), cuda_starts], timeout=60)
    for which, path in paths.items():
        yield miscounted(f"{title}, {which}", json.loads(path.read_text()), {"sin_kernel": 200, "cos_kernel": 150})
    shown = output_of([bench.gpuscope, "report", paths["second"]])
    yield Figure(f"{title}: report shows it", "200" in shown.split(), at_least=1)


def graph_past_the_end(bench: Bench) -> Iterator[Figure]:
    name, seconds = "graph-past-the-end", 16
    program: Command = [sys.executable, "-c", GRAPH_PAST_THE_END, str(time.time() + seconds)]
    printed = output_of([*under_profile(bench, name, "--duration", f"{seconds}s"), *program], timeout=60)
    launches, growth = map(float, printed.split())
    profile = kept_profile(bench, name)
    (kernel,) = (each for each in profile["kernels"] if "cos_kernel" in each["name"])
    yield Figure(f"{name}: launches", kernel["launches"], "", 1, launches - 1, ", ".join(problems_of(profile)))
    yield Figure(f"{name}: the longest launch", kernel["longest_seconds"] * 1000, "ms", at_most=30)
    yield Figure(f"{name}: the program's growth afterwards", growth, "MiB", at_most=4)


def measure(bench: Bench) -> Iterator[Figure]:
    checks = {framework.name: whole_program(bench, framework) for framework in FRAMEWORKS}
    if importlib.util.find_spec("torch"):
        for name, setting in (
            ("PyTorch", "expandable_segments:False"),
            ("expandable-segments", "expandable_segments:True"),
        ):
            checks[name] = allocator(bench, name, setting)
        checks["torch.profiler in the program"] = own_profiler(bench)
        checks["a graph past --duration"] = graph_past_the_end(bench)
        for cuda_starts in ("before", "inside"):
            title = f"profile(), CUDA started {cuda_starts}"
            checks[title] = blocks(bench, title, cuda_starts)
    else:
        yield not_checked("PyTorch", "it is not installed")
    # No time is checked, so they can share the GPU.
    with ThreadPoolExecutor(len(checks)) as pool:
        for figures in pool.map(lambda name: list(isolated(name, checks[name])), checks):
            yield from figures
