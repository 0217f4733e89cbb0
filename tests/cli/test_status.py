import csv
import io
import json
import os
import pty
import signal
import subprocess
import unicodedata
from pathlib import Path

import pytest
from program import BUILD, SOURCE

GIB = 1 << 30
CROWDED = "\n".join(
    f"""gpu
    name NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition
    busy 100
    memory_busy 100
    sm_active 99.8
    fan 100
    power 1000000
    power_limit 1200000
    memory_total {288 * GIB}
    memory_used {280 * GIB}
    process pid={4000000 + index} memory={270 * GIB} busy=100"""
    for index in range(8)
)


def columns(line):
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)


def on_terminal(gpuscope, env):
    ours, theirs = pty.openpty()
    gpuscope.run(stdout=theirs, env=env)
    printed = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return printed


def test_the_document_has_the_fixed_keys_and_a_reason_for_every_null(gpuscope):
    gpuscope.machine(
        "gpu\nbusy 100\nsm_active 0.8\npower 121300\nthrottle 0x44\nprocess pid=868 memory=2690646016 busy=99"
    )
    gpuscope.add_process(
        868, "train", command=["train", "--token=x"], uid=54321, cgroup="0::/slurm/uid_1/job_77/step_0"
    )
    document = gpuscope.json("--window", "110ms")
    assert (document["schema"], document["replay"], document["problems"]) == (1, False, [])
    (gpu,) = document["gpus"]
    expected = {
        "index": 0,
        "vendor": "nvidia",
        "pci_bus_id": "0000:10:00.0",
        "driver_version": "580.178.04",
        "state": "ok",
        "busy_percent": 100,
        "sm_active_percent": 0.8,
        "power_watts": 121.3,
        "fan_percent": None,
    }
    assert {key: gpu[key] for key in expected} == expected
    assert gpu["processes"] == [
        {
            "pid": 868,
            "name": "train",
            "user": "54321",
            "compute": True,
            "slurm_job": "77",
            "memory_bytes": 2690646016,
            "busy_percent": 99,
        }
    ]
    assert "energy_joules" not in gpu

    (gpu,) = gpuscope.json("--metrics", "all")["gpus"]
    assert {key for key, value in gpu.items() if value is None} == set(gpu["unavailable"])
    assert gpu["unavailable"]["sm_active_percent"] == "needs_window"
    assert gpu["throttle_reasons"] == ["power_cap", "hardware_thermal"]
    assert gpu["processes"][0]["command"] == "train --token=x"
    assert "power cap, heat (hardware)" in gpuscope.run("--metrics", "throttle_reasons").stdout


@pytest.mark.parametrize("language", ["en", "zh-CN", "zh-TW"])
def test_eight_full_gpus_fit_80_columns(gpuscope, language):
    gpuscope.machine(CROWDED)
    gpuscope.add_process(
        4000000, "一个很长的程序名字", command=["/opt/" + "很长" * 60], cgroup="0::/docker/" + "a" * 64
    )
    lines = gpuscope.run("--window", "110ms", "--metrics", "all", "--lang", language).stdout.splitlines()
    assert max(map(columns, lines)) <= 80
    table = lines[1:10]
    assert len({columns(line) for line in table}) == 1
    assert all("■" in line and "280/288" in line for line in table[1:])


def test_the_table_explains_its_figures(gpuscope):
    gpuscope.machine(f"gpu\nbusy 100\nmemory_used {3 * GIB}")
    printed = gpuscope.run().stdout
    assert "not how full it is" in printed
    assert "--window" in printed
    assert "3 GiB  (no visible process)" in printed
    assert gpuscope.run(env={"LANG": "C"}).stdout.isascii()
    assert "显存" in gpuscope.run(env={"LANG": "zh_CN.UTF-8"}).stdout
    assert "記憶體" in gpuscope.run(env={"LANG": "zh_CN.UTF-8", "LC_ALL": "zh_TW.UTF-8"}).stdout


def test_colour_is_for_terminals_that_want_it(gpuscope):
    assert "\x1b[" in on_terminal(gpuscope, {})
    assert "\x1b[" not in on_terminal(gpuscope, {"NO_COLOR": "1"})
    assert "\x1b[" not in on_terminal(gpuscope, {"TERM": "dumb"})
    assert "\x1b[" not in gpuscope.run().stdout
    assert "\x1b[" in gpuscope.run("--color", "always").stdout


