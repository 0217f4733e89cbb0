"""The timeline of `gpuscope profile --trace`."""

import json
import os
import resource
from collections import defaultdict
from decimal import Decimal
from itertools import pairwise

import pytest
from program import PATIENCE_SECONDS
from tracing import launches, playing, problems, profile, saved_profile


def events_of(gpuscope, script, **options):
    profile(gpuscope, script, "--trace", "trace.json", **options)
    return json.loads((gpuscope.folder / "trace.json").read_text(), parse_float=Decimal)["traceEvents"]


def of_category(events, category):
    return [event for event in events if event.get("cat") == category]


def test_work_has_its_exact_times_and_details_on_named_tracks(gpuscope):
    script = (
        "kernel _Z4blurPf us=1.001 grid=4,2 block=64; copy host_to_device gap=2 us=3 bytes=9 pageable stream=8; wait"
    )
    events = events_of(gpuscope, script)
    (kernel,), (copy,), (wait,) = (of_category(events, category) for category in ("kernel", "copy", "wait"))
    assert (kernel["ph"], kernel["name"], kernel["dur"]) == ("X", "blur", Decimal("1.001"))
    assert (kernel["args"]["grid"], kernel["args"]["block"]) == ([4, 2, 1], [64, 1, 1])
    assert (copy["name"], copy["dur"], copy["args"]) == ("host_to_device", 3, {"bytes": 9, "pageable": True})
    assert (copy["ts"] - kernel["ts"], wait["ts"] - copy["ts"]) == (Decimal("3.001"), 3)
    assert float(kernel["ts"]) == pytest.approx(saved_profile(gpuscope)["gpus"][0]["start_seconds"] * 1e6)
    names = {(event["pid"], event.get("tid")): event["args"]["name"] for event in events if event["ph"] == "M"}
    assert names[kernel["pid"], None] == "GPU 0"
    assert names[kernel["pid"], kernel["tid"]].endswith("stream 7")
    assert names[copy["pid"], copy["tid"]].endswith("stream 8")


def test_no_slices_overlap_on_a_track_since_a_viewer_would_drop_them(gpuscope):
    tracks = defaultdict(list)
    for event in of_category(events_of(gpuscope, "repeat 5000; kernel k us=10; gap -6; end"), "kernel"):
        tracks[event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
    assert (len(tracks), sum(map(len, tracks.values()))) == (3, 5000)
    assert all(earlier[1] <= later[0] for slices in tracks.values() for earlier, later in pairwise(slices))


def test_samples_are_counters_of_their_gpu(gpuscope):
    gpuscope.machine("gpu\nbusy 0\npower 70000")
    events = events_of(gpuscope, "kernel k")
    (kernel,) = of_category(events, "kernel")
    counters = {event["name"]: event for event in events if event["ph"] == "C"}
    assert set(counters) == {"busy_percent", "power_watts", "memory_used_bytes"}
    assert (counters["busy_percent"]["args"], counters["power_watts"]["args"]) == ({"value": 0}, {"value": 70})
    assert all(event["pid"] == kernel["pid"] and event["ts"] >= 0 for event in counters.values())


def test_ranges_nest_and_those_that_cross_are_asynchronous(gpuscope):
    script = "init; push outer; push inner; pop; pop; start a; start b; stop a; stop b"
    inner, outer, begin, end, _ = ranges = of_category(events_of(gpuscope, script), "range")
    assert [event["ph"] + event["name"] for event in ranges] == ["Xinner", "Xouter", "ba", "ea", "Xb"]
    assert outer["ts"] <= inner["ts"] <= inner["ts"] + inner["dur"] <= outer["ts"] + outer["dur"]
    assert begin["id"] == end["id"]


def test_a_range_that_never_ended_is_shown(gpuscope):
    events = events_of(gpuscope, "push stuck; kernel k; until delivered; _exit 0")
    assert [event["name"] for event in events if event["ph"] == "X"] in (["stuck", "k"], ["k", "stuck"])


@pytest.mark.parametrize(("script", "kernels"), [("print nothing", 0), ("kernel k; until delivered; kill", 1)])
def test_the_file_is_whole_however_the_command_ends(gpuscope, script, kernels):
    assert len(of_category(events_of(gpuscope, script, status=None), "kernel")) == kernels


@pytest.mark.parametrize(("path", "cause"), [("/dev/full", "No space left"), ("absent/trace.json", "No such file")])
def test_a_file_that_cannot_be_written_is_refused_before_the_command_runs(gpuscope, path, cause):
    result = gpuscope.run("profile", "--trace", path, "--", "echo", "ran", status=2)
    assert (result.stdout, path in result.stderr, cause in result.stderr) == ("", True, True)


@pytest.mark.parametrize("failure", ["the disk fills", "the reader leaves"])
def test_a_file_that_fails_later_costs_neither_the_command_nor_the_profile(gpuscope, failure):
    trace = gpuscope.folder / "trace.json"
    if failure == "the reader leaves":
        os.mkfifo(trace)
        reader = os.open(trace, os.O_RDONLY | os.O_NONBLOCK)
    script = playing("print ready; await go; repeat 3000; kernel k; end; print done")
    process = gpuscope.start("profile", "--json", "--trace", trace, "--", *script)
    assert process.stdout.readline() == "ready\n"
    if failure == "the reader leaves":
        os.close(reader)
    else:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
    (gpuscope.folder / "go").touch()
    printed, errors = process.communicate(timeout=PATIENCE_SECONDS)
    found = json.loads(errors[errors.index("{") :])
    assert (printed, launches(found), list(problems(found))) == ("done\n", {"k": 3000}, ["trace_not_written"])
