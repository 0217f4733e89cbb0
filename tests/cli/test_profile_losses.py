"""`gpuscope profile` changes nothing for the program, and names all that it missed."""

import json
import os
import signal
import subprocess
import sys

import pytest
from program import PATIENCE_SECONDS, wait_until
from tracing import (
    FORKING,
    UNSAMPLED,
    describe_cuda,
    finding_codes,
    in_shell,
    launches,
    playing,
    problems,
    profile,
    saved_profile,
)

WORK = "repeat 300; kernel k us=5; end"


def start(gpuscope, script, *options):
    return gpuscope.start("profile", "--json", "-o", "profile.json", *options, "--", *playing(script))


def missed(document):
    """The codes of the problems of a profile that must not be complete."""
    assert document["complete"] is False
    return set(problems(document))


# The program


def test_streams_and_status_pass_through(gpuscope):
    command = playing("kernel k; cat; complain oops; exit 7")
    result = gpuscope.run("profile", "--json", "--", *command, input="in\n", status=7)
    said, document = result.stderr.split("\n", 1)
    found = json.loads(document)
    assert (result.stdout, said, found["exit_status"], found["complete"]) == ("in\n", "oops", 7, True)


def test_the_command_gets_no_descriptor_of_ours_and_no_file_is_left(gpuscope):
    before = set(os.listdir(gpuscope.folder))
    command = [sys.executable, "-c", "import os; print(sorted(os.listdir('/proc/self/fd')))"]
    found = profile(gpuscope, command, env={"TMPDIR": str(gpuscope.folder), "HOME": str(gpuscope.folder)})
    assert found["printed"] == "['0', '1', '2', '3']\n"
    assert set(os.listdir(gpuscope.folder)) - before == {"profile.json"}


@pytest.mark.parametrize(("ending", "status"), [("_exit 3", 3), ("abort", -signal.SIGABRT), ("kill", -signal.SIGKILL)])
def test_a_sudden_end_keeps_what_came_before_and_says_so(gpuscope, ending, status):
    plain = gpuscope.run("run", "--", *playing(ending), status=None).returncode
    found = profile(gpuscope, f"allocate 9; {WORK}; until delivered; kernel last queued; {ending}", status=plain)
    assert plain in (status, 128 - status)
    assert (launches(found), missed(found)) == ({"k": 300}, {"ended_abruptly"})
    assert (found["gpus"][0]["peak_allocated_bytes"], found["gpus"][0]["peak_allocated_is_lower_bound"]) == (9, True)


def test_a_signal_for_gpuscope_ends_the_command_and_the_profile_is_written(gpuscope):
    process = start(gpuscope, f"{WORK}; until delivered; print ready; await never")
    assert process.stdout.readline() == "ready\n"
    process.terminate()
    process.communicate(timeout=PATIENCE_SECONDS)
    found = saved_profile(gpuscope)
    assert (launches(found), missed(found)) == ({"k": 300}, {"ended_abruptly"})


def test_one_child_that_crashes_is_named_and_costs_the_others_nothing(gpuscope):
    crashing = f"{in_shell('kernel a; until delivered; kill')} & echo $!; wait"
    found = profile(gpuscope, ["sh", "-c", f"{crashing}; {in_shell('kernel b')}"])
    assert launches(found) == {"a": 1, "b": 1}
    assert f"Process {found['printed'].strip()} " in problems(found)["ended_abruptly"]


def test_work_that_was_not_waited_for_is_named_and_not_counted(gpuscope):
    found = profile(gpuscope, "kernel done; kernel late queued; kernel late queued")
    assert (launches(found), missed(found)) == ({"done": 1}, {"unfinished_work"})
    assert problems(found)["unfinished_work"].startswith("2 ")


