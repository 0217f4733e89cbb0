"""What watching a busy GPU once a second costs: top beside its peers and a bare NVML process, all at the same time."""

import fcntl
import os
import re
import select
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack

from harness import Bench, Command, Figure, cpu_ms, resident_mib

NEEDS_GPU = True
SETTLE_SECONDS = 5
WATCH_SECONDS = 15  # A whole number of top's five-second cycles.
COLUMNS, ROWS = 120, 40


class Watcher:
    """A program on a terminal of its own."""

    def __init__(self, command: Command) -> None:
        self.terminal, inner = os.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        env = os.environ | {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
        try:
            self.process = subprocess.Popen(command, stdin=inner, stdout=inner, stderr=inner, env=env)
        finally:
            os.close(inner)
        self.output = b""

    def text(self) -> str:
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", " ", self.output.decode(errors="replace"))

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


def keep_reading(watchers: Mapping[str, Watcher], seconds: float) -> None:
    """A terminal that nobody reads would block its program, and flatter it."""
    terminals = {watcher.terminal: watcher for watcher in watchers.values()}
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        for terminal in select.select(list(terminals), [], [], left)[0]:
            try:
                terminals[terminal].output += os.read(terminal, 1 << 16)
            except OSError:
                del terminals[terminal]


def compare(commands: Mapping[str, Command]) -> Iterator[Figure]:
    """`commands` holds "top" and "floor"; the rest are peers."""
    with ExitStack() as stack:
        watchers = {}
        for name, command in commands.items():
            watchers[name] = Watcher(command)
            stack.callback(watchers[name].close)
        keep_reading(watchers, SETTLE_SECONDS)
        cpu_before = {name: cpu_ms(watcher.process.pid) for name, watcher in watchers.items()}
        bytes_before = len(watchers["top"].output)
        keep_reading(watchers, WATCH_SECONDS)
        cpu = {name: (cpu_ms(each.process.pid) - cpu_before[name]) / WATCH_SECONDS for name, each in watchers.items()}
        ended = {name: each.text()[-600:] for name, each in watchers.items() if each.process.poll() is not None}
        memory = {name: resident_mib(each.process.pid) for name, each in watchers.items() if name not in ended}
        written = (len(watchers["top"].output) - bytes_before) / WATCH_SECONDS
        shown = watchers["top"].text()

    yield Figure("watchers that ended early", len(ended), at_most=0, note=str(ended) if ended else "")
    saw_load = "SM active" in shown and re.search(r"(9\d|100)%", shown) is not None
    yield Figure("top missed the load", int(not saw_load), at_most=0, note="" if saw_load else shown[:1500])
    yield Figure("top CPU", cpu["top"], "ms/s", at_most=1.5, note=f"{COLUMNS}x{ROWS}, over {WATCH_SECONDS} s")
    yield Figure("top output", written, "bytes/s")
    for name, mib in memory.items():
        yield Figure(f"{name} memory", mib, "MiB")
        if name not in ("top", "floor"):
            yield Figure(f"{name} CPU", cpu[name], "ms/s", at_least=cpu["top"], note="top must take less")
    if "top" in memory and "floor" in memory:
        yield Figure("top memory above the floor", memory["top"] - memory["floor"], "MiB", at_most=4)


def measure(bench: Bench) -> Iterator[Figure]:
    with bench.load("fp32", hold_mib=2048):
        yield from compare(
            {
                "top": [bench.gpuscope, "top", "--theme", "dark"],
                "floor": [bench.tool("nvml_floor"), "--hold"],
                "nvidia-smi -l 1": ["nvidia-smi", "-l", "1"],
                "gpustat": [sys.executable, "-m", "gpustat", "-i", "1"],
                "nvitop": [sys.executable, "-m", "nvitop", "--monitor", "--interval", "1"],
            }
        )
