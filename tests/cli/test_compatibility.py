"""What earlier releases stored opens whole, and what scripts written for them rely on still holds."""

import json

import pytest
from program import SOURCE


def from_each_release(name):
    paths = sorted((SOURCE / "tests/compatibility").glob(f"*/{name}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.parent.name)


def cut_to(stored, shown):
    """Without the keys that were added since."""
    if isinstance(stored, dict):
        return {key: cut_to(value, shown[key]) for key, value in stored.items()}
    return [cut_to(*pair) for pair in zip(stored, shown, strict=True)] if isinstance(stored, list) else shown


@from_each_release("recording.jsonl")
def test_a_recording_opens_whole(gpuscope, path):
    stored = [json.loads(line)["gpus"] for line in path.read_text().splitlines()]
    gpuscope.run("record", "--replay", path, "--metrics", "all", "--interval", "10ms", "-o", "again.jsonl")
    shown = [json.loads(line)["gpus"] for line in (gpuscope.folder / "again.jsonl").read_text().splitlines()]
    assert cut_to(stored, shown) == stored


@from_each_release("profile.json")
def test_a_saved_profile_opens_whole(gpuscope, path):
    stored = json.loads(path.read_text())
    assert cut_to(stored, gpuscope.json("report", path)) == stored
    assert stored["kernels"][0]["short_name"][:8] in gpuscope.run("report", path).stdout
    (gpu,) = gpuscope.json("report", path, "--against", path)["gpus"]
    assert {finding["status"] for finding in gpu["findings"]} == {"remains"}


@from_each_release("program.py")
def test_a_python_program_still_runs(python, path):
    python(f"import runpy; runpy.run_path({str(path)!r})")


def test_the_columns_of_a_report_keep_their_places(gpuscope):
    assert gpuscope.run("report", "--demo", "--csv").stdout.startswith(
        "index,id,name,host,state,samples,covered_seconds,gaps,mean_busy_percent,peak_busy_percent,"
        "mean_sm_active_percent,peak_sm_active_percent,mean_tensor_active_percent,mean_dram_active_percent,"
        "start_memory_bytes,peak_memory_bytes,memory_total_bytes,mean_power_watts,peak_power_watts,"
        "peak_temperature_celsius,energy_joules,energy_is_estimate,throttled_seconds,throttle_reasons,finding,"
        "finding_code,processes,"
    )
