"""`run`: what it costs a launch-heavy job, and whether it reports known allocations and loads. `record`: drift."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness import Bench, Command, Figure, output_of, slowdown

NEEDS_GPU = True
MIB = 1 << 20
WARM_UP_LAUNCHES = 10_000
ROUND_MS = 400  # two of run's intervals
# Busy and SM active in percent, and the finding that they support.
KNOWN_LOADS = {
    "spin": (100, 0.8, {"few_sms"}),
    "half": (100, 50, {"few_sms"}),
    "fp32": (100, 100, {""}),
    "copy": (100, 100, {"memory_bound"}),
    "duty": (50, 50, {"waiting"}),
}


def pinned_job(bench: Bench) -> Command:
    """Which core the job lands on changes its speed by more than the target."""
    return ["taskset", "-c", str(max(os.sched_getaffinity(0))), bench.tool("launch_heavy")]


def piped(command: Command) -> "subprocess.Popen[str]":
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(process: "subprocess.Popen[str]", number: int) -> float:
    assert process.stdin is not None
    assert process.stdout is not None
    print(number, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def under_run(bench: Bench, command: Command) -> Command:
    return [bench.gpuscope, "run", "--json", "-o", bench.scratch / "summary.json", "--", *command]


@contextmanager
def sampling(bench: Bench) -> Iterator[None]:
    with piped(under_run(bench, ["cat"])) as monitor:
        ask(monitor, 0)
        yield


def overhead(bench: Bench) -> Iterator[Figure]:
    # One process takes turns with and without `run` sampling its GPU, so that nothing else differs within a pair.
    with piped(pinned_job(bench)) as job:
        ask(job, WARM_UP_LAUNCHES)
        launches = round(WARM_UP_LAUNCHES * ROUND_MS / ask(job, WARM_UP_LAUNCHES))
        pairs = []
        for pair in range(60):
            before = ask(job, launches) if pair % 2 else None
            with sampling(bench):
                watched = ask(job, launches)
            pairs.append((before or ask(job, launches), watched))
    yield Figure("launches a second, alone", launches / ROUND_MS * 1000)
    yield slowdown("slowdown of one job while run samples", pairs, 0.5)

    def timed(command: Command) -> float:
        with piped(command) as process:
            ask(process, WARM_UP_LAUNCHES)
            return ask(process, launches)

    fresh = [(timed(pinned_job(bench)), timed(under_run(bench, pinned_job(bench)))) for _ in range(3)]
    yield slowdown("slowdown as run's child (new processes; noisier)", fresh, None)


def summary_of(bench: Bench, command: Command) -> Any:
    output_of(under_run(bench, command))
    return max(
        json.loads((bench.scratch / "summary.json").read_text())["gpus"], key=lambda gpu: gpu["peak_memory_bytes"]
    )


def value_of(gpu: Any, key: str) -> float:
    if gpu[key] is None:
        raise RuntimeError(f"{key} is unknown in {gpu}")
    return float(gpu[key])


def known_loads(bench: Bench) -> Iterator[Figure]:
    for kind, (busy, sm_active, findings) in KNOWN_LOADS.items():
        with bench.load(kind):
            output_of(["sleep", "0.3"])  # the driver's "busy" trails the load
            gpu = summary_of(bench, ["sleep", "1"])
        for key, known in (("mean_busy_percent", busy), ("mean_sm_active_percent", sm_active)):
            margin = min(known / 2, 8)
            yield Figure(f"{kind}: {key}", value_of(gpu, key), "%", known - margin, known + margin)
        wrong = gpu["finding_code"] not in findings or not gpu["other_processes"]
        yield Figure(
            f"{kind}: wrong finding, or sharing unseen", wrong, at_most=0, note=str(gpu) if wrong else gpu["finding"]
        )
        counted = f"power says {gpu['mean_power_watts']} W, a mean over the second before"
        yield Figure(
            f"{kind}: counted energy over time",
            value_of(gpu, "energy_joules") / gpu["covered_seconds"],
            "W",
            note=counted,
        )


def known_allocation(bench: Bench) -> Iterator[Figure]:
    def holding(mib: int) -> Any:
        # The shell stays, so the memory is a grandchild's.
        load: Command = [bench.tool("known_load"), "idle", "--hold-mib", str(mib), "--seconds", "0.45"]
        return summary_of(bench, ["sh", "-c", '"$@"; true', "sh", *load])

    context, full = holding(0), holding(2048)
    for key in ("peak_memory_bytes", "own_peak_memory_bytes"):
        if full["unavailable"].get(key) == "foreign_pid":
            yield Figure(f"2 GiB allocation: {key}", float("nan"), note="NOT CHECKED: the driver's pids are the host's")
            continue
        grown = (value_of(full, key) - value_of(context, key)) / MIB
        yield Figure(
            f"2 GiB allocation: {key}", grown, "MiB", 2040, 2056, f"above a context's {context[key] / MIB:.0f} MiB"
        )


def record_drift(bench: Bench) -> Iterator[Figure]:
    lines = output_of([bench.gpuscope, "record", "-o", "-", "--interval", "50ms", "--count", "31"]).splitlines()
    times = [json.loads(line)["monotonic_seconds"] * 1000 for line in lines[1:]]
    lateness = [time - 50 * tick for tick, time in enumerate(times)]
    yield Figure("record: drift over 30 samples at 50 ms", min(lateness[-5:]) - min(lateness[:5]), "ms", -2, 2)


def measure(bench: Bench) -> Iterator[Figure]:
    yield from overhead(bench)
    yield from known_allocation(bench)
    yield from known_loads(bench)
    yield from record_drift(bench)
