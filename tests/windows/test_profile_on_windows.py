"""`gpuscope profile` on the stand-in CUDA program: what Windows does in its own way."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from wine import CUPTI, wait_until, windows_path

# `wine` puts their folder on the path.
from tracing import launches, playing, problems, profile, saved_profile  # isort: skip

DRIVE = Path(os.environ.get("WINEPREFIX", "")) / "drive_c"
PROFILE = ("profile", "--json", "-o", "profile.json")


def program(script):
    path, *lines = playing(script)
    return [windows_path(f"{path}.exe"), *lines]


def batch_file(gpuscope, *lines, name="job.bat"):
    (gpuscope.folder / name).write_text("\n".join(["@echo off", *lines, ""]), newline="\r\n")
    return ["cmd", "/c", name]


def batch_line(script):
    return subprocess.list2cmdline(program(script))


def tracer_folders():
    return sorted([*DRIVE.glob("users/*/**/Temp/gpuscope-tracer-*"), *DRIVE.glob("ProgramData/gpuscope-tracer-*")])


def test_profile_sums_are_exact_and_nothing_is_left_behind(gpuscope):
    script = """
        allocate 3000; push \\xe6\\xad\\xa5 wide
        repeat 100; kernel _Z4blurPf us=40 block=32; copy host_to_device us=10 bytes=1000; gap 5; end
        pop; free 3000; kernel total us=7; print done"""
    document = profile(gpuscope, program(script))
    assert (document["complete"], problems(document), document["printed"]) == (True, {}, "done\n")
    assert [(kernel["short_name"], kernel["launches"]) for kernel in document["kernels"]] == [
        ("blur", 100),
        ("total", 1),
    ]
    (gpu,) = document["gpus"]
    seconds = [gpu["kernel_seconds"], gpu["copy_seconds"], gpu["idle_seconds"]]
    assert seconds == pytest.approx([4007e-6, 1000e-6, 500e-6], abs=1e-10)
    assert gpu["peak_allocated_bytes"] == 3000
    assert [(entry["name"], entry["kernel_seconds"]) for entry in document["ranges"]] == [("步", pytest.approx(4e-3))]
    assert tracer_folders() == []


def test_the_table_and_the_timeline_with_a_clock_that_is_not_the_systems(gpuscope):
    (gpuscope.folder / "cuda.txt").write_text("cupti_clock_offset -1000000000000000000\n")
    command = ("profile", "--trace", "时间线.json", "--", *program("kernel blur us=40"))
    result = gpuscope.run(*command, env={"STAND_IN_CUDA": "cuda.txt"})
    assert "blur" in result.stdout + result.stderr
    timeline = json.loads((gpuscope.folder / "时间线.json").read_text())
    events = timeline["traceEvents"] if isinstance(timeline, dict) else timeline
    (kernel,) = [event for event in events if event.get("name") == "blur"]
    assert kernel["dur"] == 40
    assert 0 <= kernel["ts"] < 120e6


def test_more_records_than_the_pipe_holds(gpuscope):
    document = profile(gpuscope, program("repeat 30000; kernel tiny us=1; end"))
    assert (launches(document), document["complete"]) == ({"tiny": 30000}, True)


def test_more_children_at_once_than_there_are_free_pipes(gpuscope):
    children = range(6)
    start = ['start /b "" ' + batch_line(f"await go; kernel child; touch ready{n}; await end") for n in children]
    command = batch_file(gpuscope, *start, batch_line("touch go; await all; kernel parent; until delivered"))
    with gpuscope.start(*PROFILE, "--", *command, stdout=None, stderr=None) as profiler:
        wait_until(lambda: all((gpuscope.folder / f"ready{n}").exists() for n in children))
        (gpuscope.folder / "end").touch()
        wait_until(lambda: running_programs(gpuscope) == 1)
        (gpuscope.folder / "all").touch()
    document = saved_profile(gpuscope)
    assert (profiler.returncode, launches(document), document["complete"]) == (0, {"child": 6, "parent": 1}, True)


def running_programs(gpuscope):
    """How many stand-in programs run in this test's folder."""
    count = 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            name = (process / "cmdline").read_bytes().partition(b"\0")[0]
            count += name.endswith(b"cuda_program.exe") and (process / "cwd").samefile(gpuscope.folder)
        except OSError:
            continue
    return count


# Wine's abort() ends as _exit(3) does. Both pass through ExitProcess, so unlike on Linux they lose nothing.
@pytest.mark.parametrize(("ending", "status"), [("exit 5", 5), ("_exit 6", 6), ("abort", 3)])
def test_an_exit_keeps_the_last_kernel_and_the_status(gpuscope, ending, status):
    document = profile(gpuscope, program(f"kernel last; {ending}"), status=status)
    assert (launches(document), document["complete"]) == ({"last": 1}, True)
    assert tracer_folders() == []


