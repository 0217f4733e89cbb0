"""How busy each GPU is, and who is using it."""

import ctypes
from types import TracebackType
from typing import TypeVar

from ._native import FilePath, Handle, Names, call, contents, drawn, library, milliseconds, settings
from ._record import Problem, Record
from ._waiting import interruptible

Self = TypeVar("Self", bound="Closeable")


class Process(Record):
    pid: int
    foreign_pid: bool
    name: str | None
    user: str | None
    command: str | None
    container_id: str | None
    slurm_job: str | None
    pod: str | None
    pod_namespace: str | None
    memory_bytes: int | None
    busy_percent: float | None


class Instance(Record):
    index: int
    uuid: str
    profile: str
    memory_total_bytes: int | None
    memory_used_bytes: int | None
    memory_free_bytes: int | None
    sm_active_percent: float | None


class Gpu(Record):
    """Any other metric that was asked for is here too: `gpu["encoder_percent"]`."""

    index: int
    id: str
    vendor: str
    name: str
    uuid: str | None
    pci_bus_id: str | None
    driver_version: str | None
    state: str
    busy_percent: float | None
    sm_active_percent: float | None
    memory_busy_percent: float | None
    memory_total_bytes: int | None
    memory_used_bytes: int | None
    memory_free_bytes: int | None
    memory_reserved_bytes: int | None
    own_memory_bytes: int | None
    temperature_celsius: float | None
    fan_percent: float | None
    power_watts: float | None
    power_limit_watts: float | None
    energy_joules: float | None
    throttle_reasons: list[str] | None
    processes: list[Process] | None
    instances: list[Instance] | None


class Snapshot(Record):
    time: str
    host: str
    replay: bool
    gpus: list[Gpu]
    problems: list[Problem]

    def __str__(self) -> str:
        return drawn("status", self)


class Closeable:
    """Holds a native object until close(), the end of a `with` block, or its own collection."""

    _handle: Handle | None = None

    def close(self) -> None:
        # Dropping the handle frees the object, unless a call on another thread keeps it until it returns.
        interruptible(lambda: setattr(self, "_handle", None))

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def _open(self) -> Handle:
        if (handle := self._handle) is None:
            raise ValueError(f"this {type(self).__name__} is closed")
        return handle


def _snapshot_from(function: str, *arguments: object) -> Snapshot:
    snapshot = Handle.made_by("snapshot", function, *arguments)
    return Snapshot(contents(ctypes.c_void_p(library.gpuscope_snapshot_document(snapshot))))


class System(Closeable):
    """The machine's GPUs. Keep it for repeated readings. After a fork, make a new one."""

    def __init__(
        self,
        metrics: Names | None = None,
        *,
        gpus: Names | None = None,
        timeout: float | None = None,
        replay: FilePath | None = None,
        demo: bool = False,
    ) -> None:
        options = settings(
            "options", {"metrics": metrics, "id": gpus, "timeout": timeout, "replay": replay, "demo": demo}
        )
        self._handle = interruptible(lambda: Handle.made_by("system", "system_new", options))

    def sample(self, window: float = 0) -> Snapshot:
        """Rates cover the time since the last sample, or `window` seconds for which this call blocks."""
        return interruptible(lambda: _snapshot_from("system_sample", self._open(), milliseconds(window)))

    @property
    def finished(self) -> bool:
        """Whether a replay has given its last snapshot. From then on sample() repeats it."""
        answer = ctypes.c_int()
        interruptible(lambda: call("system_finished", self._open(), ctypes.byref(answer)))
        return bool(answer.value)


class Sampler(Closeable):
    """Polls every `interval` seconds on a native thread. By default it reads busy, memory and own memory."""

    def __init__(
        self, interval: float = 1, metrics: Names | None = None, *, gpus: Names | None = None, demo: bool = False
    ) -> None:
        options = settings("options", {"metrics": metrics, "id": gpus, "demo": demo})
        self._handle = interruptible(lambda: Handle.made_by("sampler", "sampler_new", milliseconds(interval), options))

    def latest(self) -> Snapshot:
        """It never waits for a driver."""
        return _snapshot_from("sampler_latest", self._open())


def sample(
    metrics: Names | None = None,
    *,
    gpus: Names | None = None,
    window: float = 0,
    timeout: float | None = None,
    replay: FilePath | None = None,
    demo: bool = False,
) -> Snapshot:
    """One reading, as the `gpuscope` command takes it."""
    options = {"metrics": metrics or None, "id": gpus, "timeout": timeout, "replay": replay, "demo": demo}
    return interruptible(lambda: _snapshot_from("sample", settings("options", options), milliseconds(window)))
