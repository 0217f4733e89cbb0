"""Whether tuning in place tells right blocks from wrong ones, and refuses by name what it cannot tune."""

import importlib.util
import sys
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from harness import Bench, Figure, output_of
from profiled import isolated, not_checked
from tuned_in_place import Tuned, answer, block_of, blocks_with, details, finishes_as_usual, gain, tune, untried

NEEDS_GPU = True

# The kernels of programs/in_place_wrong.cu, by the blocks at which they are right.
WRONG_KERNELS = {
    "32": "fixed_tile idempotent warp_reduction partial_sums missing_barrier write_ragged clear_ragged read_ragged "
    "tally_small tally_billion tally_u64 tally_double tally_beside_floats float_off float_sums_off "
    "in_variable in_pitched in_pooled in_mapped in_pinned in_registered in_graph_memory behind_pointer",
    "32 64 128": "write_whole write_packed clear_whole clear_packed read_whole read_packed",
    "1024": "stale_shared",
    "8x4 8x8 8x32": "fixed_tile_2d",
    "4x4x2 32x4x2 64x2x2": "fixed_tile_3d",
}
RIGHT_BLOCKS = {name: set(blocks.split()) for blocks, names in WRONG_KERNELS.items() for name in names.split()}
RIGHT_KERNELS = (
    "float_atomics",
    "double_atomics",
    "half_atomics",
    "floats_in_struct",
    "doubles_in_struct",
    "one_float_sum",
    "compaction",
    "arena",
    "shared_per_thread",
    "shared_with_halo",
    "shared_table",
    "plane",
    "volume",
    "per_thread_stream",
    "extended_launch",
)
REFUSALS = {
    "cooperative": "cooperative_launch",
    "in_graph": "graph_launch",
    "racy": "not_repeatable",
    "changes_nothing": "changed_nothing",
    "to_surface": "surface",
}
SCRIPTS = {
    "cupy": """
import cupy, numpy
add_one = cupy.RawKernel(
    'extern "C" __global__ void add_one(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] += 1; }',
    "add_one",
)
values = cupy.asarray(numpy.zeros(1 << 20, numpy.float32))
for _ in range(50):
    add_one((1 << 15,), (32,), (values,))
print(values.get().sum(dtype=numpy.int64))
""",
    "numba": """
import numpy
numpy.row_stack = numpy.vstack  # numba-cuda needs this name, which NumPy 2.5 has dropped.
from numba import cuda

@cuda.jit
def add_one(values):
    values[cuda.grid(1)] += 1

values = cuda.to_device(numpy.zeros(1 << 20, numpy.float32))
for _ in range(50):
    add_one[1 << 15, 32](values)
print(values.copy_to_host().sum(dtype=numpy.int64))
""",
}


def tune_parts(bench: Bench, name: str, program: str, parts: Collection[str], *options: str) -> Tuned:
    """Each part of these programs is named after its kernel."""
    return tune(bench, name, [bench.tool(program), *parts], *(f"--kernel={part}" for part in parts), *options)


def misjudged(name: str, kernel: Any, right: set[str]) -> Figure:
    """A refusal, or a block that was not tried, is a mistake too: it would prove nothing."""
    mistakes = len(blocks_with(kernel, "ok") ^ right) + untried(kernel)
    reasons = [result["message"] for result in kernel["results"] if result["status"] != "ok" and "message" in result]
    note = details(kernel) if mistakes or not reasons else reasons[0]
    return Figure(f"{name}: blocks misjudged", mistakes + (not reasons), at_most=0, note=note)


def wrong_winners(tuned: Tuned) -> list[str]:
    bests = {name: tuned.kernel(name)["best"] for name in RIGHT_BLOCKS}
    return [name for name, best in bests.items() if best and block_of(best) not in RIGHT_BLOCKS[name]]


