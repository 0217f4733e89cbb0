"""A GPU that needs a reset, figures that cannot be true, and GPUs that come while we watch."""

import json

import pytest
from linux_machine import add_card, add_pci_card

LAPTOP = "gpu\npower_limit 35000\ndefault_power_limit 45000\nmax_power_limit 45000\n"
# The first is what users report: the load is "not supported", and only a few calls name the cause.
NEEDING_A_RESET = [
    "busy n/a\npower n/a\nfail nvmlDeviceGetPerformanceState 16",
    "fail nvmlDeviceGetTemperatureV 16",
    "fail * 16",
    "recovery_action 1",
    "recovery_action 2",
    "recovery_action 4",
    "recovery_action n/a\nreset_flag 1",
]


def first_gpu(gpuscope, *arguments, **options):
    return gpuscope.json(*arguments, **options)["gpus"][0]


@pytest.mark.parametrize("fault", NEEDING_A_RESET)
def test_a_gpu_that_needs_a_reset_is_ok_in_no_view(gpuscope, fault):
    gpuscope.machine(f"gpu\n{fault}\ngpu")
    gpuscope.env["GPUSCOPE_LOCK_DIR"] = str(gpuscope.folder / "locks")
    assert [gpu["state"] for gpu in gpuscope.json()["gpus"]] == ["needs_reset", "ok"]
    assert "GPU 0 needs a reset" in gpuscope.run().stdout
    assert "GPU 0 needs a reset" in gpuscope.run("-i", "0", status=3).stderr
    assert "needs a reset" in gpuscope.run("top").stdout
    assert "needs a reset" in gpuscope.run("doctor", status=1).stdout
    assert "needs a reset" in gpuscope.run("run", "--", "true").stderr
    assert "GPU-00000001" in gpuscope.run("pick").stdout
    assert "needs a reset" in gpuscope.run("pick", "-i", "0", status=1).stderr


def test_it_shows_where_only_the_load_is_asked_for_and_ends_with_the_reset(gpuscope):
    with gpuscope.start("--watch", "10ms", "--json", "--metrics", "busy", "--count", "6000") as watcher:
        states = (json.loads(line)["gpus"][0]["state"] for line in watcher.stdout)
        assert next(states) == "ok"
        gpuscope.machine(f"gpu\n{NEEDING_A_RESET[0]}")
        assert "needs_reset" in states
        gpuscope.machine("gpu")
        assert "ok" in states
        watcher.terminate()


@pytest.mark.parametrize("command", ["record -o - --interval 10ms", "status --json --watch 10ms"])
def test_a_machines_only_gpu_can_still_be_watched(gpuscope, command):
    gpuscope.machine("gpu\nrecovery_action 4\nbusy 80")
    gpus = [json.loads(line)["gpus"][0] for line in gpuscope.run(*command.split(), "--count", "2").stdout.splitlines()]
    assert [(gpu["state"], gpu["busy_percent"]) for gpu in gpus] == [("needs_reset", 80)] * 2


def test_what_it_still_reports_is_kept(gpuscope):
    gpuscope.machine("gpu\nfail nvmlDeviceGetUtilizationRates 16\nmemory_used 4096\nprocess pid=77 memory=4096\ngpu")
    gpu = first_gpu(gpuscope)
    assert (gpu["unavailable"]["busy_percent"], gpu["memory_used_bytes"]) == ("needs_reset", 4096)
    assert " 77 " in gpuscope.run().stdout
    assert "[GPU requires reset]" in gpuscope.run("smi", "--query-gpu=utilization.gpu").stdout


@pytest.mark.parametrize(("action", "number"), [(1, "0"), (4, "1")])
def test_cuda_numbers_a_gpu_that_waits_to_be_drained_but_not_a_halted_one(gpuscope, action, number):
    gpuscope.machine(f"gpu\nrecovery_action {action}\ngpu")
    picked = gpuscope.run("pick", "--as", "index", env={"GPUSCOPE_LOCK_DIR": str(gpuscope.folder / "locks")})
    assert picked.stdout.split()[-1].split("=")[-1] == number


@pytest.mark.parametrize(
    ("machine", "watts"),
    [
        (LAPTOP + "power 588210", None),
        (LAPTOP + "power 588210\nmax_power_limit n/a\nmin_power_limit n/a\npower_limit n/a", None),
        (LAPTOP + "power 80000", 80),
        ("gpu\npower_limit 200000\npower 690000", 690),
        ("gpu\npower 910000", 910),
        ("gpu\npower_limit n/a\ndefault_power_limit n/a\nmin_power_limit n/a\npower 300000", 300),
        ("gpu\npower_limit n/a\ndefault_power_limit n/a\nmin_power_limit n/a\npower 65535000", None),
    ],
)
def test_power_far_past_the_highest_limit_is_unknown_and_so_is_its_sum(gpuscope, machine, watts):
    gpuscope.machine(machine)
    assert first_gpu(gpuscope)["power_watts"] == first_gpu(gpuscope, "--metrics", "power_watts")["power_watts"] == watts
    assert (first_gpu(gpuscope, "--metrics", "energy")["energy_joules"] is None) == (watts is None)


