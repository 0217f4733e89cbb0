"""The sums of `gpuscope profile`. The stand-in's GPU time is made up, so they are exact."""

import json
import random
import time

import pytest
from program import PATIENCE_SECONDS, SANITIZED, capped_memory
from tracing import describe_cuda, in_shell, launches, problems, profile


def us(microseconds):
    return pytest.approx(microseconds / 1e6, abs=1e-12)


def split_of(gpu):
    return [gpu[f"{part}_seconds"] for part in ("span", "kernel", "copy", "idle")]


def shared_clock():
    """A command that gives several processes one clock, ahead of the time at which they really end."""
    return f"clock {time.time_ns() + 3600 * 10**9}"


def test_kernels_are_summed_by_name_with_the_largest_first(gpuscope):
    found = profile(gpuscope, "repeat 1000; kernel small us=1.001; gap 2; end; kernel big us=999; kernel big us=2000")
    big, small = found["kernels"]
    assert (found["kind"], found["complete"], found["dropped_records"], problems(found)) == ("profile", True, 0, {})
    assert (big["name"], big["launches"], big["total_seconds"]) == ("big", 2, us(2999))
    assert (big["shortest_seconds"], big["longest_seconds"], big["share_percent"]) == (us(999), us(2000), 74.975)
    assert (small["name"], small["launches"], small["total_seconds"]) == ("small", 1000, us(1001))
    assert split_of(found["gpus"][0]) == [us(6000), us(4000), 0, us(2000)]
    assert found["gpus"][0]["launches"] == 1002


def test_the_document_has_all_the_keys_of_run(gpuscope):
    sampled = json.loads(gpuscope.run("run", "--json", "--", "true").stderr)
    found = profile(gpuscope, "kernel k")
    assert set(sampled) <= set(found)
    assert set(sampled["gpus"][0]) <= set(found["gpus"][0])


def test_copies_are_summed_by_direction_and_kind(gpuscope):
    script = """
        copy host_to_device us=100 bytes=1000000; copy host_to_array us=300 bytes=3000000
        copy host_to_device us=70 bytes=7 pageable; copy device_to_host us=60 bytes=6 pageable
        copy array_to_host us=50 bytes=5; copy device_to_device us=40 bytes=5000000000; copy peer us=30 bytes=3
        copy host_to_host us=0 bytes=2; copy memset us=10 pageable
    """
    found = profile(gpuscope, script)
    keys = ("direction", "pageable", "count", "bytes", "total_seconds")
    assert [tuple(copy[key] for key in keys) for copy in found["copies"]] == [
        ("host_to_device", False, 2, 4_000_000, us(400)),
        ("host_to_device", True, 1, 7, us(70)),
        ("device_to_host", True, 1, 6, us(60)),
        ("device_to_host", False, 1, 5, us(50)),
        ("device_to_device", False, 1, 5_000_000_000, us(40)),
        ("peer", False, 1, 3, us(30)),
        ("host_to_host", False, 1, 2, 0),
    ]
    assert (found["copies"][0]["bytes_per_second"], found["copies"][-1]["bytes_per_second"]) == (1e10, None)
    assert (found["gpus"][0]["memsets"], split_of(found["gpus"][0])) == (1, [us(660), 0, us(660), 0])


@pytest.mark.parametrize("seed", range(3))
def test_time_in_which_several_things_ran_counts_once(gpuscope, seed):
    dice = random.Random(seed)
    script, in_kernels, busy, summed = ["gap 0"], set(), set(), 0
    for stream in range(4):
        script.append("thread")
        clock = 0
        for _ in range(200):
            start, length, is_kernel = dice.randrange(20_000), dice.randrange(1, 60), dice.random() < 0.5
            script.append(f"{'kernel k' if is_kernel else 'copy peer'} gap={start - clock} us={length} stream={stream}")
            clock = start + length
            busy.update(range(start, clock))
            in_kernels.update(range(start, clock) if is_kernel else ())
            summed += length * is_kernel
        script.append("end")
    found = profile(gpuscope, ";".join([*script, "join"]))
    (gpu,) = found["gpus"]
    span = max(busy) + 1 - min(busy)
    assert split_of(gpu) == [us(span), us(len(in_kernels)), us(len(busy - in_kernels)), us(span - len(busy))]
    assert found["kernels"][0]["total_seconds"] == us(summed)
    assert summed > len(in_kernels)
    assert len(gpu["timeline"]["kernel_seconds"]) <= 256
    assert sum(gpu["timeline"]["kernel_seconds"]) == us(len(in_kernels))
    assert sum(gpu["timeline"]["copy_seconds"]) == us(len(busy - in_kernels))