def test_forked_children_neither_hang_nor_repeat_the_parents_work(gpuscope):
    script = f"push all; {WORK}; repeat 5; fork; push child; pop; pop; end; end; join; kernel k; pop"
    found = profile(gpuscope, script, env=FORKING)
    assert (launches(found), found["complete"]) == ({"k": 301}, True)
    assert [(each["name"], each["count"]) for each in found["ranges"]] == [("all", 1)]


@pytest.mark.parametrize("before", ["sleep 0", "push main domain=app"])
def test_children_that_fork_before_cuda_starts_are_traced(gpuscope, before):
    script = f"{before}; repeat 2; fork; push work registered; kernel child; pop; end; end; join; kernel parent"
    found = profile(gpuscope, script, env=FORKING)
    assert (launches(found), found["complete"]) == ({"child": 2, "parent": 1}, True)
    assert (found["ranges"][0]["name"], found["ranges"][0]["count"]) == ("work", 2)


def test_a_forked_child_that_lives_on_does_not_hold_the_profile_up(gpuscope):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    found = profile(gpuscope, "kernel k; fork; await go; touch done; end", env=FORKING, **quiet)
    assert (launches(found), found["complete"], (gpuscope.folder / "done").exists()) == ({"k": 1}, True, False)
    (gpuscope.folder / "go").touch()
    wait_until((gpuscope.folder / "done").exists)


def test_a_process_that_outlives_the_command_is_named_and_goes_on_untraced(gpuscope):
    child = in_shell(f"{WORK}; until delivered; touch ready; await go; {WORK}; until untraced; {WORK}")
    command = f"({child}; echo $? >status) >/dev/null 2>&1 & {in_shell('await ready')}"
    found = profile(gpuscope, ["sh", "-c", command])
    assert (launches(found), missed(found)) == ({"k": 300}, {"still_running"})
    (gpuscope.folder / "go").touch()
    status = gpuscope.folder / "status"
    assert wait_until(lambda: status.exists() and status.read_text()) == "0\n"


@pytest.mark.parametrize("before", ["kernel k", "sleep 0"])
def test_the_program_goes_on_when_gpuscope_is_killed(gpuscope, before):
    process = start(gpuscope, f"{before}; print ready; await go; push r; {WORK}; pop; until untraced; print done")
    assert process.stdout.readline() == "ready\n"
    process.kill()
    process.wait()
    (gpuscope.folder / "go").touch()
    assert process.communicate(timeout=PATIENCE_SECONDS) == ("done\n", "")


def test_the_program_does_not_wait_for_a_stopped_gpuscope_and_every_record_is_accounted_for(gpuscope):
    script = "init; until delivered; print ready; await go; repeat 160000; kernel k us=1; end; print done; await end"
    process = start(gpuscope, script)
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGSTOP)
    (gpuscope.folder / "go").touch()
    said = process.stdout.readline()
    process.send_signal(signal.SIGCONT)
    (gpuscope.folder / "end").touch()
    process.communicate(timeout=PATIENCE_SECONDS)
    found = saved_profile(gpuscope)
    assert (said, missed(found)) == ("done\n", {"dropped_records"})
    assert launches(found)["k"] + found["dropped_records"] == 160_000


def test_nothing_is_written_to_a_descriptor_that_the_program_reused(gpuscope):
    found = profile(gpuscope, f"kernel a; until delivered; reuse_descriptors own; {WORK}; until untraced; print done")
    assert (found["printed"], (gpuscope.folder / "own").read_bytes()) == ("done\n", b"")
    assert (launches(found), found["complete"]) == ({"a": 1}, False)


def test_a_cupti_that_hangs_at_the_end_does_not_keep_the_program(gpuscope):
    describe_cuda(gpuscope, "hang cuptiActivityDisable")
    found = profile(gpuscope, "kernel k; exit 4", status=4)
    assert (launches(found), found["complete"]) == ({"k": 1}, False)


# --delay and --duration


