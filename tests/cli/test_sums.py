"""Time, means, energy and processes in recordings that are not one tidy run."""

import csv
import io
import json
import re
import subprocess

import pytest
from program import wait_until
from recordings import GIB, read, sample, save

DAY = 86400


def report(gpuscope, samples):
    return gpuscope.json("report", save(gpuscope, samples))


def figures(gpuscope, samples, *keys):
    gpu = report(gpuscope, samples)["gpus"][0]
    return tuple(gpu[key] for key in keys)


def by_time(*runs):
    return sorted((line for run in runs for line in run), key=lambda line: line["time"])


ORDERS = {
    "by time": by_time,
    "joined": lambda *runs: [line for run in runs for line in run],
    "the last first": lambda *runs: [line for run in runs[::-1] for line in run],
}
every_order = pytest.mark.parametrize("mix", ORDERS.values(), ids=ORDERS)


@every_order
@pytest.mark.parametrize("with_counter", [True, False])
def test_overlapping_runs_count_once_and_are_drawn_without_gaps(gpuscope, mix, with_counter):
    def run(name, start):
        times = [start + t for t in range(41)]
        counter = [{"energy_joules": 600 * t} if with_counter else {} for t in times]
        return [sample(t, run=name, busy_percent=90, power_watts=600, **c) for t, c in zip(times, counter, strict=True)]

    samples = mix(run("a", 0), run("b", 20.5))
    keys = "covered_seconds", "in_use_seconds", "gaps", "energy_joules", "energy_is_estimate"
    assert figures(gpuscope, samples, *keys) == (60.5, 60.5, 0, 36300, not with_counter)
    assert re.search("Busy .* ▇{44}\n", gpuscope.run("report", save(gpuscope, samples)).stdout)


@every_order
def test_a_figure_that_only_one_run_read_is_kept(gpuscope, mix):
    plain = [sample(t, power_watts=100) for t in range(21)]
    full = [sample(t + 0.5, run="b", busy_percent=40, sm_active_percent=30) for t in range(11)]
    keys = "mean_busy_percent", "in_use_sm_active_percent", "in_use_seconds", "energy_joules"
    assert figures(gpuscope, mix(plain, full), *keys) == (40, 30, 10, 2000)


@every_order
def test_first_and_last_go_by_time(gpuscope, mix):
    def run(name, start, loads, **readings):
        return [sample(start + t, run=name, busy_percent=busy, **readings) for t, busy in enumerate(loads)]

    first = run("a", 0, [0] * 11 + [100] * 5, memory_used_bytes=1)
    last = run("b", 100, [100] * 6 + [0] * 10, memory_used_bytes=2, state="lost")
    assert figures(gpuscope, mix(first, last), "in_use_seconds", "start_memory_bytes", "state") == (10, 1, "lost")


@every_order
def test_time_in_use_spans_more_bursts_than_are_kept(gpuscope, mix):
    def run(number):
        times = range(number * 1000, number * 1000 + 700)
        return [sample(t, run=str(number), busy_percent=100 * (t % 2) * (100 < t < 2600)) for t in times]

    specks = 2 * 18 * 2  # At each end, the 18 bursts that are under 2% of the work.
    assert figures(gpuscope, mix(run(0), run(2), run(1)), "in_use_seconds") == (599 + 699 + 599 - specks,)


@every_order
def test_the_parts_of_a_rotated_run_join_up(gpuscope, mix):
    whole = [sample(t, busy_percent=t, energy_joules=300 * t) for t in range(30)]
    keys = "covered_seconds", "gaps", "mean_busy_percent", "energy_joules"
    assert figures(gpuscope, mix(whole[:10], whole[10:20], whole[20:]), *keys) == (29, 0, 14.5, 8700)


def test_more_gaps_than_are_remembered_alter_no_sum(gpuscope):
    short = [sample(10 * n + t, run=f"r{n}", power_watts=100) for n in range(2500) for t in (0, 1)]
    keys = "covered_seconds", "gaps", "energy_joules"
    assert figures(gpuscope, short, *keys) == (2500, 2499, 250_000)
    long = [sample(100 * t, power_watts=100) for t in range(251)]
    assert figures(gpuscope, short + long, *keys) == pytest.approx((25_000, 0, 2_500_000))


