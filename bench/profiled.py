"""What the profile_ suites share: running a program under a profiler, and timing several such programs in turns."""

import json
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness import SOURCE, Bench, Command, Figure

PROGRAMS = SOURCE / "bench" / "programs"
PATIENCE_SECONDS = 45


def under_profile(bench: Bench, name: str, *options: str) -> Command:
    """What goes before a command. Its profile is kept under that name."""
    kept_path(bench, name).unlink(missing_ok=True)
    return [bench.gpuscope, "profile", "--json", "-o", kept_path(bench, name), *options, "--"]


def kept_path(bench: Bench, name: str) -> Path:
    return bench.keep / f"profile-{name}.json"


def kept_profile(bench: Bench, name: str) -> Any:
    return json.loads(kept_path(bench, name).read_text())


def not_checked(name: str, reason: str) -> Figure:
    return Figure(name, float("nan"), note=f"NOT CHECKED: {reason}")


def isolated(name: str, figures: Iterator[Figure]) -> Iterator[Figure]:
    """A check that breaks becomes a missed figure, so that the checks after it still run."""
    try:
        yield from figures
    except Exception as error:
        yield Figure(f"{name}: it ran", 0, at_least=1, note=f"{type(error).__name__}: {error}"[-3000:])


def problems_of(profile: Any) -> list[str]:
    return [problem["code"] for problem in profile["problems"]]


def miscounted(name: str, profile: Any, expected: Mapping[str, int]) -> Figure:
    """`expected` has launches by a part of the kernel's name. A profile that is not complete counts as a mistake."""
    counted = {
        part: sum(kernel["launches"] for kernel in profile["kernels"] if part in kernel["name"]) for part in expected
    }
    mistakes = sum(abs(counted[part] - launches) for part, launches in expected.items()) + (not profile["complete"])
    note = ", ".join(f"{part} {counted[part]} of {launches}" for part, launches in expected.items())
    if mistakes:
        seen = {kernel["short_name"]: kernel["launches"] for kernel in profile["kernels"][:8]}
        note += f"; saw {seen}; {[problem['message'] for problem in profile['problems']]}"
    return Figure(f"{name}: launches miscounted", mistakes, at_most=0, note=note)


class Job:
    """A program that answers each number with the milliseconds that so many launches or steps took.

    It talks through named pipes, so that it does not matter what a profiler in between does with the standard streams.
    """

    def __init__(self, bench: Bench, profiler: Command, program: Command) -> None:
        folder = Path(tempfile.mkdtemp(dir=bench.scratch))
        questions, answers, self._log = folder / "questions", folder / "answers", folder / "log"
        os.mkfifo(questions)
        os.mkfifo(answers)
        # Opened for both directions, a named pipe does not wait for its other end.
        self._questions = questions.open("r+b", buffering=0)
        self._answers = answers.open("r+b", buffering=0)
        script = folder / "start.sh"
        script.write_text('exec <"$1" >"$2"; shift 2; echo $$; exec "$@"\n')
        with self._log.open("w") as log:
            command: Command = [*profiler, "/bin/sh", script, questions, answers, *program]
            self.profiler = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.pid = int(self.answer())
        self._ended = os.pidfd_open(self.pid)
        self.asked = 0

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        self.end_input()
        try:
            self.profiler.wait(PATIENCE_SECONDS)
        finally:
            self.profiler.kill()
            self._answers.close()
            os.close(self._ended)

    def log(self) -> str:
        """What the profiler printed, and the program's errors."""
        return self._log.read_text(errors="replace")

    def answer(self) -> float:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            given_up = self.profiler.poll() is not None or time.monotonic() > deadline
            if select.select([self._answers], [], [], 0.2)[0]:
                return float(self._answers.readline())
            if given_up:
                self.profiler.terminate()
                raise RuntimeError(f"no answer from {self.profiler.args!r}:\n{self.log()[-2000:]}")

    def ask(self, number: int) -> float:
        self._questions.write(b"%d\n" % number)
        self.asked += number
        return self.answer()

    def end_input(self) -> None:
        self._questions.close()

    def finish(self) -> float:
        """Lets the program end, and gives the seconds from then until its profiler has ended too."""
        profiler_ended = os.pidfd_open(self.profiler.pid)
        self.end_input()
        times = []
        for ended in (self._ended, profiler_ended):
            select.select([ended], [], [], PATIENCE_SECONDS)
            times.append(time.perf_counter())
        os.close(profiler_ended)
        return times[1] - times[0]


def take_turns(jobs: Sequence[Job], number: int, rounds: int) -> list[list[float]]:
    """Each job's milliseconds for one launch or step, round by round, after one round of warming up."""
    for job in jobs:
        job.ask(number)
        # Which core launches changes the speed by more than the targets. The profilers' threads, which are running by
        # now, stay free.
        os.sched_setaffinity(job.pid, {max(os.sched_getaffinity(0))})
    times: list[list[float]] = [[] for _ in jobs]
    for round_number in range(rounds):
        for turn in range(len(jobs)):
            index = (round_number + turn) % len(jobs)
            times[index].append(jobs[index].ask(number) / number)
    return times


def traced_before_the_end(bench: Bench, name: str, job: Job) -> int:
    """Launches in the profile of a job under --duration. With none, tracing never began, and had nothing to undo."""
    job.finish()
    return sum(kernel["launches"] for kernel in kept_profile(bench, name)["kernels"])
