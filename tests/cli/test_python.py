"""The Python package: the build's own copy, or with GPUSCOPE_PYTHON the one installed for that interpreter."""

from program import SOURCE


def test_usage(gpuscope, python):
    gpuscope.machine("gpu\nbusy 0\ngpu\nbusy 97\nsm_active 0.8\nencoder 4\nprocess pid=868 memory=2048")
    gpuscope.add_process(868, "训练")
    python("""
        idle, busy = gpuscope.sample().gpus
        assert (idle.busy_percent, idle.reason("busy_percent"), idle.processes) == (0, None, [])
        assert (busy.fan_percent, busy.reason("fan_percent")) == (None, "not_supported")
        assert (busy.sm_active_percent, busy.reason("sm_active_percent")) == (None, "not_requested")
        assert [(p.pid, p.name, p.foreign_pid) for p in busy.processes] == [(868, "训练", False)]
        assert isinstance(raised(lambda: busy.bussy), AttributeError)
        assert {"busy_percent", "reason"} <= set(dir(busy))
        assert pickle.loads(pickle.dumps(busy)) == busy
        assert gpuscope.sample(gpus=1, window=0.11).gpus[0].sm_active_percent == 0.8
        with gpuscope.System(["encoder", "busy"], gpus=[1]) as system:
            assert system.sample().gpus[0]["encoder_percent"] == 4
        assert "closed" in str(raised(system.sample))
        assert gpuscope.Sampler(0.05).latest().gpus[1].own_memory_bytes == 0
        assert "Did you mean 'busy'" in str(raised(lambda: gpuscope.sample("bussy")))
        assert isinstance(raised(lambda: gpuscope.Sampler(-1)), ValueError)
    """)


def test_without_a_driver_nothing_raises(gpuscope, python):
    gpuscope.without_driver()
    python("""
        assert (gpuscope.sample().gpus, gpuscope.sample().problems[0].code) == ([], "driver_not_loaded")
        assert gpuscope.sample(demo=True).replay
        with gpuscope.measure() as block:
            pass
        assert block.summary.gpus == [] and block.summary.problems
    """)


def test_a_replay_says_when_it_has_ended(gpuscope, python):
    gpuscope.run("record", "-o", "three.jsonl", "--interval", "10ms", "--count", "3")
    python("""
        replay = gpuscope.System(replay="three.jsonl")
        assert [replay.sample() and replay.finished for _ in range(3)] == [False, False, True]
        assert not gpuscope.System().finished
    """)


def test_cards_and_launches_leave_cuda_alone(gpuscope, python):
    cuda_calls = gpuscope.log_cuda_calls()
    python("""
        (card,) = gpuscope.properties().gpus
        assert (card.compute_capability, card.limits.max_threads_per_sm) == ("9.0", 2048)
        assert gpuscope.spec("Quadro K4000")[0].architecture == "Kepler"
        assert "GeForce RTX 4090" in raised(lambda: gpuscope.spec("RTX 4091")).suggestions
        assert isinstance(raised(lambda: gpuscope.spec("RTX 4091")), ValueError)
        verdict = gpuscope.plan("4090", block=(32, 16), registers=162)
        assert (verdict.fits, verdict.max_block, verdict.violations[0].asked) == (False, 384, 86016)
        assert gpuscope.plan(block=256, work=1000, per_thread=2).grid == [2, 1, 1]
        assert gpuscope.plan(block=(16, 16), work=(100, 33)).grid == [7, 3, 1]
        assert [warning.code for warning in gpuscope.plan("GT 730").warnings] == ["other_cards"]
    """)
    assert cuda_calls() == []


def test_a_child_is_told_and_can_start_afresh(python):
    python("""
        system = gpuscope.System()
        system.sample()
        if os.fork() == 0:
            told = system.sample().gpus[0].reason("busy_percent") == "forked"
            system.close()
            os._exit(0 if told and gpuscope.sample().gpus[0].busy_percent == 0 else 1)
        assert os.wait()[1] == 0
    """)


