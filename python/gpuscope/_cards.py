"""What a card is."""

from collections.abc import Mapping
from typing import Any

from ._native import FilePath, Names, document_from, drawn, encoded, settings
from ._record import Problem, Record
from ._waiting import interruptible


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


class Board(Record):
    name: str
    memory_bytes: int | None
    memory_type: str | None
    memory_bus_bits: int | None
    peak_memory_bytes_per_second: float | None
    peak_fp32_gflops: float | None
    board_power_watts: float | None


class Model(Board):
    query: str
    chip: str | None
    architecture: str
    compute_capability: str
    sm_count: int | None
    variants: list[Board]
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
    host: dict[str, int | None] | None
    gpus: list[Card]
    problems: list[Problem]

    def __str__(self) -> str:
        return drawn("info", self)


class UnknownModel(LookupError, ValueError):
    """`query` is the first unknown name. `document` is the command's, with every match and every unknown name."""

    def __init__(self, query: str, suggestions: list[str], document: Mapping[str, Any] | None = None) -> None:
        super().__init__(query, suggestions)
        self.document = document
        self.query = query
        self.suggestions = suggestions

    def __str__(self) -> str:
        return f"unknown GPU {self.query!r}" + (f"; similar: {', '.join(self.suggestions)}" if self.suggestions else "")


def properties(
    *,
    gpus: Names | None = None,
    ask_cuda: bool = False,
    timeout: float | None = None,
    replay: FilePath | None = None,
    demo: bool = False,
) -> Inventory:
    """From NVML and the tables. `ask_cuda` starts the CUDA driver for its values, and spoils CUDA in later forks."""
    options = {"id": gpus, "ask-cuda": ask_cuda, "timeout": timeout, "replay": replay, "demo": demo}
    return Inventory(interruptible(lambda: document_from("properties", settings("options", options))))


def spec(query: str) -> list[Model]:
    """The cards that a name, PCI id or compute capability stands for, the common one first. Commas separate several."""
    found = document_from("find_model", encoded(query))
    if found["unknown"]:
        raise UnknownModel(found["unknown"][0]["query"], found["suggestions"], found)
    return [Model(match) for match in found["matches"]]
