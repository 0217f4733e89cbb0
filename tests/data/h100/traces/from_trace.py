"""Turns the start of a real timeline into a script for cuda_program. See README.md."""

import argparse
import json
import lzma
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

Document = dict[str, Any]


def symbol_of(event: Document, profile: Document) -> str:
    """The timeline has short names, which kernels can share. Their shapes then tell most of them apart."""
    shape = [event["args"][key] for key in ("grid", "block", "registers")]
    named = [kernel for kernel in profile["kernels"] if kernel["short_name"] == event["name"]]
    for kernel in named:
        if shape in ([s["grid_shape"], s["block_shape"], s["registers"]] for s in kernel["shapes"]):
            return str(kernel["symbol"])
    return str(named[0]["symbol"])


def command_for(event: Document, profile: Document) -> str:
    details = event["args"]
    if event["cat"] == "copy":
        return f"copy {event['name']} bytes={details['bytes']}" + " pageable" * details["pageable"]
    grid, block = (",".join(map(str, details[key])) for key in ("grid", "block"))
    return (
        f"kernel {symbol_of(event, profile)} grid={grid} block={block} registers={details['registers']}"
        f" shared={details['static_shared_bytes']} dynamic={details['dynamic_shared_bytes']}"
    ) + " in_graph" * details["in_graph"]


def script_for(events: list[Document], profile: Document, most: int) -> Iterator[str]:
    streams = {event["tid"]: event["args"]["name"].split()[-1] for event in events if event["name"] == "thread_name"}
    work = [event for event in events if event.get("cat") in ("kernel", "copy", "wait")]
    gpu = profile["gpus"][0]
    whole = {key: gpu[key] for key in ("name", "launches", "span_seconds", "kernel_seconds", "copy_seconds")}
    yield "# " + json.dumps(whole | {"whole": len(work) <= most})
    clock = work[0]["ts"]
    for event in work[:most]:
        gap = event["ts"] - clock
        clock = event["ts"] + event.get("dur", 0)
        if event["cat"] == "wait":
            yield f"wait gap={gap}"
        else:
            yield f"{command_for(event, profile)} stream={streams[event['tid']]} gap={gap} us={event['dur']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path, help="the --trace file of a program on one GPU")
    parser.add_argument("profile", type=Path, help="the --json document of the same run")
    parser.add_argument("script", type=Path, help="the .txt.xz file to write")
    parser.add_argument("--most", type=int, default=6000, help="how many kernels, copies and waits to keep")
    arguments = parser.parse_args()
    events = json.loads(arguments.trace.read_bytes(), parse_float=Decimal)["traceEvents"]
    lines = script_for(events, json.loads(arguments.profile.read_bytes()), arguments.most)
    arguments.script.write_bytes(lzma.compress("".join(line + "\n" for line in lines).encode()))


if __name__ == "__main__":
    main()
