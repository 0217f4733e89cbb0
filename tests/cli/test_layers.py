"""scripts/check_layers.py, on made-up checkouts with the real table of layers."""

import subprocess
import sys

import pytest
from program import SOURCE

HEADERS = ["src/support/a.hpp", "src/catalog/a.hpp", "src/monitor/a.hpp", "app/plan/view.hpp", "include/gpuscope/a.hpp"]


@pytest.mark.parametrize(
    ("file", "include", "complaint"),
    [
        ("src/monitor/b.cpp", '"catalog/a.hpp"', ""),
        ("src/monitor/b.cpp", '"monitor/a.hpp"', ""),
        ("src/support/b.cpp", "<gpuscope/a.hpp>", ""),
        ("injection/b.cpp", '"support/a.hpp"', ""),
        ("src/sources/nvml/b.cpp", '"monitor/a.hpp"', ":1: src/sources may not include from src/monitor"),
        ("src/snapshot/b.hpp", '"../catalog/a.hpp"', ":1: src/snapshot may not include from src/catalog"),
        ("src/plan/b.cpp", '"plan/view.hpp"', ":1: src/plan may not include from app"),
        ("include/gpuscope/b.hpp", "<support/a.hpp>", ":1: include may not include from src/support"),
        ("injection/b.cpp", '"monitor/a.hpp"', ":1: injection may not include from src/monitor"),
        ("src/new/b.cpp", "<string>", ": src/new has no layer in docs/architecture.md"),
    ],
)
def test_only_lower_layers_may_be_included(gpuscope, file, include, complaint):
    gpuscope.write("docs/architecture.md", (SOURCE / "docs/architecture.md").read_text())
    for header in HEADERS:
        gpuscope.write(header, "")
    gpuscope.write(file, f"#include {include}\n")
    command = [sys.executable, SOURCE / "scripts/check_layers.py", gpuscope.root]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == ((1, f"{file}{complaint}\n") if complaint else (0, ""))
