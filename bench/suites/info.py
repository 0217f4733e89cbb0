"""`info` on an H100: its time beside the CUDA floor, and its values beside the driver's and deviceQuery's."""

import difflib
import json
import subprocess
from collections.abc import Iterator
from typing import Any

from harness import SOURCE, Bench, Figure, median_wall_ms, output_of
from profiled import not_checked

NEEDS_GPU = True
MIB = 1 << 20


def device_query_mismatches(bench: Bench) -> Figure:
    ours = output_of([bench.gpuscope, "info", "--device-query"])
    (bench.keep / "device-query.txt").write_text(ours)
    theirs = (SOURCE / "tests/data/h100/deviceQuery.txt").read_text()
    name = "--device-query lines unlike deviceQuery's"
    if "NVIDIA H100 80GB HBM3" not in output_of(["nvidia-smi", "-L"]):
        return not_checked(name, "the saved output is an H100's")
    expected, found = ([line for line in text.splitlines() if "PCI Domain" not in line] for text in (theirs, ours))
    changed = [line for line in difflib.ndiff(expected, found) if line[0] in "+-"]
    return Figure(name, len(changed), at_most=0, note="\n".join(changed))


def attribute_mismatches(bench: Bench, gpu: dict[str, Any]) -> Figure:
    rows = (SOURCE / "data/cuda_attributes.tsv").read_text().splitlines()
    names = dict(row.split("\t") for row in rows)
    answers = [line.split() for line in output_of([bench.tool("cuda_floor")]).splitlines()]
    wrong = [names[number] for number, value in answers if gpu["attributes"].get(names[number]) != int(value)]
    return Figure("attributes unlike the driver's", len(wrong), at_most=0, note=f"of {len(answers)} {wrong}")


def memory_errors(bench: Bench) -> Iterator[Figure]:
    """Read while the context that asked cudaMemGetInfo still exists."""
    command = [str(bench.tool("cuda_floor")), "--memory"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        free, total = map(int, holder.stdout.readline().split() if holder.stdout else [])
        gpu = bench.json("info")["gpus"][0]
    for key, theirs, tolerance_mib in (("memory_free_bytes", free, 4), ("global_memory_bytes", total, 0)):
        error = abs(gpu[key] - theirs) / MIB
        yield Figure(f"{key} from cudaMemGetInfo's", error, "MiB", at_most=tolerance_mib, note=f"{gpu[key]}, {theirs}")


def fallback_mismatches(bench: Bench, gpu: dict[str, Any]) -> Figure:
    """Hiding the GPU from CUDA leaves NVML and the tables to answer."""
    command = ["env", "CUDA_VISIBLE_DEVICES=", str(bench.gpuscope), "info", "--json"]
    other = json.loads(output_of(command))["gpus"][0]
    keys = ("chip", "sm_count", "cuda_cores", "limits", "peak_fp32_gflops", "peak_fp64_gflops", "memory_bus_bits")
    wrong = [f"{key}: {other[key]} for {gpu[key]}" for key in keys if other[key] != gpu[key]]
    return Figure("values from NVML and the tables unlike CUDA's", len(wrong), at_most=0, note="; ".join(wrong))


def measure(bench: Bench) -> Iterator[Figure]:
    times = median_wall_ms({"floor": [bench.tool("cuda_floor")], "info": [bench.gpuscope, "info"]}, rounds=15)
    yield Figure("CUDA floor", times["floor"], "ms")
    yield Figure("info", times["info"], "ms")
    yield Figure("info / CUDA floor", times["info"] / times["floor"], "x", at_most=1.15)

    (bench.keep / "info.txt").write_text(output_of([bench.gpuscope, "info"]))
    gpus = bench.json("info")["gpus"]
    joined = [(gpu["cuda_ordinal"], bool(gpu["driver_version"])) for gpu in gpus]
    yield Figure("GPUs not joined to a CUDA device", int(joined != [(0, True)]), at_most=0, note=str(joined))
    yield device_query_mismatches(bench)
    yield attribute_mismatches(bench, gpus[0])
    yield fallback_mismatches(bench, gpus[0])
    yield from memory_errors(bench)