def test_pick_reserves_until_closed_and_waiting_can_be_interrupted(gpuscope, python):
    gpuscope.machine("gpu\nbusy 90\ngpu")
    python("""
        with gpuscope.pick(min_free="1G") as picked:
            assert picked.cuda_visible_devices == picked.gpus[0].uuid and picked.gpus[0].index == 1
            assert "90% busy" in str(raised(gpuscope.pick))
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            assert isinstance(raised(lambda: gpuscope.pick(wait=math.inf)), KeyboardInterrupt)
        assert gpuscope.pick().gpus[0].index == 1
    """)


def test_measure_counts_its_own_memory_even_when_the_block_raises(python):
    python("""
        def fail():
            global block
            with gpuscope.measure(0.01) as block:
                assert isinstance(raised(lambda: block.summary), RuntimeError)
                raise KeyError

        with open(os.environ["STAND_IN_NVML"], "w") as machine:
            machine.write(f"gpu\\nbusy 80\\nprocess pid={os.getpid()} memory=4096\\nprocess pid=1 memory=1")
        del os.environ["GPUSCOPE_ROOT"]
        assert isinstance(raised(fail), KeyError)
        (gpu,) = block.summary.gpus
        assert (gpu.peak_busy_percent, gpu.own_peak_memory_bytes) == (80, 4096)
    """)


def test_results_print_as_tables(gpuscope, python):
    gpuscope.machine("gpu\nbusy 80\nprocess pid=868 memory=2048")
    gpuscope.add_process(868, "训练")
    python("""
        with gpuscope.measure(0.01) as block:
            pass
        lines = str(block.summary).splitlines()
        assert lines[0].startswith("Wall time") and lines[2].startswith("GPU 0  NVIDIA H100"), lines
        assert lines[4].split() == ["Busy", "80%", "80%"], lines
        assert repr(block.summary).startswith("Summary({'schema': 1")
        assert "训练" in str(gpuscope.sample()) and "{" not in str(gpuscope.sample())
        assert "Multiprocessors (SMs)" in str(gpuscope.properties())
        assert "Verdict      does not fit" in str(gpuscope.plan("4090", block=512, registers=162))
        assert "not a summary" in str(raised(lambda: str(gpuscope.Summary({"schema": 1}))))
    """)


def test_a_plan_has_its_only_kernels_verdict_at_the_top(python):
    python(f"""
        small = gpuscope.plan("H100 SXM", block=100, grid=4, work=1e6, sm_count=132)
        codes = [warning.code for warning in small.kernels[0].warnings]
        assert codes == ["partial_warp", "work_not_covered", "grid_too_small"]
        assert (small.block, small.compute_capability, small.gpu.sm_count) == ([100, 1, 1], "9.0", 132)
        assert small.waves == small.kernels[0].waves == 4 / 16 / 132
        suggested = gpuscope.plan("9.0")
        assert (suggested.block, suggested.kernels[0].block) == (None, [256, 1, 1])
        several = gpuscope.plan("9.0", file={str(SOURCE / "tests/data/reports/ptxas.txt")!r})
        assert (several.fits, several.occupancy_percent, len(several.kernels)) == (True, None, 4)
    """)


def test_what_cannot_be_planned_is_bad_input(python):
    python("""
        for options, cause in [
            (dict(gpu="RTX 4091"), "RTX 4090"),
            (dict(gpu="9.0", file="absent.log"), "absent.log"),
            (dict(gpu="9.0", sm_count=0), "SMs"),
            (dict(gpu="9.0", work=9, grid=1, per_thread=0), "at least 1"),
            (dict(gpu="9.0", gpus=0), "together"),
            (dict(gpus=7), "7"),
        ]:
            error = raised(lambda: gpuscope.plan(**options))
            assert isinstance(error, ValueError) and cause in str(error), (options, error)
        assert "a string, not 4090" in str(raised(lambda: gpuscope.plan(4090)))
    """)


def test_a_comma_separates_cards_or_belongs_to_a_name(python):
    python("""
        assert [model.query for model in gpuscope.spec("10de:2684,8.6")] == ["10de:2684", "8.6"]
        assert gpuscope.spec("NVIDIA A100, 80GB")[0].chip == "GA100" and gpuscope.spec("4090,")[0].chip == "AD102"
        error = pickle.loads(pickle.dumps(raised(lambda: gpuscope.spec("8.6,RTX 4091"))))
        assert (error.query, error.document["matches"][0]["name"]) == ("RTX 4091", "sm_86")
    """)
