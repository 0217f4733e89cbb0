"""How fast `tune` is, beside Kernel Tuner and from Python, and how near it comes to an exhaustive search."""

import importlib.util
import json
import statistics
import sys
from collections.abc import Iterator
from typing import Any

from harness import SOURCE, Bench, Figure, output_of, timed_output

NEEDS_GPU = True
KERNELS = SOURCE / "bench" / "kernels"
RUNS = 10
SEARCHES = {
    "transport": "--work 67108864 --block 32,64,128,256,384,512,768,1024 --param histories=1,4,16,64,256,1024,4096 "
    "--per-thread histories --arg out:u64[1]=zero --arg i32=work",
    "stencil": "--work 4096x4096 --block 8x8,32x2,16x16,32x4,32x8,64x4,128x2,256,32x16,32x32 --param columns=1,2,4,8 "
    "--per-thread columns --arg out:f32[work]=zero --arg f32[work]=random --arg i32=work_x --arg i32=work_y",
    "gravity": "--work 2097152 --block 32,64,128,256,384,512,1024 --param bodies=1,2,4,8,16,24 --per-thread bodies "
    "--arg out:f32[work]=zero --arg f32[work*3]=random --arg i32=work --arg i32=1024",
}

# Timed from before the import, in a new interpreter, so that nothing is loaded or compiled beforehand.
FROM_PYTHON = """
import json, sys, time
import numpy
sys.path.insert(0, sys.argv[1])
start = time.perf_counter()
import gpuscope
result = gpuscope.tune(
    "transport", sys.argv[2], 67108864, [numpy.zeros(1, numpy.uint64), numpy.int32(67108864)],
    {"histories": [1, 4, 16, 64, 256, 1024, 4096]},
    block=[32, 64, 128, 256, 384, 512, 768, 1024], per_thread="histories",
)
table = str(result)
print(json.dumps([dict(result), time.perf_counter() - start]))
"""


def label(result: Any) -> str:
    return f"{result['block_shape'][0]}x{result['block_shape'][1]}/{','.join(map(str, result['params'].values()))}"


def timed_search(bench: Bench, kernel: str, *more: str) -> tuple[Any, float]:
    options = ["--json", "--kernel", kernel, *SEARCHES[kernel].split(), *more]
    printed, seconds = timed_output([bench.gpuscope, "tune", KERNELS / f"{kernel}.cu", *options])
    return json.loads(printed), seconds


def quality(bench: Bench, kernel: str, seconds: list[float]) -> Iterator[Figure]:
    """A choice is judged by its time in the exhaustive search. Appends each search's whole time to `seconds`."""
    exhaustive, exhaustive_seconds = timed_search(bench, kernel, "--exhaustive")
    truth = {label(result): result["milliseconds"] for result in exhaustive["results"] if result["status"] == "ok"}
    best = min(truth.values())
    choices = []
    for _ in range(RUNS):
        report, wall = timed_search(bench, kernel)
        seconds.append(wall)
        choices.append(label(report["best"]))
    losses = {choice: 100 * (truth[choice] / best - 1) for choice in choices}
    near = sum(milliseconds <= best * 1.01 for milliseconds in truth.values())
    yield Figure(
        f"{kernel}: runs of {RUNS} within 1 % of --exhaustive",
        sum(losses[choice] <= 1 for choice in choices),
        at_least=9,
        note=f"best {best:.4g} ms, {near} of {len(truth)} are that near; chose "
        + ", ".join(f"{choice} x{choices.count(choice)} (+{loss:.2f} %)" for choice, loss in losses.items()),
    )
    yield Figure(
        f"{kernel}: {exhaustive['configurations']} configurations, whole process",
        statistics.median(seconds),
        "s",
        at_most=2 if kernel == "transport" else None,
        note=f"{min(seconds):.2f} to {max(seconds):.2f}; --exhaustive {exhaustive_seconds:.1f} s {report['warnings']}",
    )


def from_python(bench: Bench) -> Iterator[Figure]:
    """The command and Python take turns, so that drift hits both alike."""
    command, python, timed = [], [], []
    for _ in range(RUNS):
        command.append(timed_search(bench, "transport")[1])
        script = [sys.executable, "-c", FROM_PYTHON, str(bench.build / "python"), str(KERNELS / "transport.cu")]
        report, seconds = json.loads(output_of(script))
        python.append(seconds)
        timed.append(sum(result["status"] == "ok" for result in report["results"]))
    yield Figure("transport: configurations timed from Python", min(timed), at_least=56)
    yield Figure(
        "transport: from Python (import, call and table), over the command",
        statistics.median(python) / statistics.median(command),
        "x",
        at_most=1.3,
        note=f"{statistics.median(python):.2f} s against {statistics.median(command):.2f} s",
    )


def measure(bench: Bench) -> Iterator[Figure]:
    seconds: list[float] = []
    yield from quality(bench, "transport", seconds)
    yield from from_python(bench)
    if importlib.util.find_spec("kernel_tuner") is None:
        raise RuntimeError("the peer is missing: pip install kernel_tuner cupy-cuda13x")
    # Its imports are warmed, as our runs are. Its kernels are not: CuPy would keep them, and we compile ours each time.
    output_of([sys.executable, "-c", "import cupy, kernel_tuner"])
    choice, peer = timed_output(
        ["env", f"CUPY_CACHE_DIR={bench.scratch}", sys.executable, KERNELS / "kernel_tuner_peer.py"]
    )
    yield Figure("transport: Kernel Tuner, whole process", peer, "s", note=choice.strip())
    yield Figure("transport: times faster than Kernel Tuner", peer / statistics.median(seconds), "x", at_least=10)
    yield from quality(bench, "stencil", [])
    yield from quality(bench, "gravity", [])
