"""Each stated limit is refused by name within 512 MiB and 5 s of CPU. test_serve.py has those of HTTP."""

import os
import resource
import shlex

import pytest
import tuning
from program import SANITIZED, capped

TUNE = "--kernel count --work 4096"
HUGE_SPACE = " ".join(f"--param p{n}=" + ",".join(map(str, range(1000))) for n in range(8))
READERS = ["report", "status --replay", "top --replay", "record -o out --replay", "serve --listen 0 --replay"]
REFUSALS = [
    *((f"{reader} huge.jsonl", "limit of 16 MiB") for reader in READERS),
    *((f"{reader} deep.jsonl", "limit of 32") for reader in READERS),
    ("report - <", "limit of 16 MiB"),
    ("plan --gpu 9.0 huge.log", "limit of 16 MiB"),
    ("plan --gpu 9.0 - <", "limit of 16 MiB"),
    ("plan --gpu 9.0 huge.cu", "16 MiB"),
    (f"tune huge.cu {TUNE}", "16 MiB"),
    (f"tune huge.ptx {TUNE}", "16 MiB"),
    ("tune --block 32 --template huge.log -- cat {file}", "256 MiB"),
    ("spec " + "x" * 100_000, "256 bytes"),
    ("plan --gpu " + "x" * 100_000, "256 bytes"),
    (f"tune count.ptx {TUNE} {HUGE_SPACE}", "limit of 1,000,000"),
    (f"tune {HUGE_SPACE} -- echo " + " ".join(f"{{p{n}}}" for n in range(8)), "limit of 1,000,000"),
    ("status --watch 9ms", "limit of 10 ms"),
    ("top --interval 9ms", "limit of 10 ms"),
    ("record -o out --interval 9ms", "limit of 10 ms"),
    ("run --interval 9ms -- true", "limit of 10 ms"),
    ("serve --listen 0 --interval 9ms", "limit of 10 ms"),
    ("smi --query-gpu=name --format=csv -lms 9", "10 ms"),
]


@pytest.mark.parametrize(("line", "limit"), REFUSALS, ids=[line[:50] for line, _ in REFUSALS])
def test_a_limit_is_refused_by_name(gpuscope, line, limit):
    tuning.kernel(gpuscope)
    (gpuscope.folder / "deep.jsonl").write_text('{"schema":1,"new":' + "[" * 1_000_000)
    huge = [word for word in line.split() if word.startswith("huge.")] or ["huge"]
    with open(gpuscope.folder / huge[0], "w+") as file:
        # One line of 4 GiB, nearly all of it a hole.
        file.write("x" * 100_000)
        file.seek(0)
        os.truncate(file.name, 4 << 30)
        errors = gpuscope.run(*shlex.split(line.removesuffix("<")), status=2, stdin=file, preexec_fn=capped).stderr
    assert limit in errors
    assert len(errors) < 500


@pytest.mark.parametrize("count", [8, 64])
@pytest.mark.parametrize("line", ["status", "record -o - --count 1", "top"])
def test_a_large_machine_fits_under_the_cap(gpuscope, line, count):
    """Each GPU has a thread, whose stack and malloc arena take address space."""
    gpuscope.machine("gpu\nbusy 5\n" * count)
    gpus = gpuscope.json(*line.split(), "--timeout", "1m", preexec_fn=capped)["gpus"]
    assert [gpu["busy_percent"] for gpu in gpus] == [5] * count


@pytest.mark.skipif(SANITIZED, reason="a sanitizer cannot start under a cap")
def test_a_thread_that_cannot_start_names_the_limits(gpuscope):
    gpuscope.machine("gpu\n" * 256)
    assert "'ulimit -v'" in gpuscope.run(status=2, preexec_fn=capped).stderr


@pytest.mark.skipif(SANITIZED, reason="a sanitizer cannot start under a cap")
@pytest.mark.parametrize(
    "line",
    ["tune --block 32 -- true {block}", "run --interval 10ms -- sleep 0.05", "doctor", "info", "top"],
)
def test_no_limit_on_address_space_causes_an_abort(gpuscope, line):
    """As the limit rises, each of the command's threads in turn is the one that cannot start."""
    # The stand-in drivers would themselves abort for lack of memory.
    del gpuscope.env["LD_LIBRARY_PATH"]

    def run_under(kib, *words):
        return gpuscope.run(
            *words, status=None, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (kib << 10,) * 2)
        )

    least = next(kib for kib in range(4096, 1 << 20, 512) if run_under(kib, "--version").returncode == 0)
    results = {kib: run_under(kib, *line.split()) for kib in range(least + 512, least + 16384, 768)}
    assert {kib: result.stderr for kib, result in results.items() if result.returncode not in (0, 1, 2, 3)} == {}
    # The limits reach from too little to enough.
    assert {"ulimit" in result.stdout + result.stderr for result in results.values()} == {True, False}


@pytest.mark.skipif(SANITIZED, reason="a sanitizer cannot start under a cap")
def test_room_for_the_program_but_for_no_heap(gpuscope):
    def run_under(kib):
        return gpuscope.run(
            "--version", status=None, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (kib << 10,) * 2)
        )

    enough = next(kib for kib in range(4096, 1 << 20, 512) if run_under(kib).returncode == 0)
    results = [run_under(kib) for kib in range(enough - 768, enough, 32)]
    assert (2, "gpuscope: out of memory\n") in [(result.returncode, result.stderr) for result in results]
    assert not any("terminate called" in result.stderr for result in results)
