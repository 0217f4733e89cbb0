"""`profile` of ten million launches: none is lost, memory stays flat, and the answer comes as soon as for a few."""

from collections.abc import Iterator

from harness import Bench, Figure, resident_mib
from profiled import Job, kept_profile, miscounted, under_profile

NEEDS_GPU = True
TURN = 250_000
LAUNCHES = 10_000_000
# Less than a byte a launch.
GROWTH_MIB = 8


def measure(bench: Bench) -> Iterator[Figure]:
    program = [str(bench.tool("launch_heavy")), "--no-waits"]
    with Job(bench, [], program) as plain:
        plain.ask(TURN)
        untraced = resident_mib(plain.pid, "VmHWM")
    with Job(bench, under_profile(bench, "long"), program) as job:
        sides = {"the program": job.pid, "gpuscope": job.profiler.pid}
        job.ask(TURN)
        early = {side: resident_mib(pid, "VmHWM") for side, pid in sides.items()}
        while job.asked < LAUNCHES:
            job.ask(TURN)
        late = {side: resident_mib(pid, "VmHWM") for side, pid in sides.items()}
        answered = job.finish()
    yield miscounted("ten million", kept_profile(bench, "long"), {"nothing": LAUNCHES})
    yield Figure("from the program's end to the answer", answered, "s", at_most=0.2)
    yield Figure("memory added to the program", late["the program"] - untraced, "MiB", at_most=32)
    for side in sides:
        note = f"from {early[side]:.1f} MiB after {TURN:,} launches"
        yield Figure(f"growth of {side}'s peak memory", late[side] - early[side], "MiB", at_most=GROWTH_MIB, note=note)