def test_tracing_starts_after_the_delay(gpuscope):
    found = profile(gpuscope, "init; until traced; allocate 5; kernel late", "--delay", "300ms")
    (gpu,) = found["gpus"]
    assert (launches(found), found["complete"], found["delay_seconds"]) == ({"late": 1}, True, 0.3)
    assert gpu["start_seconds"] >= 0.3
    assert (gpu["peak_allocated_bytes"], gpu["peak_allocated_is_lower_bound"]) == (5, True)


def test_memory_from_before_the_delay_is_unknown_and_not_zero(gpuscope):
    gpuscope.machine("gpu\ngpu")
    found = profile(gpuscope, "init; until traced; kernel late", "--delay", "50ms")
    assert [gpu["peak_allocated_bytes"] for gpu in found["gpus"]] == [None, None]


def test_a_program_that_ends_before_the_delay(gpuscope):
    found = profile(gpuscope, "push r; kernel early; pop", "--delay", "1h")
    assert (found["kernels"], found["ranges"], missed(found)) == ([], [], {"ended_before_delay"})


def profile_for_a_while(gpuscope, script, early="kernel early"):
    """With a duration long enough for the kernel `early`, however slowly the program starts."""
    for duration in ("400ms", "3s", "20s"):
        whole = f"push first; {early}; pop; until untraced; {script}"
        found = profile(gpuscope, whole, "--duration", duration)
        if found["kernels"]:
            break
    return found


def test_a_graph_that_is_still_recorded_after_the_duration_is_left_out(gpuscope):
    early = "graph; kernel early in_graph; kernel long queued"  # the second keeps the tracer waiting
    found = profile_for_a_while(
        gpuscope, "clock 0; repeat 5000; graph; kernel late in_graph; end; wait; kernel late in_graph queued", early
    )
    assert (launches(found), found["complete"]) == ({"early": 1, "long": 1}, True)


def test_after_the_duration_nothing_is_traced(gpuscope):
    found = profile_for_a_while(gpuscope, "push r; kernel late; pop; print done")
    assert (launches(found), [each["name"] for each in found["ranges"]], found["printed"]) == (
        {"early": 1},
        ["first"],
        "done\n",
    )
    assert found["complete"]


def test_cupti_is_not_blamed_when_a_program_dies_before_its_first_records(gpuscope):
    assert missed(profile(gpuscope, "kernel lost; _exit 0")) == {"ended_abruptly"}


def test_a_program_that_starts_cuda_after_the_duration(gpuscope):
    found = profile(gpuscope, "sleep 20; kernel late", "--duration", "10ms")
    assert (found["kernels"], found["cupti"]) == ([], None)
    assert "before the duration had ended" in problems(found)["no_cuda"]


# Where tracing cannot be whole


def test_a_command_that_never_starts_cuda(gpuscope):
    found = profile(gpuscope, "push r; pop; print ran")
    assert (found["printed"], missed(found)) == ("ran\n", {"no_cuda"})
    assert [found["gpus"][0][key] for key in ("span_seconds", "launches", "peak_allocated_bytes")] == [None] * 3


def test_a_program_that_starts_cuda_and_gives_it_no_work(gpuscope):
    found = profile(gpuscope, "init")
    assert (found["complete"], set(problems(found)), found["gpus"][0]["launches"]) == (True, {"no_gpu_work"}, 0)


@pytest.mark.parametrize(
    ("description", "code", "words"),
    [
        ("cupti_silent 1", "no_records", "older than the card"),
        ("cupti 14", "cupti_too_old", "needs the CUPTI of CUDA 11.8"),
        ("cuda 12040", "cupti_too_new", "pip install nvidia-cuda-cupti-cu12"),
        ("fail cuptiActivityEnable 15", "cupti_failed", "CUPTI_ERROR_NOT_INITIALIZED"),
        ("fail cuptiActivityRegisterCallbacks 999", "cupti_failed", "CUPTI_ERROR_UNKNOWN"),
    ],
)
def test_a_cupti_that_cannot_trace_is_named_and_the_command_runs(gpuscope, description, code, words):
    describe_cuda(gpuscope, description)
    found = profile(gpuscope, "push r; kernel k; pop; print ran; exit 5", status=5)
    assert (found["printed"], found["kernels"], missed(found)) == ("ran\n", [], {code})
    assert words in problems(found)[code]
    assert found["gpus"][0]["kernel_seconds"] is None


