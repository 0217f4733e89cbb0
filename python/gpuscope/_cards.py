"""What a card is, and whether a launch fits it."""

from collections.abc import Sequence

from ._native import Names, document_from, drawn, encoded, settings
from ._record import Problem, Record

Dimensions = int | str | Sequence[int]


class Limits(Record):
    warp_size: int
    max_threads_per_block: int
    max_threads_per_sm: int
    max_blocks_per_sm: int
    registers_per_block: int
    registers_per_sm: int
    shared_bytes_per_block: int
    shared_bytes_per_block_optin: int
    shared_bytes_per_sm: int
    fp32_cores_per_sm: int | None


class Model(Record):
    name: str
    chip: str | None
    architecture: str
    compute_capability: str
    sm_count: int | None
    limits: Limits
    unverified: list[str]


class Card(Record):
    index: int
    cuda_ordinal: int | None
    name: str
    uuid: str | None
    architecture: str | None
    compute_capability: str | None
    sm_count: int | None
    cuda_cores: int | None
    global_memory_bytes: int | None
    memory_free_bytes: int | None
    peak_fp32_gflops: float | None
    peak_memory_bytes_per_second: float | None
    limits: Limits | None
    attributes: dict[str, int]
    sources: dict[str, str]


class Inventory(Record):
    cuda_driver_version: str | None
    cuda_runtime_version: str | None
    gpus: list[Card]
    problems: list[Problem]

    def __str__(self) -> str:
        return drawn("info", self)


class Violation(Record):
    limit: str
    asked: int
    allowed: int
    cuda_error: str | None
    fix: dict[str, object]


class Plan(Record):
    fits: bool
    violations: list[Violation]
    grid: list[int] | None
    blocks_per_sm: int
    occupancy_percent: float
    limited_by: list[str]
    max_block: int
    suggested_block: int


class UnknownModel(LookupError, ValueError):
    def __init__(self, query: str, suggestions: list[str]) -> None:
        super().__init__(query, suggestions)
        self.query = query
        self.suggestions = suggestions

    def __str__(self) -> str:
        return f"unknown GPU {self.query!r}" + (f"; similar: {', '.join(self.suggestions)}" if self.suggestions else "")


def properties(*, gpus: Names | None = None, ask_cuda: bool = False, demo: bool = False) -> Inventory:
    """From NVML and the tables. `ask_cuda` starts the CUDA driver for its values, and spoils CUDA in later forks."""
    return Inventory(document_from("properties", settings("options", {"id": gpus, "ask-cuda": ask_cuda, "demo": demo})))


def spec(query: str) -> list[Model]:
    """The cards that a name, PCI id or compute capability stands for, the common one first."""
    found = document_from("find_model", encoded(query))
    if not found["matches"]:
        raise UnknownModel(query, found["suggestions"])
    return [Model(match) for match in found["matches"]]


def _dimensions(size: Dimensions | None) -> int | str | None:
    return "x".join(map(str, size)) if isinstance(size, Sequence) and not isinstance(size, str) else size


def plan(
    gpu: str | None = None,
    *,
    block: Dimensions | None = None,
    grid: Dimensions | None = None,
    registers: int | None = None,
    static_shared: int | str | None = None,
    dynamic_shared: int | str | None = None,
    shared_opt_in: bool = False,
    work: Dimensions | None = None,
    per_thread: int | None = None,
) -> Plan:
    """Whether a launch fits `gpu` (by default the local one), and its occupancy. It judges what it is given."""
    launch = {
        "block": _dimensions(block),
        "grid": _dimensions(grid),
        "registers": registers,
        "static-shared": static_shared,
        "dynamic-shared": dynamic_shared,
        "shared-opt-in": shared_opt_in,
        "work": _dimensions(work),
        "per-thread": per_thread,
    }
    return Plan(document_from("launch_check", settings("launch", launch), None if gpu is None else encoded(gpu)))
