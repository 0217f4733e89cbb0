"""doctor on made-up machines, each broken in one way."""

import os
import shutil

import pytest
from linux_machine import add_card, add_pci_card, obey_file_modes
from program import BUILD


def findings(gpuscope, *arguments, **options):
    """The worst status of each check, and all that was said. Every run must keep the rules below."""
    result = gpuscope.run("doctor", *arguments, status=None, **options)
    document = gpuscope.json("doctor", *arguments, status=result.returncode, **options)
    order = ["ok", "note", "warning", "fault"]
    checks = sorted(document["checks"], key=lambda check: order.index(check["status"]))
    assert result.returncode == (1 if checks[-1]["status"] == "fault" else 0)
    assert all(bool(check["remedy"]) == (check["status"] in ("warning", "fault")) for check in checks)
    return {check["check"]: check["status"] for check in checks}, " ".join(result.stdout.split())


def faults(statuses):
    return {check for check, status in statuses.items() if status == "fault"}


def install_libraries(gpuscope, versions, folder="lib"):
    """Puts only these stand-ins on the loader's path, named as a driver names them."""
    libraries = gpuscope.folder / folder
    libraries.mkdir(parents=True)
    for name, version in versions.items():
        shutil.copy(BUILD / f"stand-ins/{name}.so.1", libraries / f"{name}.so.{version}")
        (libraries / f"{name}.so.1").symlink_to(f"{name}.so.{version}")
    gpuscope.env["LD_LIBRARY_PATH"] = str(libraries)


def install_toolkit(gpuscope, number):
    header = gpuscope.write("cuda/include/cuda_runtime_api.h", f"#define CUDART_VERSION {number}\n")
    gpuscope.env["CUDA_HOME"] = str(header.parents[1])


@pytest.fixture(autouse=True)
def without_this_machines_nvcc(gpuscope):
    gpuscope.env["PATH"] = str(gpuscope.folder)


def test_a_healthy_machine_and_cuda_is_not_started(gpuscope):
    install_libraries(gpuscope, {"libnvidia-ml": "580.178.04", "libcuda": "580.178.04"})
    install_toolkit(gpuscope, 12040)
    gpuscope.write("sys/module/nvidia/version", "580.178.04\n")
    gpuscope.write("dev/nvidiactl", "")
    statuses, text = findings(gpuscope)
    assert set(statuses.values()) == {"ok"}
    assert {"driver_version", "device_files", "persistence_mode", "toolkit_card", "toolkit_driver"} < set(statuses)
    assert "lib/libcuda.so.1" in text
    assert "Found no faults and no warnings." in text
    cuda_calls = gpuscope.log_cuda_calls()
    assert "libnvidia-ml" in gpuscope.run("doctor", env={"LD_DEBUG": "files"}).stderr
    assert cuda_calls() == []


@pytest.mark.parametrize(
    ("machine", "check", "words"),
    [
        ("library 590.10.01\nfail nvmlInit_v2 18", "driver_version", "590.10.01"),
        ("fail nvmlInit_v2 9", "driver", "modprobe"),
        ("fail nvmlInit_v2 4", "driver", "permissions"),
        ("fail nvmlInit_v2 999", "driver", "restart the container"),
        ("gpu\ngpu\nfail * 15", "gpu", "is lost"),
        ("gpu\nfail * 4", "gpu", "closed to this user"),
        ("gpu\ncompute_mode 2", "compute_mode", "-c DEFAULT"),
    ],
)
def test_driver_faults(gpuscope, machine, check, words):
    gpuscope.machine(machine)
    statuses, text = findings(gpuscope)
    assert statuses[check] == "fault"
    assert words in text


