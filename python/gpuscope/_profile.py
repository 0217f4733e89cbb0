"""Which kernels take a block's time, and why the GPU waits."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from ._jobs import Finding, GpuSummary, running
from ._native import Names, drawn
from ._record import Problem, Record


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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the JSON that `gpuscope report` shows and compares."""
        Path(path).write_text(json.dumps(dict(self), indent=2) + "\n", encoding="utf-8")

    def __str__(self) -> str:
        return drawn("profile", self)

    def _keep(self, document: Mapping[str, Any]) -> None:
        self._document = document


class _Unfinished(Mapping[str, Any]):
    """A profile's document while its block runs."""

    def _refuse(self, *_: object) -> NoReturn:
        raise RuntimeError("the profile is ready when the `with` block has ended")

    __getitem__ = __iter__ = __len__ = _refuse


@contextmanager
def profile(
    interval: float = 0.2,
    *,
    gpus: Names | None = None,
    trace: str | os.PathLike[str] | None = None,
    delay: float = 0,
    duration: float | None = None,
) -> Iterator[Profile]:
    """Profiles a block as `gpuscope profile` does a command. The profile is filled in when the block ends.

    The end waits for the work of this thread's CUDA context; wait for any other inside the block. Tracing starts after
    `delay` seconds, and lasts at most `duration`. `trace` is a file for a timeline that Perfetto opens.
    Without CUDA or CUPTI the block still runs, `complete` is false, and `problems` says why. Profiles do not nest.
    """
    result = Profile(_Unfinished())
    options = {"id": gpus, "trace": trace, "delay": delay, "duration": duration}
    with running("profiler", interval, options, result._keep):
        yield result