def test_a_killed_program_keeps_what_was_sent(gpuscope):
    # The second flush begins only once the first has been sent.
    script = "kernel early; until delivered; copy memset; until delivered; kernel late queued; kill"
    document = profile(gpuscope, program(script), status=137)
    assert (launches(document), document["complete"]) == ({"early": 1}, False)
    assert list(problems(document)) == ["ended_abruptly"]
    assert tracer_folders() == []


def test_a_program_that_outlives_gpuscope_goes_on_and_the_next_run_cleans_up(gpuscope):
    survivor = "kernel early; touch started; await go; until untraced; repeat 60000; kernel late; end; touch survived"
    command = batch_file(gpuscope, 'start /b "" ' + batch_line(survivor), batch_line("await started"))
    gpuscope.run(*PROFILE, "--", *command, stdout=None, stderr=None)
    assert list(problems(saved_profile(gpuscope))) == ["still_running"]
    (gpuscope.folder / "go").touch()
    wait_until(lambda: running_programs(gpuscope) == 0)
    assert (gpuscope.folder / "survived").exists()
    assert len(tracer_folders()) == 1
    profile(gpuscope, program("kernel next"))
    assert tracer_folders() == []


def test_a_second_gpuscope_spares_the_firsts_library(gpuscope):
    command = ("profile", "--json", "-o", "first.json", "--", *program("touch started; await go; kernel first"))
    with gpuscope.start(*command):
        wait_until((gpuscope.folder / "started").exists)
        second = profile(gpuscope, program("kernel second; touch go"))
    assert launches(second) == {"second": 1}
    assert launches(json.loads((gpuscope.folder / "first.json").read_text())) == {"first": 1}


def test_a_temporary_folder_that_the_ansi_code_page_cannot_name(gpuscope):
    (gpuscope.folder / "temporary").mkdir()
    inner = batch_file(gpuscope, "echo %CUDA_INJECTION64_PATH%", batch_line("kernel blur"))
    # Wine takes TMP from its registry, not from the Unix environment. The current folder's name is Chinese.
    line = subprocess.list2cmdline([windows_path(gpuscope.exe), *PROFILE, "--", *inner])
    gpuscope.exe, *arguments = batch_file(gpuscope, r"set TMP=%CD%\temporary", line, name="outer.bat")
    library = gpuscope.run(*arguments).stdout
    assert re.fullmatch(r"Z:[ -~]*\\gpuscope_injection\.dll\n", library)
    assert launches(saved_profile(gpuscope)) == {"blur": 1}
    assert list((gpuscope.folder / "temporary").iterdir()) == []


def test_without_cupti_the_program_still_runs(gpuscope):
    del gpuscope.env["GPUSCOPE_CUPTI"]
    document = profile(gpuscope, program("kernel blur; print done"))
    assert (document["complete"], document["printed"]) == (False, "done\n")
    assert "pip install nvidia-cuda-cupti" in problems(document)["no_cupti"]


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("CUDA_PATH", "extras/CUPTI/lib64"),
        ("CUDA_PATH", "extras/CUPTI/lib/x64"),
        ("CONDA_PREFIX", "Library/bin"),
        ("VIRTUAL_ENV", "Lib/site-packages/nvidia/cuda_cupti/bin"),
        ("VIRTUAL_ENV", "Lib/site-packages/nvidia/cu13/bin/x86_64"),
    ],
)
def test_cupti_is_found_where_it_is_installed(gpuscope, variable, place):
    del gpuscope.env["GPUSCOPE_CUPTI"]
    (gpuscope.folder / place).mkdir(parents=True)
    shutil.copy(CUPTI, gpuscope.folder / place)
    document = profile(gpuscope, program("kernel blur"), env={variable: windows_path(gpuscope.folder)})
    assert launches(document) == {"blur": 1}
    assert document["cupti"].replace("\\", "/").endswith(f"{gpuscope.folder}/{place}/{CUPTI.name}")


def test_the_programs_own_cupti_comes_first(gpuscope, tmp_path):
    del gpuscope.env["GPUSCOPE_CUPTI"]
    for place in ("torch/lib", "toolkit/bin"):
        (tmp_path / place).mkdir(parents=True)
        shutil.copy(CUPTI, tmp_path / place)
    command = program(f"own_cupti Z:{tmp_path}/torch/lib/{CUPTI.name}; kernel blur")
    document = profile(gpuscope, command, env={"CUDA_PATH": windows_path(tmp_path / "toolkit")})
    assert launches(document) == {"blur": 1}
    assert "/torch/lib/" in document["cupti"]