def test_csv_has_one_header_and_empty_cells_for_unknowns(gpuscope):
    gpuscope.machine('gpu\nname A, "B"\nbusy 0\ngpu\nbusy n/a')
    printed = gpuscope.run("--csv", "--metrics", "busy", "--watch", "10ms", "--count", "2").stdout
    rows = [(row["name"], row["busy_percent"]) for row in csv.DictReader(io.StringIO(printed))]
    assert rows == [('A, "B"', "0"), ("NVIDIA H100 80GB HBM3", "")] * 2


def test_selection(gpuscope):
    gpuscope.machine("gpu\ngpu\ngpu")
    assert [gpu["index"] for gpu in gpuscope.json("-i", "12:00.0,GPU-00000001,2")["gpus"]] == [1, 2]
    assert "the highest is 2" in gpuscope.run("-i", "3", status=2).stderr
    assert "matches 3 GPUs" in gpuscope.run("-i", "GPU-0", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--metrics", "temprature"], "Did you mean 'temperature'?"),
        (["--jsn"], "Did you mean '--json'?"),
        (["statsu"], "Did you mean 'status'?"),
        (["status", "extra"], "unexpected argument 'extra'"),
        (["--json", "--csv"], "cannot be used together"),
        (["--watch", "1ms"], "limit of 10 ms"),
        (["--window", "soon"], "--window: 'soon' is not a duration"),
        (["--timeout", "0"], "--timeout"),
        (["--lang", "fr"], "zh-CN"),
        (["--color", "pink"], "auto, always, never"),
        (["--replay", "缺.jsonl"], "cannot read '缺.jsonl': No such file"),
        (["--replay", "/dev/null"], "no sample"),
        (["-o", "absent/out"], "cannot write 'absent/out'"),
        (["-o", "/dev/full"], "No space left"),
    ],
)
def test_bad_input_names_its_cause(gpuscope, arguments, cause):
    assert cause in gpuscope.run(*arguments, status=2).stderr


def test_a_failed_command_loses_no_file(gpuscope):
    saved = gpuscope.folder / "样本.json"
    gpuscope.run("--json", "-o", saved)
    before = saved.read_text()
    gpuscope.run("-i", "9", "-o", saved, status=2)
    gpuscope.run("--replay", saved, "-o", saved, status=2)
    assert saved.read_text() == before
    assert gpuscope.json("--replay", saved)["gpus"] == json.loads(before)["gpus"]


def test_watching_ends_cleanly(gpuscope):
    with gpuscope.start("--watch", "10ms", "--json") as watcher:
        assert json.loads(watcher.stdout.readline())["gpus"]
        watcher.send_signal(signal.SIGINT)
        assert all(json.loads(line)["gpus"] for line in watcher.stdout)
        assert watcher.wait() == 0
    with gpuscope.start("--watch", "10ms") as watcher:
        watcher.stdout.readline()
        watcher.stdout.close()
        assert (watcher.wait(), watcher.stderr.read()) in [(0, ""), (-signal.SIGPIPE, "")]


def while_watching(gpuscope, proc_file):
    with gpuscope.start("--watch", "1s", "--metrics", "all") as watcher:
        watcher.stdout.readline()
        text = Path(f"/proc/{watcher.pid}/{proc_file}").read_text()
        watcher.terminate()
    return text


def test_watching_never_initialises_cuda_though_nvml_loads_it(gpuscope):
    cuda_calls = gpuscope.log_cuda_calls()
    libraries = while_watching(gpuscope, "maps")
    assert "libnvidia-ml" in libraries
    assert "libcuda" in libraries
    assert cuda_calls() == []
    gpuscope.run("info")
    assert "cuInit" in cuda_calls()


@pytest.mark.skipif(not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="the kernel has no huge pages")
def test_the_program_asks_for_huge_pages_for_nvml(gpuscope):
    assert " hg " in while_watching(gpuscope, "smaps")