@pytest.mark.parametrize(("machine", "check"), [("hang nvmlInit_v2", "driver"), ("gpu\nhang *", "gpu")])
def test_it_finishes_when_the_driver_hangs(gpuscope, machine, check):
    gpuscope.machine(machine)
    document = gpuscope.json("doctor", "--timeout", "200ms", "--bundle", "report.tar", status=1)
    assert any(row["check"] == check and row["status"] == "fault" and row["remedy"] for row in document["checks"])
    assert (gpuscope.folder / "report.tar").exists()


def test_a_card_without_driver_or_library(gpuscope):
    install_libraries(gpuscope, {})
    add_pci_card(gpuscope, "0000:01:00.0", "10de:2684", None)
    statuses, text = findings(gpuscope)
    if statuses["nvml_library"] == "ok":
        pytest.skip("this machine has a real NVML")
    assert faults(statuses) == {"pci_card", "nvml_library", "gpu"}
    assert "tried libnvidia-ml.so.1" in text
    assert "usr/lib/wsl/lib/libcuda.so.1: not found" in text


def test_an_amd_machine_needs_nothing_of_nvidias(gpuscope):
    gpuscope.without_driver()
    add_card(gpuscope, "amdgpu", "0000:03:00.0", {"gpu_busy_percent": 1})
    add_pci_card(gpuscope, "0000:03:00.0", "1002:73bf", "amdgpu")
    install_toolkit(gpuscope, 10020)
    statuses, _ = findings(gpuscope, env={"CUDA_VISIBLE_DEVICES": "5"})
    assert set(statuses.values()) == {"ok"}

    gpuscope.write("dev/dri/renderD128", "").chmod(0o060)
    statuses, text = findings(gpuscope, preexec_fn=obey_file_modes)
    assert faults(statuses) == {"device_files"}
    assert "usermod -aG" in text


def test_a_job_that_was_given_one_of_two_gpus(gpuscope):
    gpuscope.machine("gpu\ngpu\nfail * 4")
    assert not faults(findings(gpuscope)[0])


def test_a_leftover_cuda_library(gpuscope):
    install_libraries(gpuscope, {"libnvidia-ml": "580.178.04", "libcuda": "535.54.03"})
    statuses, text = findings(gpuscope)
    assert faults(statuses) == {"driver_version"}
    assert "535.54.03" in text


def test_the_toolkits_stub_in_the_drivers_place(gpuscope):
    install_libraries(gpuscope, {"libcuda": "1.0"}, "lib64/stubs")
    gpuscope.env["LD_LIBRARY_PATH"] += os.pathsep + str(BUILD / "stand-ins")
    assert faults(findings(gpuscope)[0]) == {"cuda_library"}


def test_the_loaders_cache_is_followed_past_32_bit_libraries(gpuscope):
    install_libraries(gpuscope, {"libnvidia-ml": "580.178.04"})
    gpuscope.write("etc/ld.so.cache", "glibc-ld.so.cache1.1\0/opt/32/libcuda.so.1\0/opt/64/libcuda.so.1\0")
    gpuscope.write("opt/32/libcuda.so.1", b"\x7fELF\x01")
    gpuscope.write("opt/64/libcuda.so.1", b"\x7fELF\x02")
    assert "opt/64/libcuda.so.1" in findings(gpuscope)[1]


def test_containers(gpuscope):
    gpuscope.write(".dockerenv", "")
    install_libraries(gpuscope, {"libnvidia-ml": "580.178.04"})
    statuses, text = findings(gpuscope)
    assert (statuses["container"], statuses["cuda_library"]) == ("note", "warning")
    assert "'compute' in NVIDIA_DRIVER_CAPABILITIES" in text

    gpuscope.without_driver()
    add_pci_card(gpuscope, "0000:01:00.0", "10de:2684", "nvidia")
    statuses, text = findings(gpuscope)
    assert statuses["container"] == "fault"
    assert "--gpus all" in text


