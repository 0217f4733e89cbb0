"""Whether each card is healthy, and as fast as it should be."""

from collections.abc import Callable, Iterable

from ._native import Names, drawn, followed_document, program_path, settings
from ._record import Problem, Record


class BenchFinding(Record):
    code: str
    status: str
    message: str
    remedy: str


class _Conditions(Record):
    mean_sm_clock_mhz: float | None
    peak_power_watts: float | None
    peak_temperature_celsius: float | None
    throttle_reasons: list[str] | None


class BenchTest(_Conditions):
    """It has one of the four figures, and the others are None."""

    name: str
    status: str
    bytes_per_second: float | None
    operations_per_second: float | None
    seconds: float | None
    tested_bytes: int | None
    peak_bytes_per_second: float | None
    peak_operations_per_second: float | None
    percent_of_peak: float | None
    message: str
    cause: str | None
    speed_judged: bool
    wrong_results: int | None


class BenchPoint(_Conditions):
    seconds: float
    operations_per_second: float | None


class BenchGpu(_Conditions):
    index: int
    name: str
    uuid: str | None
    verdict: str
    in_use: bool
    speed_not_judged: str | None
    findings: list[BenchFinding]
    pcie_generation: int | None
    pcie_width_lanes: int | None
    tests: list[BenchTest]
    burn_in: list[BenchPoint]

    def test(self, name: str) -> BenchTest:
        """The result of one test, such as "fp32". KeyError if it was not asked for."""
        return {test.name: test for test in self.tests}[name]


class BenchResult(Record):
    """Printing it gives the command's table."""

    complete: bool
    wall_seconds: float
    gpus: list[BenchGpu]
    notes: list[str]
    problems: list[Problem]

    def __str__(self) -> str:
        return drawn("bench", self)


class BenchProgress(Record):
    test: str | None
    share: float
    seconds_left: float | None
    temperature_celsius: float | None
    wrong_results: int


def bench(
    gpus: Names | None = None,
    *,
    only: str | Iterable[str] | None = None,
    duration: float | None = None,
    force: bool = False,
    timeout: float | None = None,
    progress: Callable[[BenchProgress], object] | None = None,
) -> BenchResult:
    """Loads each GPU for a few seconds, as `gpuscope bench` does, whose options the keywords are. Times are in seconds.

    The loads run in processes of their own, so CUDA does not start in this one. A faulty or busy GPU raises nothing:
    see its `verdict`. `progress` is called on this thread. Ctrl-C, or an exception from `progress`, ends the loads.
    """
    values = {"id": gpus, "only": only, "duration": duration, "force": force, "timeout": timeout}
    options = settings("options", values | {"worker": program_path()})
    show = None if progress is None else lambda latest: progress(BenchProgress(latest))
    return BenchResult(followed_document("bench", options, show))
