"""The package's C library and program. ctypes lets other threads run during every call."""

import ctypes
import json
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ._waiting import POLL_SECONDS, SECONDS_TO_STOP, Task, on_main_thread

_FILE = {"win32": "gpuscope_c.dll", "darwin": "libgpuscope_c.dylib"}.get(sys.platform, "libgpuscope_c.so")
library = ctypes.CDLL(str(Path(__file__).with_name(_FILE)))
library.gpuscope_version.restype = library.gpuscope_last_error.restype = ctypes.c_char_p
library.gpuscope_snapshot_document.restype = ctypes.c_void_p

_ERRORS: dict[int, type[Exception]] = {-1: ValueError, -2: MemoryError}
# Freeing these waits for a driver, a compiler or ssh.
_SLOW_TO_FREE = ("system", "sampler", "hosts", "meter", "profiler", "tuning")
_KeepGoing = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
FilePath = str | os.PathLike[str]
Names = str | int | Iterable[str | int]


def version() -> str:
    return str(library.gpuscope_version().decode())


def call(function: str, *arguments: object) -> None:
    status = getattr(library, f"gpuscope_{function}")(*arguments)
    if status < 0:
        raise _ERRORS.get(status, RuntimeError)(library.gpuscope_last_error().decode(errors="replace"))


def _free(kind: str, pointer: ctypes.c_void_p) -> None:
    free: Callable[[ctypes.c_void_p], None] = getattr(library, f"gpuscope_{kind}_free")
    if kind in _SLOW_TO_FREE and pointer and on_main_thread():
        # Python ignores a KeyboardInterrupt in a finalizer, so a hung driver must not hold one up.
        Task[None]().start(lambda: free(pointer)).wait(0.1)
    else:
        free(pointer)


class Handle:
    """Owns one object of the C library. ctypes passes it as its pointer."""

    def __init__(self, kind: str) -> None:
        self._pointer = ctypes.c_void_p()
        self._free = weakref.finalize(self, _free, kind, self._pointer)
        # At exit a daemon thread may still be inside a call, and the system frees everything anyway.
        self._free.atexit = False

    @classmethod
    def made_by(cls, kind: str, function: str, *arguments: object) -> "Handle":
        handle = cls(kind)
        call(function, *arguments, handle.as_result())
        return handle

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        return self._pointer

    def as_result(self) -> object:
        return ctypes.byref(self._pointer)

    def free(self) -> None:
        self._free()


def encoded(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"expected a string, not {text!r}")
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL")
    return text.encode(errors="surrogateescape")


def milliseconds(seconds: float) -> ctypes.c_uint32:
    if not 0 <= seconds * 1000 < 2**32:
        raise ValueError(f"{seconds} is not a number of seconds from 0 to 49 days")
    return ctypes.c_uint32(round(seconds * 1000))


def _spelling(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(str, value))
    return f"{value:f}" if isinstance(value, float) else str(value)


def settings(kind: str, values: Mapping[str, object]) -> Handle:
    """Options or a launch, with each value that is not None."""
    handle = Handle.made_by(kind, f"{kind}_new")
    for name, value in values.items():
        if value is not None:
            call(f"{kind}_set", handle, encoded(name), encoded(_spelling(value)))
    return handle


def set_preprocessor(
    kind: str, handle: Handle, include: FilePath | Iterable[FilePath], define: Mapping[str, object] | None
) -> None:
    """A source's -I and -D, for a launch or a tuning."""
    if define and not isinstance(define, Mapping):
        raise TypeError("define is a dict, such as {'TILE': 16}")
    for folder in [include] if isinstance(include, str | os.PathLike) else include:
        call(f"{kind}_set", handle, b"include", encoded(os.fsdecode(folder)))
    for name, value in (define or {}).items():
        spelling = int(value) if isinstance(value, bool) else value
        call(f"{kind}_set", handle, b"define", encoded(name if value is None else f"{name}={spelling}"))


def contents(document: Handle | ctypes.c_void_p) -> Any:
    text = ctypes.c_char_p()
    call("document_json", document, ctypes.byref(text))
    return json.loads(text.value or b"")


def document_from(function: str, *arguments: object) -> Any:
    return contents(Handle.made_by("document", function, *arguments))


def followed_document(
    function: str,
    handle: Handle,
    show: Callable[[Any], object] | None,
    on_start: Callable[[Task[Any]], None] | None = None,
) -> Any:
    """The document of a call that reports its progress, which `show` gets on this thread.

    The call runs on another thread, so that Ctrl-C reaches this one. Its processes die with that thread.
    """
    stopped = threading.Event()
    latest = shown = None

    def keep_going(_context: int, document: int) -> bool:
        nonlocal latest
        if show is not None:
            latest = contents(ctypes.c_void_p(document))
        return not stopped.is_set()

    task = Task[Any]()
    try:
        task.start(lambda: document_from(function, handle, _KeepGoing(keep_going), None))
        if on_start is not None:
            on_start(task)
        done = False
        while not done:
            done = task.wait(POLL_SECONDS)
            if show is not None and latest != shown:
                shown = latest
                show(shown)
    finally:
        stopped.set()
        task.wait(SECONDS_TO_STOP)
    return task.result()


def program_path() -> Path:
    """The package's own copy of the `gpuscope` command, which is of the same release as its library."""
    return Path(__file__).with_name("gpuscope.exe" if sys.platform == "win32" else "gpuscope")


def drawn(kind: str, document: Mapping[str, Any]) -> str:
    """The table that the command prints for a document. app/commands/draw.cpp lists the kinds."""
    command = [os.fspath(program_path()), "draw", kind]
    result = subprocess.run(
        command, input=json.dumps(dict(document)), capture_output=True, encoding="utf-8", check=False
    )
    if result.returncode != 0:
        raise RuntimeError(result.stderr.strip() or f"{command[0]} ended with status {result.returncode}")
    return result.stdout.strip("\n")
