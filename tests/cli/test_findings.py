"""What `report` and `run` conclude from samples. The loads here are made up, except in the demo."""

import csv
import io
import json
import subprocess
import sys

import pytest
from program import wait_until
from recordings import GIB, read, sample, save
from tracing import finding_codes, profile

IDLE = {
    "vendor": "nvidia",
    "busy_percent": 0,
    "sm_active_percent": 0,
    "sm_occupancy_percent": 0,
    "tensor_active_percent": 0,
    "fp32_active_percent": 0,
    "dram_active_percent": 0,
    "memory_total_bytes": 80 * GIB,
    "memory_used_bytes": 10 * GIB,
    "power_limit_watts": 700,
    "default_power_limit_watts": 700,
    "throttle_reasons": [],
}


def load(busy, sms, occupancy=0, tensor=0, fp32=0, dram=0, **others):
    figures = {"busy": busy, "sm_active": sms, "sm_occupancy": occupancy}
    figures |= {"tensor_active": tensor, "fp32_active": fp32, "dram_active": dram}
    return IDLE | {f"{name}_percent": value for name, value in figures.items()} | others


TRAINING = load(100, 97, 30, tensor=65, fp32=6, dram=35, throttle_reasons=["power_cap"])
FP32_TRAINING = load(100, 99, 18, fp32=78, dram=6)
STARVED = load(8, 7, 2, tensor=5, dram=2)
FULL = {"memory_used_bytes": 79 * GIB}
HOT = {"throttle_reasons": ["hardware_thermal", "hardware_slowdown"]}


def recording(gpuscope, *phases):
    """Each phase is a number of seconds and their readings."""
    readings = [one for seconds, one in phases for _ in range(seconds)]
    return save(gpuscope, [sample(second, **one) for second, one in enumerate(readings[:1] + readings)])


def summary(gpuscope, *phases):
    return gpuscope.json("report", recording(gpuscope, *phases))["gpus"][0]


def codes(gpu):
    return [finding["code"] for finding in gpu["findings"]]


LOADS = {
    "bf16 at the default power limit": (TRAINING, []),
    "the same where the default is not known": (TRAINING | {"default_power_limit_watts": None}, []),
    "a lowered power limit": (TRAINING | {"power_limit_watts": 350}, ["throttled"]),
    "a lowered limit that is not reached": (TRAINING | {"power_limit_watts": 350, "throttle_reasons": []}, []),
    "heat": (TRAINING | HOT, ["throttled"]),
    "heat while idle": (IDLE | HOT, ["idle"]),
    "matrix products in fp32": (FP32_TRAINING, ["no_tensor_cores"]),
    "the same with unknown tensor activity": (FP32_TRAINING | {"tensor_active_percent": None}, []),
    "the same with unknown occupancy": (FP32_TRAINING | {"sm_occupancy_percent": None}, []),
    "the same with some on tensor cores": (FP32_TRAINING | {"tensor_active_percent": 10}, []),
    "multiply-add in registers": (load(100, 99.8, 79.9, fp32=91.5), []),
    "the same with few warps": (load(100, 99.8, 20, fp32=91.5), []),
    "Monte Carlo": (load(100, 99, 50, fp32=55, dram=3), []),
    "integers or doubles": (load(100, 99, 20, fp32=5, dram=10), []),
    "a copy kernel": (load(100, 99.4, 77.9, dram=90.1), ["memory_bound"]),
    "one thread": (load(100, 0.8), ["few_sms"]),
    "starved": (STARVED, ["waiting"]),
    "small kernels with pauses": (load(60, 3), ["few_sms", "waiting"]),
    "fewer small kernels": (load(30, 2), ["waiting", "few_sms"]),
    "everything": (FP32_TRAINING | HOT | FULL, ["memory_full", "no_tensor_cores", "throttled"]),
    "full at a lowered power limit": (TRAINING | FULL | {"power_limit_watts": 350}, ["memory_full", "throttled"]),
}


@pytest.mark.parametrize("name", LOADS)
def test_a_load_gets_every_finding_that_applies_the_gravest_first(gpuscope, name):
    readings, expected = LOADS[name]
    gpu = summary(gpuscope, (10, readings))
    assert codes(gpu) == expected
    first = gpu["findings"][0] if expected else {"code": "", "message": ""}
    assert (gpu["finding_code"], gpu["finding"]) == (first["code"], first["message"])
    assert all(finding["remedy"] for finding in gpu["findings"])


def test_the_loads_recorded_on_an_h100(gpuscope):
    def found(start, end):
        return codes(gpuscope.json("report", "--demo", "--from", start, "--to", end)["gpus"][0])

    assert found("0s", "5s") == ["few_sms"]
    assert found("14s", "18s") == []  # FP32 multiply-add
    assert found("21s", "25s") == ["memory_bound"]
    assert found("27s", "31s") == ["waiting"]


