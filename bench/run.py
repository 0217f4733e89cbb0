#!/usr/bin/env python3
"""Measures gpuscope beside its floors and peers. Exits with 1 if a figure misses its target or a suite fails."""

import argparse
import importlib
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from harness import SOURCE, Bench, Figure


def describe(figure: Figure) -> str:
    bounds = [
        f"{sign} {bound:g}" for sign, bound in ((">=", figure.at_least), ("<=", figure.at_most)) if bound is not None
    ]
    verdict = f"[{', '.join(bounds)}] {'ok' if figure.met else 'MISSED'}" if bounds else ""
    return f"  {figure.name:<58} {figure.value:>10.5g} {figure.unit} {verdict} {figure.note}".rstrip()


def card() -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    result = subprocess.run(query, capture_output=True, text=True, check=False)
    return result.stdout.strip() if result.returncode == 0 else None


def run_suite(name: str, build: Path, keep: Path, has_gpu: bool) -> bool:
    suite = importlib.import_module(f"suites.{name}")
    if suite.NEEDS_GPU and not has_gpu:
        print(f"{name}: SKIPPED, it needs an NVIDIA GPU")
        return True
    print(f"{name}:")
    start = time.monotonic()
    met = True
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for figure in suite.measure(Bench(build, Path(scratch), keep)):
                print(describe(figure), flush=True)
                met = met and figure.met
        except Exception:  # one broken suite must not cost the others their run
            traceback.print_exc(file=sys.stdout)
            met = False
    print(f"  ({time.monotonic() - start:.0f} s)", flush=True)
    return met


def main() -> int:
    known = sorted(path.stem for path in (SOURCE / "bench" / "suites").glob("[a-z]*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    choices = f"default: all of {', '.join(known)}; 'profile' stands for every profile_ suite"
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=choices)
    parser.add_argument("--build", type=Path, default=SOURCE / "build", help="the build folder")
    parser.add_argument("--keep", type=Path, help="a folder for the files that suites produce")
    arguments = parser.parse_args()
    groups = {"profile": [name for name in known if name.startswith("profile_")]}
    chosen = [name for word in arguments.suites for name in groups.get(word, [word])]
    if unknown := set(chosen) - set(known):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    build = arguments.build.resolve()
    keep = (arguments.keep or build / "bench" / "results").resolve()
    keep.mkdir(parents=True, exist_ok=True)

    gpu = card()
    print(f"GPU: {gpu or 'none'}")
    results = [run_suite(name, build, keep, gpu is not None) for name in chosen or known]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