def test_a_long_kernel_whose_record_comes_last_still_fills_the_gaps(gpuscope):
    script = "repeat 7; repeat 20000; kernel short us=1 gap=1; end; until delivered; end"
    found = profile(gpuscope, f"{script}; kernel long gap=-280000 us=280000 stream=8")
    assert launches(found) == {"long": 1, "short": 140_000}
    # Work that more than 65,536 records have overtaken is placed only as well as the timeline's slices resolve.
    assert split_of(found["gpus"][0]) == pytest.approx([0.28, 0.28, 0, 0], abs=1e-5)
    assert found["gpus"][0]["findings"] == []


def test_waits_are_counted_but_queries_are_not(gpuscope):
    assert profile(gpuscope, "repeat 5; kernel k; query; query; wait; end")["gpus"][0]["waits"] == 5


def test_a_clock_of_cuptis_own_is_brought_to_ours(gpuscope):
    describe_cuda(gpuscope, f"cupti_clock_offset {-(10**18)}")
    (gpu,) = profile(gpuscope, "kernel k us=5; kernel k us=5 gap=2")["gpus"]
    assert split_of(gpu) == [us(12), us(10), 0, us(2)]
    assert 0 < gpu["start_seconds"] < 600


# Shapes


@pytest.mark.parametrize(
    ("grid", "block", "registers", "shared", "dynamic"),
    [("32", "1024", 40, 0, 0), ("40,30,2", "8,4,3", 168, 0, 0), ("5000", "128", 32, 8192, 100_000)],
)
def test_occupancy_and_waves_are_those_of_plan(gpuscope, grid, block, registers, shared, dynamic):
    script = f"kernel k grid={grid} block={block} registers={registers} shared={shared} dynamic={dynamic}"
    (shape,) = profile(gpuscope, script)["kernels"][0]["shapes"]
    flags = ["--grid", grid.replace(",", "x"), "--block", block.replace(",", "x"), "--registers", registers]
    flags += ["--static-shared", shared, "--dynamic-shared", dynamic, "--shared-opt-in"]
    (planned,) = gpuscope.json("plan", *flags)["kernels"]
    assert (shape["occupancy_percent"], shape["waves"]) == (planned["occupancy_percent"], planned["waves"])
    assert 0 < shape["occupancy_percent"] < 100
    assert shape["grid_shape"] == [*map(int, grid.split(",")), 1, 1][:3]
    assert shape["block_shape"] == [*map(int, block.split(",")), 1, 1][:3]
    resources = (shape["registers"], shape["static_shared_bytes"], shape["dynamic_shared_bytes"])
    assert resources == (registers, shared, dynamic)


def test_a_card_that_the_tables_lack_has_no_occupancy(gpuscope):
    describe_cuda(gpuscope, "gpu 0\nattribute 75 42")
    found = profile(gpuscope, "kernel k grid=1 us=5000")
    (shape,) = found["kernels"][0]["shapes"]
    assert (shape["occupancy_percent"], shape["waves"], found["gpus"][0]["findings"]) == (None, None, [])


def test_shapes_past_the_64th_are_summed_together(gpuscope):
    (kernel,) = profile(gpuscope, "repeat 70; kernel k grid=1{i} us=2; end; kernel k grid=15 us=1")["kernels"]
    assert len(kernel["shapes"]) == 64
    assert [kernel["shapes"][0][key] for key in ("grid", "launches", "total_seconds")] == [15, 2, us(3)]
    assert kernel["other_shapes"] == {"launches": 6, "total_seconds": us(12)}


# Names


def test_names_past_the_100000th_are_summed_as_other(gpuscope):
    script = "repeat 100003; kernel k{i} us=1; end; kernel k7 us=1"
    # Its document has 83 MB, which takes a sanitized build most of a minute.
    found = profile(gpuscope, script, timeout=5 * PATIENCE_SECONDS, preexec_fn=capped_memory)
    other, seventh = found["kernels"][:2]
    assert (len(found["kernels"]), found["complete"]) == (100_001, True)
    assert (other["name"], other["launches"], other["shapes"]) == ("other", 3, [])
    assert (seventh["name"], seventh["launches"]) == ("k7", 2)
    if not SANITIZED:
        assert " k7 " in gpuscope.run("report", "profile.json", preexec_fn=capped_memory).stdout


def test_a_symbol_gets_a_readable_name(gpuscope):
    (kernel,) = profile(gpuscope, "kernel _ZN3sim4blurIfLi3EEEvPT_i")["kernels"]
    assert (kernel["name"], kernel["symbol"]) == ("sim::blur<float, 3>", "_ZN3sim4blurIfLi3EEEvPT_i")


