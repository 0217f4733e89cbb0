"""`profile`: what it adds to an empty launch, and to a program of one kernel, beside trace_floor and nsys."""

import os
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack

from harness import Bench, Command, Figure, resident_mib, slowdown
from profiled import (
    Job,
    isolated,
    kept_profile,
    miscounted,
    not_checked,
    take_turns,
    traced_before_the_end,
    under_profile,
)

NEEDS_GPU = True
# Two processes of one program differ by more than two turns of one process do, so there are several of each.
PROCESSES = 3
ROUNDS = 5
LAUNCHES = 20_000
DURATION_SECONDS = 2


def launcher(bench: Bench, profiler: Command) -> Job:
    return Job(bench, profiler, [bench.tool("launch_heavy"), "--no-waits"])


def under_nsys(bench: Bench) -> Command:
    """With the options that cost least. Raises RuntimeError where there is no nsys that collects."""
    nsys = shutil.which(os.environ.get("NSYS", "nsys"))
    if nsys is None:
        raise RuntimeError("nsys is not on the PATH, and NSYS does not name it")
    options = ["--trace=cuda", "--sample=none", "--cpuctxsw=none", "--force-overwrite=true"]
    command: Command = [nsys, "profile", *options, "-o", bench.scratch / "nsys"]
    with launcher(bench, command) as job:
        job.ask(1)
    if not any(bench.scratch.glob("nsys.*")) and ".qdstrm" not in job.log():
        raise RuntimeError(f"nsys collected nothing: {job.log()[-500:]}")
    return command


def one_kernel(bench: Bench, peers: dict[str, Command]) -> Iterator[Figure]:
    profilers: dict[str, Command] = {"plain": [], "gpuscope": [bench.gpuscope, "profile", "--"], **peers}
    seconds: dict[str, list[float]] = {name: [] for name in profilers}
    answered = []
    missing = []
    for round_number in range(7):
        for name, profiler in profilers.items():
            if name == "nsys" and round_number % 4:
                continue
            start = time.perf_counter()
            with launcher(bench, profiler) as job:
                job.ask(1)
                after_the_end = job.finish()
                seconds[name].append(time.perf_counter() - start)
            if name == "gpuscope":
                if not re.search(r"\bnothing(  |$)", job.log(), re.MULTILINE):
                    missing.append(job.log())
                answered.append(after_the_end)
    yield Figure("one kernel: tables without it", len(missing), at_most=0, note="".join(missing[:1])[:1000])
    plain = statistics.median(seconds.pop("plain"))
    yield Figure("one kernel: the whole program, plain", plain, "s")
    for name, times in seconds.items():
        limit = 0.2 if name == "gpuscope" else None
        yield Figure(f"one kernel: added by {name}", statistics.median(times) - plain, "s", at_most=limit)
    yield Figure("one kernel: from its end to the answer", statistics.median(answered), "s", at_most=0.2)


def empty_launches(bench: Bench, peers: dict[str, Command]) -> Iterator[Figure]:
    times: dict[str, list[float]] = {}
    memory: dict[str, list[float]] = {}
    checks: list[Figure] = []
    for _ in range(PROCESSES):
        with ExitStack() as stack:
            bounded = under_profile(bench, "launches-bounded", "--duration", f"{DURATION_SECONDS}s")
            jobs = {"ended": stack.enter_context(launcher(bench, bounded))}
            untraced_at = time.monotonic() + DURATION_SECONDS + 0.5
            jobs["ended"].ask(LAUNCHES)
            profilers: dict[str, Command] = {"plain": [], "gpuscope": under_profile(bench, "launches"), **peers}
            jobs |= {name: stack.enter_context(launcher(bench, profiler)) for name, profiler in profilers.items()}
            time.sleep(max(0, untraced_at - time.monotonic()))
            for name, turns in zip(jobs, take_turns(list(jobs.values()), LAUNCHES, ROUNDS), strict=True):
                times.setdefault(name, []).extend(turns)
                memory.setdefault(name, []).append(resident_mib(jobs[name].pid, "VmHWM"))
            traced = traced_before_the_end(bench, "launches-bounded", jobs["ended"])
        floor_traced = f"{jobs['trace_floor'].asked} kernels" in jobs["trace_floor"].log()
        checks += [
            miscounted("empty launches", kept_profile(bench, "launches"), {"nothing": jobs["gpuscope"].asked}),
            Figure("launches traced before --duration ended", traced, at_least=LAUNCHES, at_most=LAUNCHES),
            Figure("trace_floor saw every launch", floor_traced, at_least=1, note=jobs["trace_floor"].log().strip()),
        ]
    yield from [check for check in checks if not check.met] or checks[:3]

    microseconds = {name: statistics.median(turns) * 1000 for name, turns in times.items()}
    for name in ("plain", *peers, "gpuscope"):
        each = [statistics.median(times[name][at : at + ROUNDS]) * 1000 for at in range(0, len(times[name]), ROUNDS)]
        limit = microseconds.get("nsys") if name == "gpuscope" else None
        note = f"its processes from {min(each):.2f} to {max(each):.2f}"
        yield Figure(f"an empty launch: {name}", microseconds[name], "us", at_most=limit, note=note)
    yield slowdown("an empty launch after --duration", list(zip(times["plain"], times["ended"], strict=True)), 3)

    plain = statistics.median(memory["plain"])
    yield Figure("the program's peak memory, plain", plain, "MiB")
    for name in (*peers, "gpuscope"):
        limit = 32 if name == "gpuscope" else None
        yield Figure(f"memory added by {name}", statistics.median(memory[name]) - plain, "MiB", at_most=limit)


def measure(bench: Bench) -> Iterator[Figure]:
    with launcher(bench, under_profile(bench, "one-kernel")) as job:
        job.ask(1)
    profile = kept_profile(bench, "one-kernel")
    yield miscounted("one kernel", profile, {"nothing": 1})
    floor = [f"CUDA_INJECTION64_PATH={bench.tool('trace_floor.so')}", f"TRACE_FLOOR_CUPTI={profile['cupti']}"]
    peers: dict[str, Command] = {"trace_floor": ["env", *floor]}
    try:
        peers["nsys"] = under_nsys(bench)
    except (RuntimeError, subprocess.TimeoutExpired) as error:
        yield not_checked("beside nsys", str(error))
    yield from isolated("empty launches", empty_launches(bench, peers))
    yield from isolated("one kernel", one_kernel(bench, peers))