def test_a_lowered_power_limit_is_named_with_its_cure(gpuscope):
    (finding,) = summary(gpuscope, (10, TRAINING | {"power_limit_watts": 350}))["findings"]
    assert "350 W, below the default of 700 W" in finding["message"]
    assert finding["remedy"].endswith("nvidia-smi -i 0 -pl 700")


def test_start_up_and_exit_are_not_judged(gpuscope):
    context = (1, load(3, 0.1))
    gpu = summary(gpuscope, (5, IDLE), context, (14, IDLE), (5, TRAINING), (4, IDLE), context)
    assert codes(gpu) == []
    assert (gpu["in_use_seconds"], gpu["in_use_busy_percent"], gpu["in_use_tensor_active_percent"]) == (5, 100, 65)
    assert gpu["mean_busy_percent"] < 20


def test_start_up_hides_no_finding(gpuscope):
    assert codes(summary(gpuscope, (60, IDLE), (5, load(100, 0.8)))) == ["few_sms"]


def test_pauses_between_loads_are_judged(gpuscope):
    (finding,) = summary(gpuscope, (9, IDLE), *[(2, TRAINING), (6, IDLE)] * 3)["findings"]
    assert (finding["code"], finding["seconds_at_stake"]) == ("waiting", 12)


def test_a_desktops_load_is_not_the_jobs(gpuscope):
    gpu = summary(gpuscope, (20, load(2, 1)), (10, TRAINING), (5, load(2, 1)))
    assert (gpu["in_use_seconds"], codes(gpu)) == (10, [])


def test_samples_that_wait_for_a_reading_are_not_rest(gpuscope):
    unknown = {"busy_percent": "needs_window", "sm_active_percent": "needs_window"}
    waiting = TRAINING | dict.fromkeys(unknown) | {"unavailable": unknown}
    assert summary(gpuscope, (2, waiting), (8, TRAINING))["in_use_seconds"] == 10


def test_a_gpu_that_never_worked_has_no_means_in_use(gpuscope):
    gpu = summary(gpuscope, (5, IDLE))
    assert (gpu["in_use_seconds"], gpu["in_use_busy_percent"]) == (0, None)


def test_every_view_has_the_figures_and_the_findings(gpuscope):
    path = recording(gpuscope, (10, IDLE), (10, FP32_TRAINING | FULL))
    text = gpuscope.run("report", path).stdout
    rows = {line.split()[0]: line.split()[1:4] for line in text.splitlines() if line.strip()}
    assert rows["mean"] == ["in", "use", "peak"]
    assert rows["Occupancy"][1:] == ["18%", "18%"]
    assert rows["DRAM"][1] == rows["DRAM"][2] != rows["Tensor"][2]
    assert "10 s of 20 s" in text
    for view in (text, gpuscope.run("report", path, "--html").stdout):
        assert all(label in view.split("<footer>")[0] for label in ("Occupancy", "Tensor", "DRAM"))
        assert view.index("memory was 99% full") < view.index("the tensor cores were idle") < view.index("autocast")
    (row,) = csv.DictReader(io.StringIO(gpuscope.run("report", path, "--csv").stdout))
    assert row["findings"] == "memory_full no_tensor_cores"
    assert list(row)[24:27] == ["finding", "finding_code", "processes"]  # where release 0.1 had them


@pytest.mark.parametrize(
    ("readings", "times"), [(STARVED, 1), (TRAINING, 1), (IDLE, 0), (STARVED | {"vendor": "amd"}, 0)]
)
def test_profile_is_suggested_where_it_can_help(gpuscope, readings, times):
    text = gpuscope.run("report", recording(gpuscope, (5, readings))).stdout
    assert " ".join(text.split()).count("gpuscope profile") == times


def run_through(gpuscope, machine, status=0, seconds=0.0):
    """A command during which the GPU reads as `machine` for at least so long. PID is the command's."""
    path = gpuscope.folder / "job.jsonl"
    command = ["sh", "-c", f"echo $$; cat; exit {status}"]
    arguments = ["run", "--json", "--record", path, "--interval", "20ms", "--", *command]
    with gpuscope.start(*arguments, stdin=subprocess.PIPE) as process:
        pid = int(process.stdout.readline())
        gpuscope.add_process(pid, "job")
        gpuscope.write(f"proc/{pid}/stat", f"{pid} (job) S {process.pid}" + " 0" * 17 + " 1234 0 0\n")
        gpuscope.machine(machine.replace("PID", str(pid)))
        enough = path.read_text().count("\n") + 3 + seconds / 0.02
        wait_until(lambda: path.read_text().count("\n") >= enough)
        return json.loads(process.communicate("")[1])


def holding(gib):
    return f"gpu\n memory_used {gib * GIB}\n process pid=PID memory={gib * GIB}\n"