def test_a_plausible_power_costs_no_further_call(gpuscope):
    log = gpuscope.write("calls", "")
    gpuscope.machine(f"log {log}\ngpu")
    gpuscope.run()
    assert [call for call in log.read_text().split() if "Power" in call] == [
        "nvmlDeviceGetEnforcedPowerLimit",
        "nvmlDeviceGetPowerUsage",
    ]


@pytest.mark.parametrize(
    ("fan", "percent", "calls"), [("fan 40", 40, 3), ("fan n/a", None, 1), ("fan n/a\nrecovery_action 1", None, 3)]
)
def test_a_healthy_card_without_a_fan_is_not_asked_for_it_at_every_sample(gpuscope, fan, percent, calls):
    log = gpuscope.folder / "nvml.log"
    gpuscope.machine(f"log {log}\ngpu\n{fan}")
    lines = gpuscope.run("record", "-o", "-", "--interval", "10ms", "--count", "3").stdout.splitlines()
    assert [json.loads(line)["gpus"][0]["fan_percent"] for line in lines] == [percent] * 3
    assert log.read_text().split().count("nvmlDeviceGetFanSpeed") == calls


def test_other_figures_that_cannot_be_true(gpuscope):
    junk = "sm_clock 65535\nmax_core_clock 4000000\nfan_rpm 65535\npcie_width 0\npower_limit 0"
    gpuscope.machine(f"gpu\n{junk}\nprocess pid=5 memory={1 << 60}")
    gpu = first_gpu(gpuscope, "--metrics", "all")
    keys = ("sm_clock_mhz", "max_core_clock_mhz", "fan_rpm", "pcie_width_lanes", "power_limit_watts")
    assert {gpu["unavailable"][key] for key in keys} == {"driver_error"}
    assert gpu["processes"][0]["unavailable"]["memory_bytes"] == "driver_error"


def test_the_newer_clock_reasons_have_names_also_in_older_recordings(gpuscope):
    gpuscope.machine("gpu\nthrottle 0x600")
    line = gpuscope.run("record", "-o", "-", "--count", "1", "--metrics", "throttle_reasons").stdout
    assert json.loads(line)["gpus"][0]["throttle_reasons"] == ["board_limit", "reliability"]
    older = gpuscope.write("old.jsonl", line.replace("board_limit", "bit_9").replace("reliability", "bit_10"))
    assert "board limit, reliability" in gpuscope.run("--replay", older, "--metrics", "throttle_reasons").stdout


def test_added_gpus_appear_after_the_others(gpuscope):
    """The new NVIDIA card has the lowest address, so NVML's indices shift, and only a new start of NVML shows it."""
    gpuscope.machine("counts_at_init 1\ngpu\nbusy 1")
    add_pci_card(gpuscope, "0000:10:00.0", "10de:2330", "nvidia")
    add_card(gpuscope, "amdgpu", "0000:30:00.0", {"gpu_busy_percent": 2})
    with gpuscope.start("--watch", "50ms", "--json", "--metrics", "busy", "--count", "2000") as watcher:
        loads = ([gpu["busy_percent"] for gpu in json.loads(line)["gpus"]] for line in watcher.stdout)
        assert next(loads) == [1, 2]
        gpuscope.machine("counts_at_init 1\ngpu\npci 0000:05:00.0\nuuid GPU-5\nbusy 3\ngpu\npci 0000:10:00.0\nbusy 1")
        add_pci_card(gpuscope, "0000:05:00.0", "10de:2330", "nvidia")
        add_card(gpuscope, "amdgpu", "0000:20:00.0", {"gpu_busy_percent": 3}, number=1)
        assert [1, 2, 3, 3] in loads
        watcher.terminate()


def test_nvml_starts_anew_for_a_card_that_left_and_came_back(gpuscope):
    log = gpuscope.write("calls", "")
    gpuscope.machine(f"log {log}\ngpu")
    add_pci_card(gpuscope, "0000:10:00.0", "10de:2330", "nvidia")
    bound = gpuscope.root / "sys/bus/pci/drivers/nvidia/0000:10:00.0"
    with gpuscope.start("--watch", "50ms", "--json", "--metrics", "busy", "--count", "2000") as watcher:

        def wait_for_start(number):
            assert any(log.read_text().count("nvmlInit_v2") >= number for _ in watcher.stdout)

        wait_for_start(1)
        # Another card takes its place, so that the log tells when it has been missed.
        add_pci_card(gpuscope, "0000:11:00.0", "10de:2330", None)
        bound.rename(bound.with_name("0000:11:00.0"))
        wait_for_start(2)
        bound.symlink_to("../../devices/0000:10:00.0")
        wait_for_start(3)
        watcher.terminate()