@pytest.mark.parametrize(
    ("kernel", "has_dxg", "library", "status"),
    [
        ("4.4.0-19041-Microsoft", False, "1.1", "fault"),
        ("5.15.167.4-microsoft-standard-WSL2", False, "1.1", "fault"),
        ("5.15.167.4-microsoft-standard-WSL2", True, "535.54.03", "fault"),
        ("5.15.167.4-microsoft-standard-WSL2", True, "1.1", "note"),
    ],
)
def test_wsl(gpuscope, kernel, has_dxg, library, status):
    gpuscope.write("proc/sys/kernel/osrelease", kernel + "\n")
    gpuscope.write("dev/dxg" if has_dxg else "dev/null", "")
    install_libraries(gpuscope, {"libnvidia-ml": library, "libcuda": library})
    assert findings(gpuscope)[0]["wsl"] == status


@pytest.mark.parametrize(
    ("value", "status"),
    [("1", "warning"), ("GPU-00000001", "ok"), ("", "fault"), ("0,7", "fault"), ("all", "fault"), ("\x1b[2J", "fault")],
)
def test_cuda_visible_devices(gpuscope, value, status):
    gpuscope.machine("gpu\ngpu\nname NVIDIA L4")
    statuses, text = findings(gpuscope, env={"CUDA_VISIBLE_DEVICES": value})
    assert statuses["cuda_visible_devices"] == status
    assert "\x1b" not in text


def test_persistence_mode_off_is_only_a_warning(gpuscope):
    gpuscope.machine("gpu\npersistence 0")
    assert findings(gpuscope)[0]["persistence_mode"] == "warning"


@pytest.mark.parametrize(
    ("toolkit", "machine", "card", "driver"),
    [
        (11020, "gpu", "fault", "ok"),
        (13000, "gpu\ncapability_major 6\ncapability_minor 1", "fault", "ok"),
        (13000, "cuda 12040\ngpu", "ok", "fault"),
        (12080, "cuda 12040\ngpu", "ok", "warning"),
        (13000, "gpu\ncapability_major 99", "note", "ok"),
    ],
)
def test_the_toolkit_against_the_card_and_the_driver(gpuscope, toolkit, machine, card, driver):
    install_toolkit(gpuscope, toolkit)
    gpuscope.machine(machine)
    statuses, _ = findings(gpuscope)
    assert (statuses["toolkit_card"], statuses["toolkit_driver"]) == (card, driver)


@pytest.mark.parametrize("arguments", [["--demo"], ["-i", "0"], ["--bundle", "-"], ["--bundle", "no/such/report.tar"]])
def test_bad_arguments(gpuscope, arguments):
    message = gpuscope.run("doctor", *arguments, status=2).stderr
    assert any(argument in message for argument in arguments)


def add_device_files(gpuscope, *names):
    for name in ("nvidiactl", "nvidia0", *names):
        gpuscope.write(f"dev/{name}", "")


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({".dockerenv": ""}, "fault"),
        ({}, "warning"),
        ({"usr/bin/nvidia-modprobe": ""}, "note"),
        ({"dev/nvidia-uvm": ""}, None),
        ({"dev/nvidia-uvm": "", ".dockerenv": "", "proc/devices": "195 nvidia\n"}, "fault"),
        ({"dev/nvidia-uvm": "", ".dockerenv": "", "proc/devices": "195 nvidia\n510 nvidia-uvm\n"}, None),
        ({"dev/nvhost-ctrl-gpu": "", ".dockerenv": ""}, None),
    ],
)
def test_nvidia_uvm(gpuscope, files, status):
    add_device_files(gpuscope)
    for name, text in files.items():
        gpuscope.write(name, text)
    assert findings(gpuscope)[0].get("nvidia_uvm") == status


@pytest.mark.parametrize(("major", "status"), [(1, None), (510, "fault")])
def test_a_stale_nvidia_uvm(gpuscope, major, status):
    add_device_files(gpuscope)
    (gpuscope.root / "dev/nvidia-uvm").symlink_to("/dev/null")
    gpuscope.write("proc/devices", f"195 nvidia\n{major:3} nvidia-uvm\n")
    assert findings(gpuscope)[0].get("nvidia_uvm") == status