@pytest.mark.parametrize(
    ("gib", "status", "verdict"),
    [(78, 1, "probably ran out"), (68, 1, "may have run out"), (68, 134, "may have run out")]
    + [(68, status, None) for status in (0, 124, 127, 130, 137)],
)
def test_a_failure_with_little_memory_left_is_put_down_to_memory(gpuscope, gib, status, verdict):
    gpu = run_through(gpuscope, holding(gib), status)["gpus"][0]
    assert ("memory_full" in codes(gpu)) == bool(verdict)
    assert not verdict or verdict in gpu["finding"]


def test_a_failure_with_memory_to_spare_gets_only_a_note(gpuscope):
    result = run_through(gpuscope, holding(10), status=1)
    assert "memory_full" not in codes(result["gpus"][0])
    assert "an allocation that is refused never shows" in result["notes"][-1]


@pytest.mark.parametrize(("status", "expected"), [(1, ["memory_full", "throttled"]), (0, ["throttled", "memory_full"])])
def test_full_memory_comes_first_unless_the_command_survived_it(gpuscope, status, expected):
    machine = holding(78) + " busy 100\n sm_active 98\n throttle 4\n power_limit 350000"
    assert codes(run_through(gpuscope, machine, status, seconds=1.2)["gpus"][0]) == expected


@pytest.mark.parametrize(("status", "expected"), [(1, ["memory_full", "starved"]), (0, ["starved", "memory_full"])])
def test_a_profile_ranks_full_memory_in_the_same_way(gpuscope, status, expected):
    gpuscope.machine(f"gpu\n memory_used {78 * GIB}")
    script = f"repeat 20; kernel step us=1000 gap=30000; end; sleep 1100; exit {status}"
    assert finding_codes(profile(gpuscope, script, status=status)) == expected


JUST_WORKED = "gpu\n busy 100\n power 690000\n throttle 4\n"


def first_sample(gpuscope, machine):
    gpuscope.machine(machine)
    gpuscope.run("run", "--record", "r", "--", "true")
    return read(gpuscope.folder / "r")[0]["gpus"][0]


def test_the_previous_jobs_load_and_power_are_not_inherited(gpuscope):
    first = first_sample(gpuscope, JUST_WORKED)
    for key in ("busy_percent", "power_watts", "throttle_reasons"):
        assert (first[key], first["unavailable"][key]) == (None, "needs_window")


def test_the_load_of_a_job_that_still_runs_is_kept(gpuscope):
    gpuscope.add_process(868, "stranger")
    first = first_sample(gpuscope, JUST_WORKED + " process pid=868 memory=4096")
    assert (first["busy_percent"], first["power_watts"]) == (100, 690)


def test_a_gpu_at_rest_is_read_from_the_start(gpuscope):
    first = first_sample(gpuscope, "gpu\n power 120000")
    assert (first["busy_percent"], first["power_watts"]) == (0, 120)


def test_readings_count_again_after_a_second(gpuscope):
    gpuscope.machine(JUST_WORKED)
    gpu = run_through(gpuscope, "gpu\n busy 40\n power 200000", seconds=1.2)["gpus"][0]
    samples = read(gpuscope.folder / "job.jsonl")
    known = [one["monotonic_seconds"] for one in samples if one["gpus"][0]["power_watts"] is not None]
    assert known[0] - samples[0]["monotonic_seconds"] > 0.999
    assert samples[-1]["gpus"][0]["busy_percent"] == 40
    assert gpu["mean_power_watts"] >= 200


def test_cpu_time_is_that_of_the_command_and_its_descendants(gpuscope):
    spin = "import time\nwhile time.process_time() < 0.3: pass"
    command = ["sh", "-c", '"$0" -c "$1"; times', sys.executable, spin]
    result = gpuscope.run("run", "--json", "--", *command)
    by_the_shell = sum(float(word[2:-1]) for word in result.stdout.split())  # each like 0m0.31s
    assert json.loads(result.stderr)["cpu_seconds"] == pytest.approx(by_the_shell, abs=0.06)
    assert by_the_shell > 0.25
    assert "; CPU " in gpuscope.run("run", "--", "true").stderr


def test_a_block_of_python_gets_findings_and_cpu_time(gpuscope, python):
    gpuscope.add_process(868, "stranger")
    gpuscope.machine(holding(78).replace("PID", "868") + " busy 100\n sm_active 0.8")
    python("""
        import time
        with gpuscope.measure(0.05) as block:
            until = time.process_time() + 0.2
            while time.process_time() < until: pass
            time.sleep(1)
        (gpu,) = block.summary.gpus
        assert [(one.code, one.can_end_job) for one in gpu.findings] == [("memory_full", True), ("few_sms", False)]
        assert (gpu.finding_code, round(gpu.in_use_busy_percent)) == ("memory_full", 100)
        assert 0.15 < block.summary.cpu_seconds <= time.process_time() + 0.05
        assert all(words in str(block.summary) for words in ("; CPU ", "memory was 98% full", "of the SMs were active"))
    """)