def wrong_kernels(bench: Bench) -> Iterator[Figure]:
    tuned = tune_parts(bench, "wrong", "in_place_wrong", RIGHT_BLOCKS)
    for name, right in RIGHT_BLOCKS.items():
        yield misjudged(name, tuned.kernel(name), right)
    winners = wrong_winners(tuned)
    note = f"{tuned.seconds:.1f} s, {tuned.document['program']['runs']} runs {winners or ''}"
    yield Figure(f"of {len(RIGHT_BLOCKS)} kernels, won by a wrong block", len(winners), at_most=0, note=note)
    # This shows that the wrong blocks are the faster ones, so that only the comparison keeps them out.
    winners = wrong_winners(tune_parts(bench, "wrong-unchecked", "in_place_wrong", RIGHT_BLOCKS, "--check", "none"))
    note = f"all but {sorted(set(RIGHT_BLOCKS) - set(winners))}"
    yield Figure("the same with --check none", len(winners), at_least=16, note=note)


def fatal_kernels(bench: Bench) -> Iterator[Figure]:
    statuses = {"faults": "faulted", "never_ends": "timed_out"}
    tuned = tune_parts(bench, "fatal", "in_place_wrong", statuses)
    for name, status in statuses.items():
        kernel = tuned.kernel(name)
        yield misjudged(name, kernel, {"32", "64", "256", "512", "1024"})
        went_on = blocks_with(kernel, status) == {"128"} and kernel["verdict"] == "faster"
        yield Figure(f"{name}: {status}, and a right block wins", went_on, at_least=1, note=answer(kernel))


def right_kernels(bench: Bench) -> Iterator[Figure]:
    tuned = tune_parts(bench, "right", "in_place_right", RIGHT_KERNELS)
    for name in RIGHT_KERNELS:
        yield gain(name, tuned.kernel(name))


def with_option(bench: Bench, name: str, option: str, at_least: float) -> Iterator[Figure]:
    yield gain(f"{name}, {option}", tune_parts(bench, name, "in_place_right", [name], option).kernel(name), at_least)


def finished(bench: Bench, name: str, *endings: str) -> Iterator[Figure]:
    tuned = tune_parts(bench, name, "in_place_right", [name], "--finish")
    yield gain(name, tuned.kernel(name))
    yield finishes_as_usual(name, tuned, output_of([bench.tool("in_place_right"), name]), *endings)


def refused(bench: Bench, program: str, reasons: Mapping[str, str]) -> Iterator[Figure]:
    tuned = tune_parts(bench, f"refused-{next(iter(reasons))}", program, reasons)
    for name, reason in reasons.items():
        kernel = tuned.kernel(name)
        named = (kernel["refusal"] or kernel["verdict"]) == reason
        if reason == "changed_nothing":
            named = named and any("changed nothing" in warning for warning in kernel["warnings"])
        yield Figure(f"{name}: named {reason}", named, at_least=1, note=kernel["message"] if named else details(kernel))


def in_python(bench: Bench, module: str) -> Iterator[Figure]:
    if not importlib.util.find_spec(module):
        yield not_checked(module, "it is not installed")
        return
    script = bench.scratch / f"with_{module}.py"
    script.write_text(SCRIPTS[module])
    tuned = tune(bench, module, [sys.executable, script], "--finish")
    kernel = tuned.document["kernels"][0]
    yield gain(f"{module}: {kernel['short_name']}", kernel)
    yield finishes_as_usual(module, tuned, f"{50 << 20}\n", "finished")


def measure(bench: Bench) -> Iterator[Figure]:
    checks = {
        "wrong kernels": wrong_kernels(bench),
        "fatal kernels": fatal_kernels(bench),
        "right kernels": right_kernels(bench),
        "--dynamic-shared": with_option(bench, "shared_by_formula", "--dynamic-shared=block*block/8", 1.1),
        "--grid": with_option(bench, "grid_stride", "--grid=128,1024", 4),
        "other threads": finished(bench, "among_threads", "finished"),
        "printf": finished(bench, "prints", "finished", "finished_afresh"),
        "refusals": refused(bench, "in_place_refused", REFUSALS),
        # On its own, since only Hopper and later cards can launch it.
        "clusters": refused(bench, "in_place_refused", {"in_clusters": "cluster_launch"}),
        "device heap": refused(bench, "in_place_heap", {"on_heap": "device_heap"}),
        **{module: in_python(bench, module) for module in SCRIPTS},
    }
    for name, figures in checks.items():
        yield from isolated(name, figures)
