"""`with gpuscope.profile()`, against the stand-in CUDA driver and CUPTI."""

import json
import textwrap

import pytest
from program import BUILD
from recordings import sample, save

# Each launch takes the stand-in 2 ms.
PRELUDE = """
    import ctypes

    def launch(name, times):
        cuda, module, kernel = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
        assert cuda.cuInit(0) == 0
        assert cuda.cuModuleLoadDataEx(ctypes.byref(module), name.encode(), 0, None, None) == 0
        assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, name.encode()) == 0
        for _ in range(times):
            assert cuda.cuLaunchKernel(kernel, 4, 1, 1, 1024, 1, 1, 0, None, None, None) == 0

    def launches(profile):
        return {kernel.name: kernel.launches for kernel in profile.kernels}

    def problems(profile):
        return [problem.code for problem in profile.problems]
"""


@pytest.fixture
def cuda_python(python):
    return lambda script: python(textwrap.dedent(PRELUDE) + textwrap.dedent(script))


@pytest.mark.parametrize("launches_before", [None, 3])
def test_each_block_has_exactly_its_own_work(cuda_python, launches_before):
    cuda_python(f"""
        if {launches_before}:
            launch("before", {launches_before})
        for times in (50, 7):
            with gpuscope.profile() as profile:
                launch("transport", times)
                launch("blur", 2)
            launch("transport", 100)
            assert profile.complete and launches(profile) == {{"transport": times, "blur": 2}}, profile
            assert math.isclose(profile.kernels[0].total_seconds, times * 0.002)
            assert profile.kernels[0].shapes[0].block == 1024
            assert (profile.findings[0].code, profile.findings[0].kernel) == ("grid_too_small", "transport")
        assert pickle.loads(pickle.dumps(profile)) == profile
    """)


def test_an_unused_gpu_has_no_peak_where_earlier_allocations_went_unseen(gpuscope, cuda_python):
    gpuscope.machine("gpu\ngpu")
    cuda_python("""
        launch("before", 1)
        with gpuscope.profile() as profile:
            launch("step", 1)
        assert profile.complete and (profile.gpus[1].traced, profile.gpus[1].peak_allocated_bytes) == (False, None)
    """)


def test_it_prints_and_saves_what_report_shows(gpuscope, cuda_python):
    printed = cuda_python("""
        with gpuscope.profile(trace="timeline.json") as profile:
            launch("transport", 37)
        profile.save("saved.json")
        print(profile)
    """)
    shown = gpuscope.run("report", "saved.json").stdout
    rows = [[line.split() for line in text.splitlines() if "37" in line.split()] for text in (printed, shown)]
    assert any("transport" in row and row in rows[1] for row in rows[0]), printed + shown
    events = json.loads((gpuscope.folder / "timeline.json").read_text())["traceEvents"]
    assert sum(event["name"] == "transport" for event in events) == 37


def test_it_has_the_keys_of_the_commands_document(gpuscope, cuda_python):
    block = cuda_python("""
        import json
        with gpuscope.profile() as profile:
            launch("transport", 1)
        print(json.dumps(dict(profile)))
    """)
    gpuscope.run(
        "profile", "--json", "-o", "whole.json", "--", BUILD / "stand-ins" / "cuda_program", "kernel transport"
    )
    block, whole = json.loads(block), json.loads((gpuscope.folder / "whole.json").read_text())
    assert set(block) <= set(whole)
    assert set(whole) - set(block) <= {"program", "exit_status", "signal", "notes"}
    assert set(block["kernels"][0]) == set(whole["kernels"][0])


def test_an_exception_passes_and_the_profile_is_kept(cuda_python):
    cuda_python("""
        try:
            with gpuscope.profile() as failed:
                assert "has ended" in str(raised(lambda: failed.kernels))
                launch("step", 4)
                raise KeyboardInterrupt
        except KeyboardInterrupt as error:
            kept = error
        with gpuscope.profile() as following:
            launch("step", 2)
        assert kept and (launches(failed), launches(following)) == ({"step": 4}, {"step": 2})
    """)


def test_blocks_do_not_nest_but_measure_goes_inside(cuda_python):
    cuda_python("""
        with gpuscope.profile() as outer:
            launch("step", 2)
            refusal = raised(gpuscope.profile().__enter__)
            with gpuscope.measure():
                launch("step", 3)
        assert isinstance(refusal, ValueError) and "profiled already" in str(refusal)
        assert outer.complete and launches(outer) == {"step": 5}
    """)


def test_bad_arguments_are_refused_before_the_block(cuda_python):
    cuda_python("""
        for bad in ({"trace": "no/such/folder.json"}, {"delay": -1}, {"duration": math.nan}, {"interval": 0}):
            assert isinstance(raised(gpuscope.profile(**bad).__enter__), ValueError), bad
        with gpuscope.profile(delay=3600) as late:
            launch("step", 1)
        assert (late.complete, late.kernels, problems(late)) == (False, [], ["ended_before_delay"]), late
        with gpuscope.profile(duration=3600.5) as bounded:
            launch("step", 1)
        assert launches(bounded) == {"step": 1} and bounded.duration_seconds == 3600.5
    """)


def test_without_cupti_the_block_runs_and_the_profile_says_how_to_get_one(gpuscope, cuda_python):
    gpuscope.env["GPUSCOPE_CUPTI"] = str(gpuscope.folder / "libcupti.so.13")
    cuda_python("""
        for _ in range(2):
            with gpuscope.profile() as profile:
                launch("step", 1)
            assert (profile.complete, problems(profile)) == (False, ["no_cupti"]), dict(profile)
            assert profile.gpus[0].kernel_seconds is None
        assert "nvidia-cuda-cupti" in str(profile)
    """)


def test_without_a_gpu_nothing_raises(gpuscope, cuda_python):
    gpuscope.without_driver()
    cuda_python("""
        with gpuscope.profile() as profile:
            pass
        assert (profile.complete, profile.gpus, profile.findings) == (False, [], [])
        assert "driver_not_loaded" in problems(profile) and str(profile)
    """)


def test_a_forked_child_is_told_and_the_parent_goes_on(cuda_python):
    cuda_python("""
        with gpuscope.profile() as profile:
            launch("step", 2)
            child = os.fork()
            if child:
                assert os.wait()[1] == 0
                launch("step", 3)
        if not child:
            with gpuscope.profile() as own:
                pass
            os._exit(problems(profile) != ["forked"] or problems(own) != ["forked"] or own.complete)
        assert profile.complete and launches(profile) == {"step": 5}
    """)


def test_a_block_that_leaves_cuda_alone_does_not_start_it(gpuscope, cuda_python):
    calls = gpuscope.log_cuda_calls()
    cuda_python("""
        with gpuscope.profile() as profile:
            pass
        assert (profile.kernels, problems(profile)) == ([], ["no_cuda"]), dict(profile)
    """)
    assert calls()
    assert "cuInit" not in calls()


def test_a_trace_or_a_saved_profile_spares_a_recording(gpuscope, cuda_python):
    path = save(gpuscope, map(sample, range(3)))
    before = path.read_bytes()
    cuda_python(f"""
        with gpuscope.profile() as profile:
            launch("transport", 1)
        for _ in range(2):
            profile.save({str(path.with_name("profile.json"))!r})
        for write in (profile.save, lambda path: gpuscope.profile(trace=path).__enter__()):
            try:
                write({str(path)!r})
            except ValueError as error:
                assert "would write over the recording" in str(error), error
            else:
                raise AssertionError(write)
    """)
    assert path.read_bytes() == before
