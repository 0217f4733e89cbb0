"""gpuscope.exe under Wine, on a made-up machine. .ci/windows prepares the prefix and the environment."""

import os
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))

from program import BUILD, SOURCE, Program, wait_until

__all__ = ["BUILD", "SOURCE", "wait_until"]

CUPTI = BUILD / "stand-ins" / "cupti64_2025.3.1.dll"
GIB = 1 << 30
RADEON = {
    "name": "AMD Radeon RX 7900 XTX",
    "luid": 0xA1,
    "vendor": 0x1002,
    "device": 0x744C,
    "bus": 3,
    "dedicated": 24 * GIB,
    "shared": 16 * GIB,
    "budget": 23 * GIB,
}
# At the address of the stand-in NVML's first GPU.
NVIDIA = RADEON | {"name": "NVIDIA by DXGI", "luid": 0xB2, "vendor": 0x10DE, "device": 0x2330, "bus": 0x10}


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def row(kind, /, **cells):
    return "\t".join([kind, *(f"{key}={value}" for key, value in cells.items())])


def instance(adapter, pid=None):
    return ("" if pid is None else f"pid_{pid}_") + f"luid_0x00000000_0x{adapter['luid']:08X}_phys_0"


def engine(adapter, pid, number, kind, percent, **more):
    return row("engine", name=f"{instance(adapter, pid)}_eng_{number}_engtype_{kind}", value=percent, **more)


def card(adapter, used=GIB):
    return row("adapter", **adapter) + "\n" + row("adapter_dedicated", name=instance(adapter), value=used)


def holds(adapter, pid, size):
    return row("process_dedicated", name=instance(adapter, pid), value=size)


class WindowsProgram(Program):
    """Starts with one H100 that only NVML knows, as a card in TCC mode is."""

    def __init__(self, folder):
        # The stand-ins' files stay outside the working folder: they open them in the ANSI code page.
        super().__init__(folder)
        self.folder = folder / "显卡 測試"
        self.folder.mkdir()
        self.path = "wine"
        self.exe = BUILD / "gpuscope.exe"
        del self.env["GPUSCOPE_ROOT"], self.env["LD_LIBRARY_PATH"]
        self.env |= {name: value for name, value in os.environ.items() if name.startswith("WINE")}
        self.env["STAND_IN_WINDOWS"] = str(folder / "windows.txt")
        self.env["GPUSCOPE_CUPTI"] = windows_path(CUPTI)
        self.windows()

    def windows(self, *lines):
        """Describes the adapters and counters (see tests/stand_ins/README.md), also while the program runs."""
        draft = self.folder / "windows.draft"
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8")
        draft.replace(self.env["STAND_IN_WINDOWS"])

    def override(self, setting):
        """`pdh=b` takes Wine's own library in place of the stand-in, and `nvml=` none at all."""
        self.env["WINEDLLOVERRIDES"] += ";" + setting

    def run(self, *arguments, **options):
        return super().run(self.exe, *arguments, **options)

    def start(self, *arguments, **options):
        return super().start(self.exe, *arguments, **options)
