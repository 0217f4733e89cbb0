"""`profile`: what it adds to a training step, beside torch.profiler, and what is left of that after --duration."""

import importlib.util
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack

from harness import Bench, Command, Figure, slowdown
from profiled import (
    PROGRAMS,
    Job,
    isolated,
    kept_profile,
    not_checked,
    take_turns,
    traced_before_the_end,
    under_profile,
)

NEEDS_GPU = True
# Two processes of one program differ by a percent or two.
PAIRS = 5
# Long enough for PyTorch to start in all the processes at once.
DURATION_SECONDS = 22


def gpu_bound(bench: Bench, plain: Job, ours: Job, peer: Job) -> Iterator[Figure]:
    alone, traced, beside = take_turns([plain, ours, peer], 6, 12)
    yield Figure("a GPU-bound step: plain", statistics.median(alone), "ms")
    yield slowdown("a GPU-bound step: under torch.profiler", list(zip(alone, beside, strict=True)), None)
    yield slowdown("a GPU-bound step: under gpuscope", list(zip(alone, traced, strict=True)), 1.5)
    answered = ours.finish()
    profile = kept_profile(bench, "training")
    launches = sum(kernel["launches"] for kernel in profile["kernels"])
    yield Figure("its profile is complete", profile["complete"], at_least=1, note=f"{launches} launches")
    yield Figure("from its end to gpuscope's answer", answered, "s", at_most=0.2)
    peer.finish()
    yield Figure("from its end to torch.profiler's table", peer.answer(), "s")


def launch_bound(bench: Bench, plain: list[Job], ended: list[Job], ours: Job) -> Iterator[Figure]:
    *turns, traced = take_turns([*plain, *ended, ours], 3, 20)
    alone = [each for job in turns[:PAIRS] for each in job]
    afterwards = [each for job in turns[PAIRS:] for each in job]
    medians = [f"{statistics.median(job):.2f}" for job in turns]
    note = f"its processes: {', '.join(medians[:PAIRS])}; after --duration: {', '.join(medians[PAIRS:])}"
    yield Figure("a launch-bound step: plain", statistics.median(alone), "ms", note=note)
    yield slowdown("a launch-bound step: under gpuscope", list(zip(alone, traced * PAIRS, strict=True)), None)
    yield slowdown("a launch-bound step: after --duration", list(zip(alone, afterwards, strict=True)), 3)
    fewest = min(traced_before_the_end(bench, f"training-bounded-{pair}", job) for pair, job in enumerate(ended))
    yield Figure("launches traced before --duration ended", fewest, at_least=1)


def measure(bench: Bench) -> Iterator[Figure]:
    if not importlib.util.find_spec("torch"):
        yield not_checked("training steps", "PyTorch is not installed")
        return
    with ExitStack() as stack:
        jobs: list[Job] = []

        def start(profiler: Command, *arguments: str) -> Job:
            program: Command = [sys.executable, PROGRAMS / "training_step.py", *arguments]
            jobs.append(stack.enter_context(Job(bench, profiler, program)))
            return jobs[-1]

        duration = ("--duration", f"{DURATION_SECONDS}s")
        plain, ended = [], []
        for pair in range(PAIRS):
            plain.append(start([], "small"))
            ended.append(start(under_profile(bench, f"training-bounded-{pair}", *duration), "small"))
        untraced_at = time.monotonic() + DURATION_SECONDS + 0.5
        ours = start(under_profile(bench, "training-small"), "small")
        large = (
            start([], "large"),
            start(under_profile(bench, "training"), "large"),
            start([], "large", "torch.profiler"),
        )
        for job in jobs:
            job.ask(1)
        yield from isolated("a GPU-bound step", gpu_bound(bench, *large))
        time.sleep(max(0, untraced_at - time.monotonic()))
        yield from isolated("a launch-bound step", launch_bound(bench, plain, ended, ours))
        for job in jobs:
            job.end_input()  # so that they leave together
