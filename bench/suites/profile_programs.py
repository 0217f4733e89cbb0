"""`profile` of CUDA C++: either runtime, streams, graphs, a shell script, the timeline, and ends without warning."""

import json
import shutil
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Command, Figure, output_of
from profiled import PROGRAMS, isolated, kept_profile, miscounted, not_checked, problems_of, under_profile

NEEDS_GPU = True
LAUNCHES = 1000


def counted(bench: Bench, name: str, program: Command, *options: str, times: int = 1) -> Iterator[Figure]:
    printed = output_of([*under_profile(bench, name, *options), *program], timeout=30)
    if printed != f"{LAUNCHES}\n" * times:
        raise RuntimeError(f"its output became {printed!r}")
    yield miscounted(name, kept_profile(bench, name), {"count": LAUNCHES * times})


def shared_runtime(bench: Bench) -> Iterator[Figure]:
    nvcc = shutil.which("nvcc")
    if nvcc is None:
        yield not_checked("shared-cudart", "nvcc is not on the PATH")
        return
    program = bench.scratch / "shared_cudart"
    linking = ["--cudart=shared", f"-Xlinker=-rpath={Path(nvcc).resolve().parents[1] / 'lib64'}"]
    output_of([nvcc, "-std=c++17", *linking, PROGRAMS / "launch_patterns.cu", "-o", program])
    yield from counted(bench, "shared-cudart", [program, "plain"])


def streams(bench: Bench) -> Iterator[Figure]:
    timeline = bench.keep / "timeline-streams.json"
    yield from counted(bench, "streams", [bench.tool("launch_patterns"), "streams"], "--trace", str(timeline))
    events = json.loads(timeline.read_text())["traceEvents"]
    slices = sum(event["ph"] == "X" and event["name"] == "count" for event in events)
    yield Figure("streams: kernels in the timeline", slices, at_least=LAUNCHES, at_most=LAUNCHES)


def abrupt_end(bench: Bench, way: str, statuses: set[int]) -> Iterator[Figure]:
    command: Command = [*under_profile(bench, way), bench.tool("launch_patterns"), way]
    result = subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)
    profile = kept_profile(bench, way)
    lost = LAUNCHES - sum(kernel["launches"] for kernel in profile["kernels"])
    yield Figure(f"{way}: work lost, at a launch a millisecond", lost, "ms", 0, 500)
    told = not profile["complete"] and "ended_abruptly" in problems_of(profile)
    unchanged = result.returncode in statuses and result.stdout == f"{LAUNCHES}\n"
    note = f"status {result.returncode}; {', '.join(problems_of(profile))}"
    yield Figure(f"{way}: it is named, and the status passes", told and unchanged, at_least=1, note=note)


def measure(bench: Bench) -> Iterator[Figure]:
    program = bench.tool("launch_patterns")
    script: Command = ["sh", "-c", '"$1" plain; "$1" graph & "$1" streams; wait', "sh", program]
    yield from isolated("static-cudart", counted(bench, "static-cudart", [program, "plain"]))
    yield from isolated("shared-cudart", shared_runtime(bench))
    yield from isolated("streams", streams(bench))
    yield from isolated("cuda-graph", counted(bench, "cuda-graph", [program, "graph"]))
    yield from isolated("shell-script", counted(bench, "shell-script", script, times=3))
    yield from isolated("_exit", abrupt_end(bench, "_exit", {7}))
    yield from isolated("kill", abrupt_end(bench, "kill", {-signal.SIGKILL, 128 + signal.SIGKILL}))
