"""Driver answers that broke other monitors, each with its right result."""

import json
import shutil

import pytest
from program import BUILD

MIB = 1 << 20
LISTS = [f"nvmlDeviceGet{kind}RunningProcesses" for kind in ("Compute", "Graphics", "MPSCompute")]


def first_gpu(gpuscope, *arguments):
    return gpuscope.json(*arguments)["gpus"][0]


def logged_calls(gpuscope, description, *arguments):
    log = gpuscope.folder / "calls.log"
    log.write_text("")
    gpuscope.machine(f"log {log}\n{description}")
    return gpuscope.json(*arguments), log.read_text().split()


@pytest.mark.parametrize(
    ("driver", "record_bytes", "missing"),
    [("535.54.03", 32, []), ("535.54.03", 32, ["_v2"]), ("535.104.05", 24, ["_v2"]), ("418.43", 24, ["_v2", "_v3"])],
)
def test_every_size_of_process_record_gives_true_pids(gpuscope, driver, record_bytes, missing):
    absent = "".join(f"fail {call}{suffix} 13\n" for call in LISTS for suffix in missing)
    processes = "".join(f"process pid={pid} memory={pid * MIB}\n" for pid in range(100, 300))
    gpuscope.machine(f"driver {driver}\nprocess_record_bytes {record_bytes}\n{absent}gpu\n{processes}")
    listed = [(process["pid"], process["memory_bytes"]) for process in first_gpu(gpuscope)["processes"]]
    assert listed == [(pid, pid * MIB) for pid in range(100, 300)]


def test_a_process_on_two_lists_is_one_row(gpuscope):
    gpuscope.machine(
        "gpu\nprocess pid=5 memory=10\nprocess pid=5 memory=10 type=graphics\nprocess pid=6 memory=1 type=mps"
    )
    both, mps = first_gpu(gpuscope)["processes"]
    assert (both["compute"], both["graphics"], both["memory_bytes"], mps["pid"]) == (True, True, 10, 6)


def test_the_reserve_is_apart_where_the_driver_can_tell(gpuscope):
    memory = "memory_total 1000\nmemory_used 100\nmemory_reserved 50"
    keys = [f"memory_{part}_bytes" for part in ("used", "reserved", "free")]
    gpuscope.machine(f"gpu\n{memory}")
    assert [first_gpu(gpuscope)[key] for key in keys] == [100, 50, 850]
    gpuscope.machine(f"fail nvmlDeviceGetMemoryInfo_v2 13\ngpu\n{memory}")
    assert [first_gpu(gpuscope)[key] for key in keys] == [150, None, 850]


def test_all_ones_is_no_value(gpuscope):
    gpuscope.machine("gpu\nmemory_used 4096\npower -1\nbusy -1\nprocess pid=5 memory=-1\nprocess pid=6 memory=1024")
    gpu = first_gpu(gpuscope)
    assert [process["memory_bytes"] for process in gpu["processes"]] == [None, 1024]
    assert gpu["processes"][0]["unavailable"]["memory_bytes"] == "not_supported"
    assert [gpu[key] for key in ("power_watts", "busy_percent", "unattributed_memory_bytes")] == [None] * 3
    gpuscope.machine("gpu\nthrottle -1\nfan_rpm -1")
    gpu = first_gpu(gpuscope, "--metrics", "throttle_reasons,fan_rpm")
    assert (gpu["throttle_reasons"], gpu["fan_rpm"]) == (None, None)


def test_impossible_figures_are_errors_and_not_clamped(gpuscope):
    gpuscope.machine("gpu\nbusy 37100\ntemperature 65535\nmemory_used 99999999999999\nsm_active nan")
    reasons = first_gpu(gpuscope, "--window", "110ms")["unavailable"]
    for key in ("busy_percent", "temperature_celsius", "memory_used_bytes", "memory_free_bytes", "sm_active_percent"):
        assert reasons[key] == "driver_error"


def test_unified_memory_is_the_sum_of_its_processes(gpuscope):
    processes = "process pid=5 memory=300\nprocess pid=6 memory=40 type=graphics\nprocess pid=7 memory=-1"
    gpuscope.machine(f"gpu\nname NVIDIA GB10\nmemory_total n/a\n{processes}")
    gpu = first_gpu(gpuscope, "--metrics", "memory")
    assert (gpu["memory_kind"], gpu["memory_used_bytes"], gpu["memory_total_bytes"]) == ("unified", 340, None)
    assert gpu["lower_bounds"] == ["memory_used_bytes"]
    assert "unified memory" in gpuscope.run().stdout


