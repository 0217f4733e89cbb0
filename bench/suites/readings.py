"""Whether the readings are true: under known loads, and against nvidia-smi."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Bench, Figure, output_of

NEEDS_GPU = True
MIB = 1 << 20
UPLOAD_BYTES_PER_SECOND = 64 * MIB * 50

EXPECTED: dict[str, dict[str, tuple[float, float]]] = {
    "half": {"busy_percent": (98, 100), "sm_active_percent": (47, 53)},
    "duty": {"busy_percent": (38, 62), "sm_active_percent": (44, 55)},
    "fp32": {"sm_active_percent": (95, 100), "fp32_active_percent": (70, 100)},
    "copy": {"sm_active_percent": (90, 100), "dram_active_percent": (70, 100)},
    "upload": {"pcie_rx_bytes_per_second": (UPLOAD_BYTES_PER_SECOND * 0.9, UPLOAD_BYTES_PER_SECOND * 1.3)},
}


def first_gpu(bench: Bench) -> Any:
    return bench.json("--metrics", "all", "--window", "800ms")["gpus"][0]


def own_memory(gpu: Any, pid: int) -> float:
    return float(sum(process["memory_bytes"] for process in gpu["processes"] if process["pid"] == pid)) / MIB


def against_nvidia_smi(gpu: Any) -> Iterator[Figure]:
    query = [
        "--query-gpu=memory.total,memory.used,memory.free,memory.reserved,power.draw",
        "--format=csv,noheader,nounits",
    ]
    *mebibytes, watts = map(float, output_of(["nvidia-smi", "-i", "0", *query]).split(","))
    for part, theirs in zip(("total", "used", "free", "reserved"), mebibytes, strict=True):
        difference = abs(gpu[f"memory_{part}_bytes"] / MIB - theirs)
        yield Figure(f"memory {part}, off nvidia-smi's {theirs:.0f}", difference, "MiB", at_most=1)
    yield Figure(f"power, off nvidia-smi's {watts}", abs(gpu["power_watts"] - watts), "W", at_most=3)


def own_footprint(bench: Bench) -> Iterator[Figure]:
    command = [str(bench.gpuscope), "--metrics", "all", "--watch", "200ms", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
        assert watcher.stdout is not None
        watcher.stdout.readline()
        watcher.stdout.readline()
        libraries = Path(f"/proc/{watcher.pid}/maps").read_text()
        users = output_of(["nvidia-smi", "--query-compute-apps=pid", "--format=csv,noheader"]).split()
        watcher.terminate()
    yield Figure("mappings of libnvidia-ml in gpuscope", libraries.count("libnvidia-ml"), at_least=1)
    yield Figure("times nvidia-smi lists gpuscope as a GPU process", users.count(str(watcher.pid)), at_most=0)


def measure(bench: Bench) -> Iterator[Figure]:
    with bench.load("idle") as pid:
        context_mib = own_memory(bench.json()["gpus"][0], pid)
    with bench.load("spin", hold_mib=2048) as pid:
        time.sleep(1.2)
        gpu = first_gpu(bench)
        yield from against_nvidia_smi(gpu)
        yield Figure("one thread: busy", gpu["busy_percent"], "%", at_least=98)
        yield Figure("one thread: SM active", gpu["sm_active_percent"], "%", at_least=0.5, at_most=1.5)
        yield Figure("one thread: its process's busy", gpu["processes"][0]["busy_percent"] or 0, "%", at_least=90)
        yield Figure("2048 MiB under its pid, less its context", own_memory(gpu, pid) - context_mib, "MiB", 2044, 2052)
        holders = [holder["pid"] for holder in bench.json("--holders")["holders"]]
        yield Figure("times --holders lists the load", holders.count(pid), at_least=1, at_most=1)
        failed = [key for key, reason in gpu["unavailable"].items() if reason != "not_supported"]
        yield Figure("metrics that failed", len(failed), at_most=0, note=" ".join(failed))
        yield from own_footprint(bench)
    for kind, ranges in EXPECTED.items():
        with bench.load(kind):
            time.sleep(0.3)
            gpu = first_gpu(bench)
        for key, (least, most) in ranges.items():
            yield Figure(f"{kind}: {key}", gpu[key], at_least=least, at_most=most)
    for line in output_of([bench.tool("embedding_check")]).splitlines():
        name, holds = line.split()
        yield Figure("the library " + name.replace("_", " "), int(holds), at_least=1)