def test_any_bytes_in_a_name_stay_text(gpuscope):
    name = r'a"\x5c\x1b[2J\x0a\xff{}%s显卡'
    script = f"push {name}; kernel {name} grid=1 us=5000; kernel {'x' * 70_000}; kernel _Z{'1aI' * 5000}; pop"
    found = profile(gpuscope, script, "--trace", "trace.json")
    events = json.loads((gpuscope.folder / "trace.json").read_text())["traceEvents"]
    shown = [found["kernels"][0]["name"], found["ranges"][0]["name"], found["gpus"][0]["findings"][0]["message"]]
    shown += [event["name"] for event in events if event["name"].startswith("a")]
    assert (found["complete"], len(found["kernels"]), len(shown)) == (True, 3, 5)
    for text in shown:
        assert text.startswith('a"\\')
        assert "{}%s显卡" in text
        assert text.isprintable()


# Memory


def peak_of(document, gpu=0):
    return document["gpus"][gpu]["peak_allocated_bytes"], document["gpus"][gpu]["peak_allocated_is_lower_bound"]


@pytest.mark.parametrize(
    ("script", "peak"),
    [
        ("allocate 100; allocate 5000000000; free 5000000000; allocate 7", 5_000_000_100),
        ("allocate 1 kind=array; allocate 20 kind=managed; allocate 300 kind=pinned", 21),
        ("allocate 64 mapped_at=4096; allocate 8; free 64 mapped_at=4096; allocate 64 mapped_at=8192", 72),
        ("free 500; allocate 30", 30),
        ("allocate 100; sleep 1; reset; clock 0; allocate 60", 100),
        ("kernel k", 0),
    ],
)
def test_the_peak_of_allocated_memory_is_exact(gpuscope, script, peak):
    assert peak_of(profile(gpuscope, script)) == (peak, False)


def test_unmapped_memory_leaves_the_gpu_that_it_was_on(gpuscope):
    gpuscope.machine("gpu\ngpu")
    script = "allocate 100; device 1; repeat 3; allocate 64 mapped_at=4096; free 64 mapped_at=4096; end"
    found = profile(gpuscope, f"{script}; device 0; allocate 1")
    assert (peak_of(found, 0), peak_of(found, 1)) == ((101, False), (64, False))


def test_the_peak_follows_the_time_and_not_the_order_of_arrival(gpuscope):
    script = "allocate 100; allocate 50 gap=20; until delivered; thread; free 100 gap=-10; end; join"
    assert peak_of(profile(gpuscope, script)) == (100, False)


@pytest.mark.parametrize(("second_starts", "peak"), [(5, 130), (20, 100)])
def test_processes_add_to_the_peak_only_while_both_live(gpuscope, second_starts, peak):
    clock = shared_clock()
    first, second = f"{clock}; allocate 100; kernel k us=10", f"{clock}; allocate 30 gap={second_starts}"
    assert peak_of(profile(gpuscope, ["sh", "-c", f"{in_shell(first)}; {in_shell(second)}"])) == (peak, False)


# Several GPUs, threads and processes


def test_each_gpu_has_its_own_sums_under_the_index_that_status_shows(gpuscope):
    gpuscope.machine("gpu\ngpu\ngpu")
    script = "kernel k us=30; allocate 7; device 1; kernel k us=10; copy peer us=5"
    found = profile(gpuscope, script, env={"CUDA_VISIBLE_DEVICES": "2,0"})
    assert [(kernel["gpu"], kernel["share_percent"]) for kernel in found["kernels"]] == [(2, 100), (0, 100)]
    assert [(gpu["span_seconds"], gpu["peak_allocated_bytes"]) for gpu in found["gpus"]] == [
        (us(15), 0),
        (0, 0),
        (us(30), 7),
    ]
    assert found["copies"][0]["gpu"] == 0


def test_a_gpu_that_was_not_chosen_is_left_out(gpuscope):
    gpuscope.machine("gpu\ngpu")
    found = profile(gpuscope, "kernel first; device 1; kernel second", "-i", 1)
    assert (launches(found), [gpu["index"] for gpu in found["gpus"]], found["complete"]) == ({"second": 1}, [1], True)


def test_it_traces_where_only_cuda_works(gpuscope):
    gpuscope.without_driver()
    describe_cuda(gpuscope, "gpu\nname Some card")
    found = profile(gpuscope, "kernel k us=5")
    assert [(gpu["name"], gpu["kernel_seconds"]) for gpu in found["gpus"]] == [("Some card", us(5))]