def test_a_process_list_that_fails_is_not_an_empty_one(gpuscope):
    gpuscope.machine("gpu\nmemory_total n/a\nfail nvmlDeviceGetGraphicsRunningProcesses_v2 999")
    gpu = first_gpu(gpuscope, "--metrics", "memory,own,processes")
    assert sorted(gpu["lower_bounds"]) == ["memory_used_bytes", "processes"]
    assert (gpu["own_memory_bytes"], gpu["own_busy_percent"]) == (None, None)


def test_a_jetsons_zeros_and_junk_are_dropped(gpuscope):
    gpuscope.machine("gpu\nname Orin (nvgpu)\nmemory_total 0\ntemperature 0\npower 0\nprocess pid=43690 memory=3")
    gpu = first_gpu(gpuscope)
    for key in ("busy_percent", "memory_total_bytes", "temperature_celsius", "power_watts", "processes"):
        assert (gpu[key], gpu["unavailable"][key]) == (None, "not_supported")


@pytest.mark.parametrize("parent_access", [0, 1])
def test_mig_gives_null_for_the_parent_and_the_instances_own_figures(gpuscope, parent_access):
    gpuscope.machine(f"""gpu
        parent_access {parent_access}
        instance profile=1g.10gb gi=7 ci=0 total=1000 used=400 sm_active=25
        instance profile=3g.40gb gi=2 ci=0 total=4000 used=0 sm_active=0
        process pid=5 memory=390 instance=0""")
    gpu = first_gpu(gpuscope, "--window", "110ms")
    assert (gpu["busy_percent"], gpu["unavailable"]["busy_percent"]) == (None, "not_supported")
    assert gpu["unavailable"].get("memory_total_bytes") == (None if parent_access else "no_permission")
    figures = [(mig["profile"], mig["memory_free_bytes"], mig["sm_active_percent"]) for mig in gpu["instances"]]
    assert figures == [("1g.10gb", 600, 25), ("3g.40gb", 4000, 0)]
    assert [(p["pid"], p["instance_uuid"]) for p in gpu["processes"]] == [(5, gpu["instances"][0]["uuid"])]


@pytest.mark.parametrize("code", [15, 999])
def test_a_gpu_off_the_bus_is_a_lost_row_among_intact_ones(gpuscope, code):
    gpuscope.machine(f"gpu\nbusy 1\ngpu\nfail nvmlDeviceGetHandleByIndex_v2 {code}\ngpu\nbusy 3")
    gpus = gpuscope.json()["gpus"]
    assert [(gpu["index"], gpu["state"], gpu["busy_percent"]) for gpu in gpus] == [
        (0, "ok", 1),
        (1, "lost", None),
        (2, "ok", 3),
    ]
    assert gpus[1]["unavailable"]["busy_percent"] == gpus[1]["unavailable"]["uuid"] == "lost"
    assert "GPU 1 is lost" in gpuscope.run("-i", "1", status=3).stderr


@pytest.mark.parametrize("selector", ["GPU-00000001", "0000:11:00.0"])
def test_a_gpu_lost_from_the_start_may_be_the_one_that_was_named(gpuscope, selector):
    gpuscope.machine("gpu\ngpu\nfail * 15")
    assert "GPU 1 is lost, and may be the one" in gpuscope.run("-i", selector, status=3).stderr
    with gpuscope.start("-i", f"0,{selector}", "--watch", "10ms", "--json", "--count", "6000") as watcher:
        documents = map(json.loads, watcher.stdout)
        assert [problem["code"] for problem in next(documents)["problems"]] == ["device_unidentified"]
        gpuscope.machine("gpu\ngpu\nbusy 9")
        recovered = next(document for document in documents if len(document["gpus"]) == 2)
        watcher.terminate()
    assert (recovered["gpus"][1]["busy_percent"], recovered["problems"]) == (9, [])


@pytest.mark.parametrize(("code", "reason", "status"), [(999, "driver_error", 0), (15, "lost", 3)])
def test_a_failing_wait_for_events_is_not_zero_errors(gpuscope, code, reason, status):
    gpuscope.machine(f"fail nvmlEventSetWait_v2 {code}\ngpu")
    (gpu,) = gpuscope.json("--metrics", "xid_errors", "--window", "10ms", status=status)["gpus"]
    assert (gpu["xid_errors"], gpu["unavailable"]["xid_errors"]) == (None, reason)