STEADY = [5e8 + 330 * t for t in range(11)]
COUNTERS = {  # Power reads 300 W, and the counter grows by 330.
    "steady": (STEADY, 3300, False),
    "a blink": ([*STEADY[:5], 0, *STEADY[6:]], 3300, False),
    "a long blink": ([*STEADY[:3], 0, 0, 0, 0, *STEADY[7:]], 3300, False),
    "a blink of a young counter": ([330 * t * (t != 3) for t in range(11)], 3300, False),
    "a blink upwards": ([*STEADY[:5], 1.8e16, *STEADY[6:]], 3300, False),
    "unknown for a while": ([*STEADY[:4], None, None, *STEADY[6:]], 3300, False),
    "a blink at the start": ([0, *STEADY[1:]], 3270, True),
    "a blink at the end": ([*STEADY[:10], 9e9], 3270, True),
    "a reset": ([*STEADY[:5], *(330 * t for t in range(6))], 3270, True),
    "a wrap": ([(2**32 / 1000 - 1000 + 330 * t) % (2**32 / 1000) for t in range(11)], 3270, True),
    "a jump that stays": ([value + 1e5 * (t > 4) for t, value in enumerate(STEADY)], 3270, True),
    "stuck": ([7] * 11, 3000, True),
    "moving in steps": ([5e8 + 660 * (t // 2) for t in range(11)], 3300, False),
    "read at the ends, and reset between": ([50, *[None] * 9, 90], 3000, True),
}


@pytest.mark.parametrize("name", COUNTERS)
def test_only_counter_steps_that_power_explains_are_believed(gpuscope, name):
    counter, joules, is_estimate = COUNTERS[name]
    samples = [sample(t, power_watts=300, power_limit_watts=700, energy_joules=j) for t, j in enumerate(counter)]
    assert figures(gpuscope, samples, "energy_joules", "energy_is_estimate") == (joules, is_estimate)


def test_a_counter_is_believed_where_power_readings_missed_the_load(gpuscope):
    samples = [sample(60 * t, power_watts=15, power_limit_watts=450, energy_joules=440 * 60 * t) for t in range(3)]
    assert figures(gpuscope, samples, "energy_joules", "energy_is_estimate") == (52800, False)


def test_a_stuck_counter_without_power_is_unknown(gpuscope):
    assert figures(gpuscope, [sample(t, energy_joules=0) for t in range(9)], "energy_joules") == (None,)


def cron(count, seconds=60, start=0):
    return [sample(start + seconds * n, run=f"cron{n}", busy_percent=100) for n in range(count)]


@every_order
@pytest.mark.parametrize(
    ("lone", "lone_seconds"),
    [
        (cron(1440), DAY),
        (cron(24, 3600), DAY),
        (cron(1), 1),
        (cron(3, DAY // 3), 3),
        (cron(10, start=DAY - 300), 300),  # The run covers half of them.
    ],
)
def test_lone_samples_stand_for_the_time_between_them(gpuscope, mix, lone, lone_seconds):
    run = [sample(DAY + t, busy_percent=0) for t in range(301)]
    mean, covered = figures(gpuscope, mix(lone, run), "mean_busy_percent", "covered_seconds")
    assert (mean, covered) == (pytest.approx(100 * lone_seconds / (lone_seconds + 300), abs=0.01), 300)


@every_order
@pytest.mark.parametrize(("count", "seconds"), [(1440, DAY), (9, 0)])
def test_a_schedule_of_lone_samples_has_energy(gpuscope, mix, count, seconds):
    lone = [sample(60 * n, run=str(n), power_watts=300) for n in range(count)]
    run = [sample(2 * DAY + t, power_watts=100, energy_joules=100 * t) for t in range(3)]
    expected = (300 * seconds + 200, seconds > 0)
    assert figures(gpuscope, mix(lone, run), "energy_joules", "energy_is_estimate") == expected


def test_samples_that_pauses_cut_off_are_no_schedule(gpuscope):
    def night(day):
        times = [0, *range(28800, 28900)]
        return [sample(day * DAY + t, run=str(day), busy_percent=100 * (t == 0)) for t in times]

    assert figures(gpuscope, [line for day in range(12) for line in night(day)], "mean_busy_percent") == (1,)


def test_a_short_run_among_lone_samples_is_named_and_not_judged(gpuscope):
    samples = cron(100) + [sample(DAY + t, busy_percent=30) for t in range(11)]
    assert figures(gpuscope, samples, "lone_samples", "findings") == (100, [])
    assert "100 lone samples" in gpuscope.run("report", save(gpuscope, samples)).stdout


@pytest.mark.parametrize(
    ("times", "covered"),
    [
        ([0, *range(28800, 28810)], 9),
        ([0, 28800, *range(57600, 57610)], 9),
        ([0, 20000, 40000, *range(60000, 60010)], 9),
        ([0, 1, 2, *range(20000, 120001, 20000), 120001], 3),
        ([0, 600, 601, 602], 2),
        ([0, 1, 28800], 1),
        ([0, 28800], 0),
        ([0, 60, 60.25], 60.25),  # The last step is cut short where a command ends.
        ([0, 28800, 57600, 86400], DAY),
    ],
)
def test_a_pause_is_found_at_the_start_of_a_run_too(gpuscope, times, covered):
    assert figures(gpuscope, [sample(t, busy_percent=1) for t in times], "covered_seconds") == (covered,)


def test_a_clock_that_is_set_forward_takes_no_time_from_other_runs(gpuscope):
    without_battery = [sample(t, clock_shift=DAY * (t > 5), energy_joules=100 * t) for t in range(11)]
    earlier = [sample(3600 + t, run="b", energy_joules=100 * t) for t in range(11)]
    assert figures(gpuscope, without_battery + earlier, "covered_seconds", "energy_joules") == (20, 2000)


def job(run, start, seconds=9, uptime=None, **process):
    process = {"pid": 7, "name": "python", "user": "ml", "memory_bytes": GIB} | process
    lines = [sample(start + t, run=run, processes=[process]) for t in range(seconds + 1)]
    return lines if uptime is None else [line | {"monotonic_seconds": uptime + t} for t, line in enumerate(lines)]


def spans(gpuscope, samples):
    text = gpuscope.run("report", save(gpuscope, samples), "--rows", "processes").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert report(gpuscope, samples)["process_count"] == len(rows)
    return sorted((row["first_seen"][14:19], row["last_seen"][14:19]) for row in rows)


def nobody(run, second):
    return [sample(second, run=run, processes=[])]


ONE, TWO = [("00:00", "01:09")], [("00:00", "00:09"), ("01:00", "01:09")]
PROCESSES = {
    "the next run": (job("a", 0), job("b", 60), ONE),
    "overlapping runs": (job("a", 0, 69) + nobody("a", 70), job("b", 30.5), ONE),
    "another user": (job("a", 0), job("b", 60, user="eve"), TWO),
    "another user in one run": (job("a", 0), job("a", 60, user="eve"), TWO),
    "another start": (job("a", 0, start_ticks=5), job("a", 60, start_ticks=6), TWO),
    "another container": (job("a", 0, container_id="1f"), job("b", 60, container_id="2e"), TWO),
    "another pod": (job("a", 0, pod="x", pod_namespace="ml"), job("b", 60, pod="y", pod_namespace="ml"), TWO),
    "a pod named late": (job("a", 0, container_id="1f"), job("b", 60, container_id="1f", pod="x"), ONE),
    "gone between": (job("a", 0) + nobody("a", 10), job("b", 60), TWO),
    "not yet there": (job("a", 0), nobody("b", 59) + job("b", 60), TWO),
    "a reboot": (job("a", 0), job("b", 60, uptime=20), TWO),
    "a week later": (job("a", 0), job("b", 7 * DAY + 60), TWO),
    "a week later in one run": (job("a", 0), job("a", 7 * DAY + 60), TWO),
    "a week later with its start": (job("a", 0, start_ticks=5), job("b", 7 * DAY + 60, start_ticks=5), ONE),
}


@every_order
@pytest.mark.parametrize("name", PROCESSES)
def test_a_process_is_a_pid_with_its_user_and_start(gpuscope, mix, name):
    first, second, expected = PROCESSES[name]
    assert spans(gpuscope, mix(first, second)) == expected


def test_a_recording_holds_the_start_of_each_process(gpuscope):
    gpuscope.machine("gpu\n process pid=868 memory=1024")
    gpuscope.add_process(868, "train")
    gpuscope.run("record", "-o", "r", "--count", 1)
    gpuscope.write("proc/868/stat", "868 (train) S 1" + " 0" * 17 + " 5678 0 0\n")
    gpuscope.run("record", "-o", "r", "--count", 1)
    assert [line["gpus"][0]["processes"][0]["start_ticks"] for line in read(gpuscope.folder / "r")] == [1234, 5678]
    assert gpuscope.json("report", "r")["process_count"] == 2


HEALTHY = "\ngpu\n power 300000"


def assert_energy_is_of_the_command(summary):
    # Waiting for the other GPU would add 2 s.
    assert summary["gpus"][-1]["energy_joules"] == pytest.approx(300 * summary["wall_seconds"], abs=300 * 1.2)


@pytest.mark.parametrize("fault", ["hang *", "delay nvmlDeviceGetPowerUsage 2000"])
def test_energy_leaves_out_the_first_wait_for_another_gpu(gpuscope, fault):
    gpuscope.machine(f"gpu\n {fault}" + HEALTHY)
    options = "--timeout", "2.5s", "--interval", "1h", "-o", "-"
    # The first reading is corrected for the wait. A command briefer than the error of that has unknown energy.
    assert_energy_is_of_the_command(json.loads(gpuscope.run("run", "--json", *options, "--", "sleep", "0.3").stdout))


def test_energy_leaves_out_a_wait_for_another_gpu_after_the_command(gpuscope):
    gpuscope.machine("gpu" + HEALTHY)
    log = gpuscope.folder / "calls"
    with gpuscope.start(
        "run", "--json", "--timeout", "2.5s", "--", "sh", "-c", "echo; cat", stdin=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        gpuscope.machine(f"log {log}\ngpu\n hang *" + HEALTHY)
        wait_until(log.exists)
        assert_energy_is_of_the_command(json.loads(process.communicate("")[1]))


def test_a_wait_for_another_gpu_is_no_gap(gpuscope):
    times = [t / 5 for t in range(10)] + [5 + t / 5 for t in range(6)]
    healthy = {"index": 0, "id": "GPU-0", "power_watts": 100}
    samples = [sample(t, healthy, {"index": 1, "state": "unresponsive" if t > 1.7 else "ok"}) for t in times]
    assert figures(gpuscope, samples, "gaps", "energy_joules") == (0, 600)