@pytest.mark.parametrize(
    ("machine", "check", "status"),
    [
        ("", "fabric", None),
        ("fabric_state 3", "fabric", "ok"),
        ("fabric_state 2", "fabric", "fault"),
        ("fabric_state 3\nfabric_status 23", "fabric", "fault"),
        ("mig 1", "mig", "fault"),
        ("instance profile=1g.10gb gi=7 ci=0 total=1000 used=0", "mig", None),
        ("compute_mode 3", "compute_mode", None),
        ("compute_mode 3\nprocess pid=5 memory=1", "compute_mode", "warning"),
        ("memory_used 85000000000", "memory_full", "warning"),
        ("ecc_uncorrected 2", "memory_health", "warning"),
        ("recovery_action 3", "recovery_action", "warning"),
    ],
)
def test_what_keeps_cuda_from_a_gpu_that_answers(gpuscope, machine, check, status):
    gpuscope.machine(f"gpu\n{machine}")
    assert findings(gpuscope)[0].get(check) == status


def test_fabric_manager_where_the_gpus_cannot_tell(gpuscope):
    for name, text in {"class": "0x068000", "vendor": "0x10de", "device": "0x1af1"}.items():
        gpuscope.write(f"sys/bus/pci/devices/0000:c0:00.0/{name}", text + "\n")
    assert findings(gpuscope)[0]["fabric"] == "note"
    gpuscope.add_process(1, "systemd")
    assert findings(gpuscope)[0]["fabric"] == "fault"
    gpuscope.add_process(900, "nv-fabricmanage")
    assert findings(gpuscope)[0]["fabric"] == "ok"


@pytest.mark.parametrize(
    ("version", "name", "words"),
    [("535.54.03", "H100", "error 803"), ("590.48.01", "GeForce RTX 4090", "error 804"), ("590.48.01", "H100", "")],
)
def test_a_forward_compatibility_library(gpuscope, version, name, words):
    install_libraries(gpuscope, {"libcuda": version}, "cuda/compat")
    gpuscope.env["LD_LIBRARY_PATH"] += os.pathsep + str(BUILD / "stand-ins")
    gpuscope.machine(f"gpu\nname NVIDIA {name}")
    statuses, text = findings(gpuscope)
    assert faults(statuses) == ({"driver_version"} if words else set())
    assert words in text


def test_a_linked_compatibility_library_covers_a_newer_toolkit(gpuscope):
    install_libraries(gpuscope, {"libcuda": "590.48.01"}, "cuda/compat")
    install_libraries(gpuscope, {"libnvidia-ml": "580.178.04"})
    (gpuscope.folder / "lib/libcuda.so.1").symlink_to("../cuda/compat/libcuda.so.590.48.01")
    install_toolkit(gpuscope, 13000)
    gpuscope.machine("cuda 12040\ngpu")
    statuses, text = findings(gpuscope)
    assert (faults(statuses), statuses["toolkit_driver"]) == (set(), "note")
    assert "forward-compatibility library stands in" in text


def test_an_empty_cuda_library_or_a_link_to_the_stub(gpuscope):
    library = gpuscope.write("lib/libcuda.so.1", "")
    gpuscope.env["LD_LIBRARY_PATH"] = os.pathsep.join([str(library.parent), str(BUILD / "stand-ins")])
    assert "is empty or damaged" in findings(gpuscope)[1]
    library.unlink()
    library.symlink_to(gpuscope.write("stubs/libcuda.so", b"\x7fELF\x02"))
    assert "is the toolkit's stub" in findings(gpuscope)[1]


def test_a_device_order_that_cuda_does_not_know(gpuscope):
    assert findings(gpuscope, env={"CUDA_DEVICE_ORDER": "PCI_BUS"})[0]["cuda_device_order"] == "warning"