def test_a_silent_cupti_is_not_blamed_on_a_delay_that_has_passed(gpuscope):
    describe_cuda(gpuscope, "cupti_silent 1")
    assert missed(profile(gpuscope, "until traced; kernel k", "--delay", "50ms")) == {"no_records"}


def test_dropped_records_are_counted_and_support_no_finding_and_no_peak(gpuscope):
    script = "allocate 9; repeat 20; kernel k gap=10000; end"
    assert finding_codes(profile(gpuscope, script)) == ["starved"]
    found = profile(gpuscope, f"{script}; lose 40; until delivered; lose 2", *UNSAMPLED)
    assert (found["dropped_records"], missed(found), launches(found)) == (42, {"dropped_records"}, {"k": 20})
    assert (finding_codes(found), found["gpus"][0]["peak_allocated_bytes"]) == ([], None)


def test_a_time_that_cannot_be_true_is_dropped(gpuscope):
    found = profile(gpuscope, f"kernel good; kernel endless us={40 * 86400 * 10**6}")
    assert (launches(found), found["dropped_records"], found["complete"]) == ({"good": 1}, 1, False)


# Another profiler


def test_a_profiler_that_was_there_first_keeps_its_records(gpuscope):
    found = profile(gpuscope, f"own_cupti; rival start; {WORK}; rival report")
    assert (found["printed"], found["kernels"], missed(found)) == ("rival saw 300 kernels\n", [], {"other_profiler"})


@pytest.mark.parametrize("lingering", ["sleep 0", "sleep 300"])
def test_a_profiler_that_starts_later_gets_its_records_and_ours_end_there(gpuscope, lingering):
    found = profile(gpuscope, f"own_cupti; kernel a; until delivered; rival start; {WORK}; {lingering}; rival report")
    assert found["printed"] == "rival saw 300 kernels\n"
    assert (launches(found), missed(found)) == ({"a": 1}, {"other_profiler"})


def test_a_profiler_that_takes_over_a_buffer_of_ours_is_noticed(gpuscope):
    found = profile(gpuscope, f"own_cupti; kernel a queued; rival start; wait; {WORK}; rival report")
    assert (found["printed"], missed(found)) == ("rival saw 300 kernels\n", {"other_profiler"})


def test_a_program_that_only_carries_a_profiler_is_traced_whole(gpuscope):
    found = profile(gpuscope, f"own_cupti; rival subscribe; {WORK}; sleep 300; kernel k")
    assert (found["printed"], launches(found), problems(found)) == ("", {"k": 301}, {})


def test_after_ranges_of_its_own_a_programs_profiler_is_refused_and_ours_is_whole(gpuscope):
    found = profile(gpuscope, f"own_cupti; init; push r; pop; rival start; {WORK}")
    assert (found["printed"], launches(found), found["complete"]) == ("rival got error 39\n", {"k": 300}, True)


def test_an_injected_profiler_is_left_in_place(gpuscope):
    command = ["sh", "-c", "echo $CUDA_INJECTION64_PATH"]
    found = profile(gpuscope, command, env={"CUDA_INJECTION64_PATH": "theirs.so"})
    assert (found["printed"], missed(found)) == ("theirs.so\n", {"other_profiler"})


def test_of_two_nested_profiles_the_outer_gets_the_kernels(gpuscope):
    outer = profile(gpuscope, [gpuscope.path, "profile", "--json", "-o", "-", "--", *playing("kernel k")])
    inner = json.loads(outer["printed"])
    assert (launches(outer), outer["complete"], missed(inner)) == ({"k": 1}, True, {"other_profiler"})
