"""What only a real GPU can show of `tune`: faults, endless and wrong kernels, every kind of input, and the examples."""

import json
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import SOURCE, Bench, Figure, output_of

NEEDS_GPU = True
KERNELS = SOURCE / "bench" / "kernels"


def tune(bench: Bench, source: Path, options: str) -> Any:
    command = [str(bench.gpuscope), "tune", str(source), "--json", *options.split()]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False, cwd=bench.scratch)
    if result.returncode > 1:
        raise RuntimeError(f"{command} ended with {result.returncode}:\n{result.stderr}")
    return json.loads(result.stdout)


def verdicts(name: str, report: Any, parameter: str, expected: dict[Any, str]) -> Figure:
    """Counts the configurations whose status is not the one expected for their value of `parameter`."""
    results = report["results"]
    surprises = [r for r in results if r["status"] != expected.get(r["params"].get(parameter), "ok")]
    messages = {r["status"]: r["message"] for r in results if "message" in r}
    missing = report["configurations"] - len(results) + (report["best"] is None)
    return Figure(name, len(surprises) + missing, "mismatches", at_most=0, note=str(surprises[:3] or messages or ""))


def misbehaving_kernels(bench: Bench) -> Iterator[Figure]:
    source = KERNELS / "misbehave.cu"
    report = tune(
        bench,
        source,
        "--kernel misbehave --work 65536 --block 256 --param mode=0,1,2,3,4 --timeout 500ms "
        "--arg out:u64[1]=zero --arg i32=work --arg i32=mode",
    )
    yield verdicts("faulting, endless and wrong", report, "mode", {1: "faulted", 2: "timed_out", 3: "wrong"})
    times = {result["params"]["mode"]: result["milliseconds"] for result in report["results"]}
    yield Figure("the quickest right one wins: mode", report["best"]["params"]["mode"], "", 4, 4, f"{times} ms")
    report = tune(
        bench,
        source,
        "--kernel darts --work 102400000 --block 64,256,1024 --param throws=100,400 --param cheat=0,1 "
        "--per-thread throws --check statistical "
        "--arg out:u64[1]=zero --arg u64=seed --arg i32=throws --arg i32=cheat",
    )
    yield verdicts("cuRAND streams; 1 % too few is caught", report, "cheat", {1: "wrong"})


def kinds_of_code(bench: Bench) -> Iterator[Figure]:
    source = KERNELS / "lookup.cu"
    (bench.scratch / "table.bin").write_bytes(struct.pack("4i", 10, 11, 12, 13))
    (bench.scratch / "scale.bin").write_bytes(struct.pack("if", 3, 0.5))
    options = (
        "--kernel sim::lookup<float,128> --work 1024x1024 --block 16x16,32x8,32x32 --dynamic-shared block*128 "
        "--constant sim::table=table.bin --arg out:f32[work]=random --arg bytes=scale.bin --arg i32=work_x"
    )
    yield verdicts("source: template, __constant__, struct, 128 KiB shared", tune(bench, source, options), "", {})
    for form in ("ptx", "cubin"):
        compiled = bench.scratch / f"lookup.{form}"
        output_of(["nvcc", f"-{form}", "-arch=native", source, "-o", compiled])
        yield verdicts(f"the same as {form}", tune(bench, compiled, options), "", {})
    command = [str(bench.gpuscope), "tune", str(source), *options.split()[:-2]]
    refusal = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False, cwd=bench.scratch)
    yield Figure(
        "a missing argument: exit status", refusal.returncode, at_least=2, at_most=2, note=refusal.stderr.strip()
    )


def kinds_of_buffer(bench: Bench) -> Iterator[Figure]:
    source = KERNELS / "halves.cu"
    for kind, name in (("f16", "__half"), ("bf16", "__nv_bfloat16")):
        options = (
            f"--kernel scale<{name}> --work 1000003 --param steps=0,1,8 --arg out:{kind}[grid*block]=random "
            f"--arg sum:u32[grid]=zero --arg {kind}=1.5 --arg i32=steps --arg i32="
        )
        report = tune(bench, source, options + "work")
        yield verdicts(f"{kind}[grid*block]: one step off is right, eight are wrong", report, "steps", {8: "wrong"})
        idle = [text for text in tune(bench, source, options + "0")["warnings"] if "no work" in text]
        yield Figure(f"{kind}: warnings of a kernel that does no work", len(idle), at_least=1)
    report = tune(
        bench,
        KERNELS / "misbehave.cu",
        "--kernel darts --work 102400000 --block 64,256 --param throws=100,200,400,800 --per-thread throws "
        "--arg out:u64[1]=zero --arg u64=seed --arg i32=throws --arg i32=0",
    )
    by_chance = dict.fromkeys((200, 400, 800), "inconclusive")
    yield verdicts("cuRAND streams without --check statistical", report, "throws", by_chance)


def examples(bench: Bench) -> Iterator[Figure]:
    report = bench.json("tune", "--example", "monte-carlo")
    analytic = report["analytic"]
    yield verdicts("--example monte-carlo", report, "", {})
    yield Figure(
        "its tally, from the analytic answer",
        analytic["standard_errors"],
        "standard errors",
        at_most=5,
        note=str(analytic),
    )
    printed = output_of([bench.build / "examples" / "tune_saxpy"])
    yield Figure(
        "examples/tune_saxpy.cu finds a best", printed.startswith("best of 24"), at_least=1, note=repr(printed)
    )


def disturbance(bench: Bench) -> Iterator[Figure]:
    arguments = ["tune", "--example", "monte-carlo", "--block", "128,256", "--param", "histories=16,64"]

    def warned() -> list[str]:
        return [warning for warning in bench.json(*arguments)["warnings"] if "another process" in warning]

    alone = [warning for _ in range(5) for warning in warned()]
    yield Figure("warnings of another process, in five searches in a row", len(alone), at_most=0, note=str(alone))
    with bench.load("fp32"):
        shared = warned()
    yield Figure("warnings of another process, beside a load", len(shared), at_least=1, note=str(shared))


def measure(bench: Bench) -> Iterator[Figure]:
    for checks in (misbehaving_kernels, kinds_of_code, kinds_of_buffer, examples, disturbance):
        yield from checks(bench)