def test_without_the_compute_list_no_gpu_passes_for_free(gpuscope):
    blind = "gpu\n" + "".join(f"fail {LISTS[0]}{end} 3\n" for end in ("", "_v2", "_v3"))
    gpuscope.machine(blind)
    assert first_gpu(gpuscope)["unavailable"]["processes"] == "not_supported"
    gpuscope.machine(blind + "process pid=5 memory=1 type=graphics")
    gpu = first_gpu(gpuscope)
    assert (len(gpu["processes"]), gpu["lower_bounds"]) == (1, ["processes"])


def test_a_mig_parent_has_no_compute_mode_and_that_is_no_fault(gpuscope):
    gpuscope.machine("gpu\nfail nvmlDeviceGetComputeMode 2")
    assert first_gpu(gpuscope, "--metrics", "compute_mode")["unavailable"]["compute_mode"] == "not_supported"


def test_a_forbidden_gpu_is_not_called_lost(gpuscope):
    gpuscope.machine("gpu\nfail * 4")
    gpu = gpuscope.json(status=3)["gpus"][0]
    assert (gpu["state"], gpu["unavailable"]["busy_percent"]) == ("ok", "no_permission")


def test_a_mismatch_names_both_versions_and_the_remedy(gpuscope):
    gpuscope.machine("library 550.144.03\nfail nvmlInit_v2 18")
    gpuscope.write(
        "proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.183.01  Sun May 12\n"
    )
    (problem,) = gpuscope.json(status=3)["problems"]
    assert (problem["source"], problem["code"]) == ("nvml", "driver_mismatch")
    assert all(word in problem["message"] for word in ("535.183.01", "550.144.03", "Reboot"))
    assert problem["library_version"] == "550.144.03"
    assert problem["remedy"] == "Reboot, or unload and reload the nvidia modules."
    assert problem["message"].endswith("while in use. " + problem["remedy"])


@pytest.mark.parametrize(
    ("machine", "code", "next_step"),
    [
        ("fail nvmlInit_v2 999", "device_access_lost", "restart the container"),
        ("fail nvmlInit_v2 9", "driver_not_loaded", "modprobe"),
        ("fail nvmlInit_v2 4", "no_permission", "/dev/nvidia"),
        ("fail nvmlInit_v2 4242", "init_failed", "dmesg"),
        ("", "no_gpu", "--gpus"),
    ],
)
def test_a_failed_start_gives_the_cause_and_the_next_step(gpuscope, machine, code, next_step):
    gpuscope.machine(machine)
    document = gpuscope.json(status=3)
    assert (document["gpus"], document["problems"][0]["code"]) == ([], code)
    assert next_step in gpuscope.run(status=3).stderr


def test_a_name_that_is_not_utf8_costs_no_other_field(gpuscope):
    gpuscope.machine("gpu\nname \\xf8\\x95\\xa0RTX\nbusy 7")
    gpu = first_gpu(gpuscope)
    assert (gpu["name"], gpu["busy_percent"]) == ("\ufffd" * 3 + "RTX", 7)


def test_host_pids_in_a_container_name_no_stranger(gpuscope):
    gpuscope.machine("gpu\nprocess pid=5 memory=1\nprocess pid=90000 memory=2")
    gpuscope.add_process(5, "stranger", files=["/dev/null"])
    (gpuscope.root / "proc/self/ns").mkdir(parents=True)
    (gpuscope.root / "proc/self/ns/pid").symlink_to("pid:[4026532999]")
    gpu = first_gpu(gpuscope, "--metrics", "all")
    assert [(p["pid"], p["foreign_pid"], p["name"], p["command"]) for p in gpu["processes"]] == [
        (5, True, None, None),
        (90000, True, None, None),
    ]
    assert gpu["unavailable"]["own_memory_bytes"] == "foreign_pid"

    gpuscope.machine("gpu\nprocess pid=6 memory=1")
    gpuscope.add_process(6, "ours", files=["/dev/nvidia-uvm"])
    assert first_gpu(gpuscope)["processes"][0]["name"] == "ours"


def test_invalid_process_samples_are_dropped(gpuscope):
    empty = "sample pid=0 busy=0\n" * 197
    processes = "process pid=5 memory=1 busy=60\nprocess pid=6 memory=1\nprocess pid=7 memory=1"
    gpuscope.machine(f"gpu\nbusy 60\n{empty}sample pid=5 busy=37100\nsample pid=6 busy=37100\n{processes}")
    assert [p["busy_percent"] for p in first_gpu(gpuscope, "--metrics", "process_busy")["processes"]] == [60, None, 0]


