"""Which kernels take a block's time, and why the GPU waits."""

import ctypes
import json
import os
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ._jobs import BlockDocument, Finding, GpuSummary, finished, started
from ._native import FilePath, Handle, Names, call, drawn, encoded
from ._record import Problem, Record
from ._waiting import Task

# Starts and ends of profiles, which may go on after Ctrl-C. The next profile waits for them.
_changes: weakref.WeakSet[Task[Any]] = weakref.WeakSet()


class LaunchShape(Record):
    block: int
    grid: int
    launches: int
    total_seconds: float
    registers: int
    occupancy_percent: float | None
    waves: float | None


class KernelProfile(Record):
    name: str
    short_name: str
    gpu: int
    launches: int
    total_seconds: float
    share_percent: float
    shapes: list[LaunchShape]


class CopyProfile(Record):
    gpu: int
    direction: str
    pageable: bool
    count: int
    bytes: int
    total_seconds: float
    bytes_per_second: float | None


class GpuProfile(GpuSummary):
    traced: bool
    span_seconds: float | None
    kernel_seconds: float | None
    copy_seconds: float | None
    idle_seconds: float | None
    warm_up_seconds: float | None
    launches: int | None
    peak_allocated_bytes: int | None


class Profile(Record):
    """The document of `gpuscope profile --json`. Its lists have the largest time first."""

    complete: bool
    dropped_records: int
    wall_seconds: float
    gpus: list[GpuProfile]
    kernels: list[KernelProfile]
    copies: list[CopyProfile]
    problems: list[Problem]

    @property
    def findings(self) -> list[Finding]:
        """Those of all GPUs: each one's gravest first, in the order of the GPUs."""
        return [finding for gpu in self.gpus for finding in gpu.findings]

    def save(self, path: FilePath) -> None:
        """Writes the JSON that `gpuscope report` shows and compares. A recording or a log there is a ValueError."""
        call("check_profile_path", encoded(os.fsdecode(path)))
        Path(path).write_text(json.dumps(dict(self), indent=2) + "\n", encoding="utf-8")

    def __str__(self) -> str:
        return drawn("profile", self)


def _context_of_this_thread() -> Callable[[], object]:
    """A function that makes this thread's CUDA context current on another. It neither loads nor starts CUDA."""
    context = ctypes.c_void_p()
    try:
        if sys.platform == "win32":
            driver = ctypes.CDLL("nvcuda.dll", winmode=0x800)  # from System32, where the profiler has found it
        else:
            driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
        driver.cuCtxGetCurrent(ctypes.byref(context))
    except (OSError, AttributeError):
        pass
    return lambda: context and driver.cuCtxSetCurrent(context)


@contextmanager
def profile(
    interval: float = 0.2,
    *,
    gpus: Names | None = None,
    trace: FilePath | None = None,
    delay: float = 0,
    duration: float | None = None,
) -> Iterator[Profile]:
    """Profiles a block as `gpuscope profile` does a command. The profile is filled in when the block ends.

    The end waits for the work of this thread's CUDA context; wait for any other inside the block. Tracing starts after
    `delay` seconds, and lasts at most `duration`. `trace` is a file for a timeline that Perfetto opens.
    Without CUDA or CUPTI the block still runs, `complete` is false, and `problems` says why. Profiles do not nest.
    """
    options = {"id": gpus, "trace": trace, "delay": delay, "duration": duration}
    for change in list(_changes):
        change.wait()
    start, document = Task[Handle](), BlockDocument("profile")
    _changes.add(start)
    profiler = start.run(lambda: started("profiler", interval, options))

    def end() -> Task[dict[str, Any]]:
        enter_context = _context_of_this_thread()

        def finish() -> dict[str, Any]:
            enter_context()
            return finished("profiler", profiler)

        ending = Task[dict[str, Any]](delays_exit=True).start(finish)
        _changes.add(ending)
        return ending

    with document.filled_by(end):
        yield Profile(document)