def test_holders_are_found_by_descriptor_or_mapping_even_without_a_driver(gpuscope):
    gpuscope.machine("gpu\nminor 2\ngpu\nminor 0")
    gpuscope.add_process(5, "leaker", files=["/dev/nvidia2", "/dev/nvidiactl", "/dev/null"])
    gpuscope.add_process(6, "mapper")
    gpuscope.write("proc/6/maps", "7f00-7f01 rw-s 00000000 00:05 77    /dev/nvidia0\n")
    gpuscope.add_process(7, "bystander", files=["/dev/null"])

    def holders(*arguments, **options):
        return {h["name"]: h["device_files"] for h in gpuscope.json("--holders", *arguments, **options)["holders"]}

    everyone = {"leaker": ["/dev/nvidia2", "/dev/nvidiactl"], "mapper": ["/dev/nvidia0"]}
    assert holders() == everyone
    assert holders("-i", "1") == {"mapper": ["/dev/nvidia0"]}
    assert "nvidia2 nvidiactl" in gpuscope.run("--holders").stdout
    gpuscope.machine("fail nvmlInit_v2 18")
    assert holders(status=3) == everyone


def test_the_demo_is_labelled_and_needs_no_driver(gpuscope):
    gpuscope.without_driver()
    assert "REPLAY" in gpuscope.run("--demo").stdout
    document = gpuscope.json("--demo")
    (gpu,) = document["gpus"]
    assert (document["replay"], gpu["busy_percent"]) == (True, 100)
    assert 0 < gpu["sm_active_percent"] < 2


@pytest.mark.parametrize("indent", [2, "\t"])
def test_indented_documents_replay_as_lines_do(gpuscope, indent):
    gpuscope.machine("gpu\nbusy 7")
    document = gpuscope.json()
    indented = json.dumps(document, indent=indent) + "\n"
    torn = "{\n" + indented[:200] + "\n"
    text = indented + torn + json.dumps(document) + "\n" + indented
    result = gpuscope.run("--replay", "-", "--watch", "10ms", "--json", input=text)
    assert [json.loads(line)["gpus"] for line in result.stdout.splitlines()] == [document["gpus"]] * 3
    assert result.stderr.count("cut short") == 2


def test_an_indented_document_has_the_limit_of_a_line(gpuscope):
    text = "{\n" + (" " * (1 << 20) + "\n") * 17
    assert "limit of 16 MiB" in gpuscope.run("--replay", "-", input=text, status=2).stderr


@pytest.mark.parametrize("time", ["2026-12-25T08:40:00+0000", "2026-12-25T14:10:00+0530"])
def test_an_offset_needs_no_colon(gpuscope, time):
    line = json.dumps(gpuscope.json() | {"time": time})
    assert gpuscope.json("--replay", "-", input=line)["time"] == "2026-12-25T08:40:00.000Z"


@pytest.mark.parametrize(("active", "shown"), [(0.03, "0%"), (0.8, "0.8%"), (4.97, "5%"), (49.9, "50%")])
def test_a_share_has_a_decimal_only_where_it_says_something(gpuscope, active, shown):
    gpuscope.machine(f"gpu\nsm_active {active}")
    page = gpuscope.run("--metrics", "sm_active", "--window", "110ms").stdout
    assert page.splitlines()[2].split()[-1] == shown


def test_the_metrics_page_is_current(gpuscope):
    assert gpuscope.run("metrics", "--markdown").stdout in (SOURCE / "docs/metrics.md").read_text()


@pytest.mark.parametrize(("example", "expected"), [("three_lines", "H100 80GB HBM3 95%"), ("frame_loop", "quality 4")])
def test_the_examples_run(gpuscope, example, expected):
    gpuscope.machine("gpu\nbusy 95")
    assert expected in subprocess.check_output([BUILD / "examples" / example], env=gpuscope.env, text=True)


@pytest.mark.parametrize(("locale", "mark"), [("C.UTF-8", "≥"), ("C", ">=")])
def test_status_and_top_mark_a_lower_bound_alike(gpuscope, locale, mark):
    gpuscope.machine(f"gpu\nmemory_total n/a\nprocess pid=5 memory={3 * GIB}\nprocess pid=7 memory=-1")
    status = gpuscope.run(env={"LANG": locale}).stdout
    assert f"{mark}3.0" in status
    assert f"{mark} marks a lower bound" in status
    assert f"{mark}3 GiB" in gpuscope.run("top", env={"LANG": locale}).stdout