def test_a_dead_library_is_passed_over(gpuscope):
    dead = gpuscope.write("dead/libnvidia-ml.so.1", "not a library").parent
    wsl = gpuscope.write("usr/lib/wsl/lib/libnvidia-ml.so", "not a library").parent
    environment = {"LD_LIBRARY_PATH": str(dead)}
    assert gpuscope.json(env=environment, status=3)["problems"][0]["code"] == "library_not_found"
    shutil.copy(BUILD / "stand-ins/libnvidia-ml.so.1", wsl)
    assert gpuscope.json(env=environment)["gpus"][0]["state"] == "ok"


def test_the_program_exits_beside_a_call_that_never_returns(gpuscope):
    gpuscope.machine("gpu\nhang *\ngpu\nbusy 2")
    gpus = gpuscope.json("--timeout", "2s")["gpus"]
    assert [(gpu["state"], gpu["busy_percent"]) for gpu in gpus] == [("unresponsive", None), ("ok", 2)]
    assert gpus[0]["unavailable"]["busy_percent"] == "timed_out"


def test_a_hang_under_the_global_lock_ends_with_no_usable_gpu(gpuscope):
    gpuscope.machine("global_lock 1\nhang nvmlDeviceGetPowerUsage\ngpu\ngpu")
    assert [gpu["state"] for gpu in gpuscope.json("--timeout", "200ms", status=3)["gpus"]] == ["unresponsive"] * 2


def test_a_slow_start_outlasts_the_timeout_with_a_notice(gpuscope):
    gpuscope.machine("delay nvmlInit_v2 3500\ngpu")
    assert "waiting up to 30 s" in gpuscope.run().stderr


def test_only_what_is_asked_for_is_read(gpuscope):
    _, calls = logged_calls(gpuscope, "gpu\ngpu", "--metrics", "busy", "-i", "1")
    identity = ["GetHandleByIndex_v2", "GetName", "GetUUID", "GetPciInfo_v3"]
    assert [call[10:] for call in calls if "Device" in call] == ["GetCount_v2", *identity, "GetUtilizationRates"]
    _, calls = logged_calls(gpuscope, "gpu\nprocess pid=5 memory=1")
    assert not [call for call in calls if any(costly in call for costly in ("Gpm", "Energy", "ProcessUtil", "Pcie"))]


def test_a_sleeping_laptop_gpu_is_not_woken(gpuscope):
    device = "sys/bus/pci/devices/0000:10:00.0"
    for name, text in {
        "vendor": "0x10de",
        "device": "0x2820",
        "class": "0x030000",
        "power/runtime_status": "suspended",
    }.items():
        gpuscope.write(f"{device}/{name}", text + "\n")
    gpuscope.write("sys/bus/pci/drivers/nvidia/0000:10:00.0", "")
    document, calls = logged_calls(gpuscope, "gpu\nbusy 6")
    (gpu,) = document["gpus"]
    assert (gpu["state"], gpu["unavailable"]["busy_percent"], calls) == ("asleep", "asleep", [])
    assert "RTX 4070" in gpu["name"]

    with gpuscope.start("--watch", "20ms", "--csv", "--metrics", "busy") as watcher:
        assert ",asleep," in watcher.stdout.readline() + watcher.stdout.readline()
        gpuscope.write(f"{device}/power/runtime_status", "active\n")
        assert any(",ok,6," in line for line in watcher.stdout)
        watcher.terminate()


def test_hostile_and_vanished_processes_stay_plain_rows(gpuscope):
    gpuscope.machine("gpu\nname =cmd\\x1b[2J\nprocess pid=5 memory=1\nprocess pid=6 memory=2")
    gpuscope.add_process(5, "a) \x1b]0;x\x07\n\u009b", command=["\x1b[31m", "b"])
    for form in ([], ["--csv"], ["--json"]):
        printed = gpuscope.run("--metrics", "all", *form).stdout
        assert not any(control in printed for control in ("\x1b", "\x07", "\u009b", "\\u001b"))
    assert ",'=cmd?[2J," in gpuscope.run("--csv").stdout
    hostile, gone = first_gpu(gpuscope)["processes"]
    assert hostile["name"] == "a) ?]0;x? ?"
    assert (gone["name"], gone["unavailable"]["name"], gone["memory_bytes"]) == (None, "ended", 2)
