"""`run`, which only samples, on the loops of profile_findings: it says what it can tell, and points to `profile`."""

import importlib.util
import json
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from harness import Bench, Command, Figure
from profiled import PROGRAMS, isolated, not_checked

NEEDS_GPU = True
# The findings that may come first. Sampling cannot tell the last four causes apart.
FIRST_FINDINGS = {
    "healthy": {""},
    "fp32": {"no_tensor_cores"},
    "starved": {"waiting"},
    "tiny": {"waiting", "few_sms"},
    "item": {"waiting", "few_sms"},
    "pageable": {"waiting", "few_sms"},
}
OUT_OF_MEMORY = """
import time, torch
held = []
while True:
    held.append(torch.ones(torch.cuda.mem_get_info()[1] // 20, dtype=torch.uint8, device="cuda"))
    time.sleep(0.05)
"""


def sampled(bench: Bench, name: str, program: Command, status: int = 0) -> Any:
    """The summary of the GPU that the program used."""
    kept = bench.keep / f"run-{name}.json"
    command: Command = [bench.gpuscope, "run", "--json", "-o", kept, "--", *program]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    if result.returncode != status:
        raise RuntimeError(f"it ended with {result.returncode}: {result.stderr[-2000:]}")
    return max(json.loads(kept.read_text())["gpus"], key=lambda gpu: gpu["peak_memory_bytes"])


def verdict(name: str, gpu: Any, allowed: set[str], also: bool = True) -> Figure:
    expected = " or ".join(sorted(allowed)) + " comes first" if any(allowed) else "there is no finding"
    note = "; ".join(f"{finding['code']}: {finding['message']}" for finding in gpu["findings"])
    return Figure(f"{name}: {expected}", gpu["finding_code"] in allowed and also, at_least=1, note=note)


def loop(bench: Bench, name: str) -> Iterator[Figure]:
    gpu = sampled(bench, name, [sys.executable, PROGRAMS / "slow_loops.py", name, "1.6"])
    points_on = all("gpuscope profile" in finding["remedy"] for finding in gpu["findings"][:1])
    yield verdict(name, gpu, FIRST_FINDINGS[name], also=points_on and gpu["peak_busy_percent"] > 0)


def out_of_memory(bench: Bench) -> Iterator[Figure]:
    gpu = sampled(bench, "out-of-memory", [sys.executable, "-c", OUT_OF_MEMORY], status=1)
    yield verdict("out of memory", gpu, {"memory_full"})


def measure(bench: Bench) -> Iterator[Figure]:
    if not importlib.util.find_spec("torch"):
        yield not_checked("the training loops", "PyTorch is not installed")
        return
    for name in FIRST_FINDINGS:
        yield from isolated(name, loop(bench, name))
    yield from isolated("out of memory", out_of_memory(bench))
