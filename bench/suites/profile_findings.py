"""`profile`: whether its counts and times are true, and whether it names the known cause of each slow program."""

import importlib.util
import json
import sys
from collections.abc import Iterator
from typing import Any

from harness import Bench, Command, Figure, output_of
from profiled import PROGRAMS, isolated, kept_profile, miscounted, not_checked, under_profile

NEEDS_GPU = True
# Each loop of slow_loops.py, its finding, and the loop that cures it.
SLOW_LOOPS = [
    ("fp32", "no_tensor_cores", "healthy"),
    ("starved", "starved", "workers"),
    ("tiny", "launch_bound", "graph"),
    ("item", "sync_bound", "no_item"),
    ("pageable", "pageable_copies", "pinned"),
]


def findings_of(profile: Any) -> list[str]:
    return [finding["code"] for gpu in profile["gpus"] for finding in gpu["findings"]]


def verdict(name: str, right: bool, profile: Any, printed: str) -> Figure:
    """A profile that is not complete may lack a finding for that reason alone, so it is never right."""
    right = right and profile["complete"] and bool(profile["kernels"])
    note = f"{', '.join(findings_of(profile)) or 'no finding'}; {printed.strip()}"
    if not right:
        said = [*(finding for gpu in profile["gpus"] for finding in gpu["findings"]), *profile["problems"]]
        note += f"; {[each['message'] for each in said]}"
    return Figure(name, right, at_least=1, note=note)


def dose(bench: Bench, block: int) -> Iterator[Figure]:
    name = f"dose-{block}"
    truth = json.loads(output_of([*under_profile(bench, name), bench.tool("dose"), str(block)], timeout=30))
    profile = kept_profile(bench, name)
    yield miscounted(name, profile, {"seed": 1, "transport": 10, "blur": 1, "total": 1})
    traced_ms = sum(kernel["total_seconds"] for kernel in profile["kernels"] if kernel["name"] == "transport") * 1e3
    error = 100 * (traced_ms / truth["transport_ms"] - 1)
    yield Figure(f"{name}: kernel time, off CUDA events'", error, "%", -2, 2)
    peak = sum(gpu["peak_allocated_bytes"] or 0 for gpu in profile["gpus"])
    yield Figure(f"{name}: peak allocation, off its own count", peak - truth["allocated_bytes"], "bytes", 0, 0)
    found, printed = findings_of(profile), f"{truth['transport_ms']} ms"
    if block == 1024:
        yield verdict(f"{name}: grid_too_small comes first", found[:1] == ["grid_too_small"], profile, printed)
    else:
        yield verdict(f"{name}: grid_too_small is gone", "grid_too_small" not in found, profile, printed)


def loop(bench: Bench, name: str, code: str, cured: bool) -> Iterator[Figure]:
    program: Command = [sys.executable, PROGRAMS / "slow_loops.py", name, "1"]
    printed = output_of([*under_profile(bench, name), *program], timeout=60)
    profile = kept_profile(bench, name)
    found = findings_of(profile)
    if not cured:
        yield verdict(f"{name}: {code} comes first", found[:1] == [code], profile, printed)
    elif name == "healthy":
        yield verdict(f"{name}: there is no finding", not found, profile, printed)
    else:
        yield verdict(f"{name}: {code} is gone", code not in found, profile, printed)


def measure(bench: Bench) -> Iterator[Figure]:
    for block in (1024, 256):
        yield from isolated(f"dose-{block}", dose(bench, block))
    if not importlib.util.find_spec("torch"):
        yield not_checked("the training loops", "PyTorch is not installed")
        return
    # One at a time: a neighbour on the GPU would change the findings.
    for slow, code, cure in SLOW_LOOPS:
        yield from isolated(slow, loop(bench, slow, code, cured=False))
        yield from isolated(cure, loop(bench, cure, code, cured=True))