def test_no_launch_of_many_threads_is_lost(gpuscope):
    found = profile(gpuscope, "repeat 8; thread; repeat 2000; push step; kernel k us=1; pop; end; end; end; join")
    assert (launches(found), found["ranges"][0]["count"], found["complete"]) == ({"k": 16_000}, 16_000, True)


def test_children_are_summed_with_their_own_numbering_of_gpus_and_names(gpuscope):
    gpuscope.machine("gpu\ngpu")
    clock = shared_clock()
    first = in_shell(f"{clock}; kernel a us=10; device 1; kernel b us=10")
    second = in_shell(f"{clock}; kernel b us=10 gap=5; kernel a us=1")
    found = profile(gpuscope, ["sh", "-c", f"{first} & CUDA_VISIBLE_DEVICES=1 {second}; wait"])
    assert sorted((kernel["gpu"], kernel["name"], kernel["launches"]) for kernel in found["kernels"]) == [
        (0, "a", 1),
        (1, "a", 1),
        (1, "b", 2),
    ]
    assert (split_of(found["gpus"][1]), found["complete"]) == ([us(15), us(15), 0, 0], True)


# NVTX ranges


def ranges_of(document):
    return {found["name"]: (found["count"], found["kernel_seconds"]) for found in document["ranges"]}


@pytest.mark.parametrize("calls_made", [0, 2**31 - 20, 2**32 - 20])
def test_a_range_gets_the_kernels_launched_in_it_however_late_they_run(gpuscope, calls_made):
    describe_cuda(gpuscope, f"cupti_calls_made {calls_made}")
    script = """
        repeat 20
          push step; push forward; kernel a us=10 queued; pop; kernel b us=3 queued; push empty; pop; pop
          kernel outside us=1000 queued
        end
        wait
    """
    found = profile(gpuscope, script)
    assert ranges_of(found) == {"step": (20, us(260)), "forward": (20, us(200)), "empty": (20, 0)}
    assert [found["name"] for found in found["ranges"]] == ["step", "forward", "empty"]


@pytest.mark.parametrize("start", ["init", "own_cupti"])
@pytest.mark.parametrize("ending", ["pop", "wait"])
def test_the_first_range_does_not_get_the_kernels_before_it(gpuscope, start, ending):
    script = f"{start}; kernel before us=500 queued; push first; kernel inside us=7 queued; wait; {ending}"
    assert ranges_of(profile(gpuscope, script)) == {"first": (1, us(7))}


def test_a_range_has_its_wall_time(gpuscope):
    found = profile(gpuscope, "init; push nap; sleep 50; pop")
    assert 0.05 <= found["ranges"][0]["wall_seconds"] <= found["wall_seconds"]


def test_every_form_of_range_is_followed(gpuscope):
    script = """
        start 宽 wide; kernel k us=1; start b registered; kernel k us=2; stop 宽; kernel k us=4; stop b
        push c domain=lib; push d; kernel k us=8; pop domain=lib; kernel k us=16; pop
        push e domain=lib registered; kernel k us=32
    """
    expected = {"宽": 3, "b": 6, "lib: c": 8, "d": 24, "lib: e": 32}
    assert ranges_of(profile(gpuscope, script)) == {name: (1, us(time)) for name, time in expected.items()}


def test_the_program_gets_the_depths_that_nvtx_promises(gpuscope):
    script = "init; repeat 70; push r print_depth; end; repeat 71; pop print_depth; end"
    assert profile(gpuscope, script)["printed"].split() == list(map(str, [*range(70), *range(69, -2, -1)]))


def test_range_names_past_the_10000th_are_summed_as_other(gpuscope):
    found = ranges_of(profile(gpuscope, "repeat 10005; push step{i}; kernel k us=1; pop; end"))
    assert (len(found), found["other"], found["step9999"]) == (10_001, (5, us(5)), (1, us(1)))


@pytest.mark.parametrize("ending", ["pop", "wait"])
def test_a_range_has_no_kernel_time_where_launches_cannot_be_followed(gpuscope, ending):
    found = profile(gpuscope, f"own_cupti; rival subscribe; kernel k; push step; kernel k; {ending}")
    assert (ranges_of(found), launches(found)) == ({"step": (1, None)}, {"k": 2})


def test_the_kernels_of_a_graph_count_one_by_one_and_in_its_range(gpuscope):
    script = "repeat 10; push replay; graph; pop; kernel a us=2 in_graph; kernel b us=3 in_graph; kernel c; end"
    found = profile(gpuscope, script)
    assert (launches(found), ranges_of(found)) == ({"a": 10, "b": 10, "c": 10}, {"replay": (10, us(50))})
