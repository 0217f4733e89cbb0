"""Saved profiles: `gpuscope report` shows one again, and compares two."""

import gzip
import json

import pytest
from program import capped
from test_profile_views import CUDA_PROGRAM, LOOP, SMALL_GRID, row
from tracing import UNSAMPLED


def save(gpuscope, name, script, status=0):
    gpuscope.run("profile", "--json", "-o", name, *UNSAMPLED, "--", CUDA_PROGRAM, *script, status=status)
    return gpuscope.folder / name


def after_first_line(text):
    """Its words, without what depends on the clock: a range's time, and so the columns' widths, and the strips."""
    lines = text.strip().splitlines()[1:]
    return [line.rstrip(" ▁▂▃▄▅▆▇█").split() for line in lines if not line.startswith("  step")]


@pytest.mark.parametrize("script", [LOOP, SMALL_GRID, ["init"], ["allocate 4096"], ["kernel blur", "lose 5"], []])
def test_a_saved_profile_is_shown_as_it_was(gpuscope, script):
    saved = save(gpuscope, "saved.json", script)
    assert gpuscope.run("report", saved, "--json").stdout == saved.read_text()
    live = gpuscope.run("profile", *UNSAMPLED, "--", CUDA_PROGRAM, *script).stderr
    again = gpuscope.run("report", saved).stdout
    assert after_first_line(again) == after_first_line(live)
    assert gpuscope.run("draw", "profile", input=saved.read_text()).stdout == again


def test_a_page_is_made_from_a_saved_profile(gpuscope):
    gpuscope.run("report", save(gpuscope, "saved.json", LOOP), "-o", "page.html")
    page = (gpuscope.folder / "page.html").read_text()
    assert "sim::tile&lt;float&gt;" in page
    assert gpuscope.run("report", "saved.json", "--html").stdout == page


def test_a_profile_reads_the_same_however_it_was_saved(gpuscope):
    saved = save(gpuscope, "saved.json", LOOP)
    text, expected = saved.read_text(), gpuscope.run("report", saved).stdout
    document = json.loads(text)
    for variant in (
        text.replace("\n", "\r\n").encode("utf-16"),
        text.encode("utf-8-sig"),
        json.dumps(document, separators=(",", ":")).encode(),
        json.dumps(document | {"a_later_key": [1]}, indent="\t", sort_keys=True).encode(),
    ):
        saved.write_bytes(variant)
        assert gpuscope.run("report", saved).stdout == expected
    assert gpuscope.run("report", "-", input=text).stdout == expected


def test_a_block_of_code_has_no_command(gpuscope):
    document = json.loads(save(gpuscope, "saved.json", LOOP).read_text())
    for key in ("program", "exit_status", "signal", "notes"):
        del document[key]
    assert gpuscope.run("draw", "profile", input=json.dumps(document)).stdout.startswith("Wall time ")
    assert gpuscope.json("report", "-", input=json.dumps(document)) == document


def test_one_gpu_is_chosen(gpuscope):
    gpuscope.machine("gpu\ngpu")
    saved = save(gpuscope, "saved.json", ["kernel left", "device 1", "kernel right"])
    assert [kernel["name"] for kernel in gpuscope.json("report", saved, "-i", "1")["kernels"]] == ["right"]
    assert "No GPU matches '2'" in gpuscope.run("report", saved, "-i", "2", status=2).stderr


def test_a_damaged_profile_is_refused_with_the_place(gpuscope):
    saved = save(gpuscope, "saved.json", LOOP)
    text = saved.read_text()
    for damaged, cause in (
        (text[: len(text) // 2], "not valid JSON at byte"),
        ("epoch 1\n" + text, "other text comes before"),
        (text.replace('"schema": 1', '"schema": 2'), "schema 2 is newer"),
        (text.replace('"schema": 1', '"schema": 2').replace('"symbol"', '"x"'), "schema 2 is newer"),
        (text.replace('"kind": "profile"', '"kind": "weather"'), "of kind 'weather'"),
        (
            text.replace('"total_seconds": 0.06,', '"total_seconds": "long",'),
            "kernels[0].total_seconds is not a number",
        ),
        (text.replace('"total_seconds": 0.06,', '"total_seconds": -1,'), "kernels[0].total_seconds is negative"),
        (text.replace('"idle_seconds"', '"idle"'), "gpus[0].idle_seconds is missing"),
        (text.replace('"gpu": 0', '"gpu": 5'), "kernels[0].gpu names no GPU"),
        (text.replace('"ranges"', '"x"'), "ranges is missing"),
    ):
        saved.write_text(damaged)
        result = gpuscope.run("report", "saved.json", status=2)
        assert cause in result.stderr
        assert "'saved.json'" in result.stderr
        assert result.stdout == ""


def test_a_profile_past_a_limit_is_refused_by_name(gpuscope):
    text = save(gpuscope, "saved.json", LOOP).read_text()
    document = json.loads(text)
    for content, limit in (
        (gzip.compress(text.encode()) + gzip.compress(b"x" * (1 << 20) + b"\n") * 256, "limit of 256 MiB"),
        (json.dumps(document | {"gpus": [{}] * 1025}), "limit of 1024"),
        (json.dumps(document | {"a_later_key": [0] * 1_000_000}), "limit of 1,000,000"),
    ):
        assert limit in gpuscope.run("report", gpuscope.write("large", content), status=2, preexec_fn=capped).stderr


@pytest.fixture
def old_and_new(gpuscope):
    save(gpuscope, "old.json", ["kernel setup us=500", "kernel sum us=100", "gap 400", *SMALL_GRID])
    cured = ["repeat 10", "kernel transport us=750 grid=256 block=128", "end"]
    save(gpuscope, "new.json", ["kernel sum us=100", "kernel sum us=100", *cured, "kernel check us=50"])
    return ["report", "new.json", "--against", "old.json"]


def test_a_comparison_gives_each_change(gpuscope, old_and_new):
    comparison = gpuscope.json(*old_and_new)
    assert (comparison["kind"], comparison["complete"], comparison["notes"]) == ("profile_comparison", True, [])
    (gpu,) = comparison["gpus"]
    assert gpu["span_seconds"] == pytest.approx(
        {"old": 0.031, "new": 0.00775, "change": -0.02325, "change_percent": -75}
    )
    assert gpu["idle_seconds"]["change"] == pytest.approx(-0.0004)
    assert gpu["copy_seconds"]["change_percent"] is None
    assert [(finding["code"], finding["status"]) for finding in gpu["findings"]] == [("grid_too_small", "cured")]
    kernels = {kernel["name"]: kernel for kernel in comparison["kernels"]}
    assert [(name, kernel["status"]) for name, kernel in kernels.items()] == [
        ("transport", "both"),
        ("setup", "gone"),
        ("sum", "both"),
        ("check", "new"),
    ]
    assert kernels["sum"]["launches"]["change"] == 1
    assert kernels["sum"]["mean_seconds"]["change"] == 0
    assert kernels["setup"]["total_seconds"]["new"] is None


def test_a_comparison_as_text(gpuscope, old_and_new):
    text = gpuscope.run(*old_and_new).stdout
    assert row(text, "Span")[:2] == ["31 ms", "7.75 ms"]
    assert row(text, "transport") == ["30 ms", "7.5 ms", "-22.5 ms", "÷4.0", "10"]
    assert row(text, "setup") == ["500 us", "-", "-500 us", "gone", "1"]
    assert row(text, "sum") == ["100 us", "200 us", "+100 us", "×2.0", "1→2"]
    assert "Cured: transport runs a grid of 32" in text
    assert len(text.splitlines()) < 24
    assert "> New: transport runs" in gpuscope.run("report", "old.json", "--against", "new.json").stdout
    assert "> Remains: transport runs" in gpuscope.run("report", "old.json", "--against", "old.json").stdout
    assert "3 more kernels" in gpuscope.run(*old_and_new, "--top", 1).stdout


def test_an_incomplete_profile_cures_nothing(gpuscope, old_and_new):
    save(gpuscope, "new.json", [*SMALL_GRID, "lose 5", "exit 1"], status=1)
    comparison = gpuscope.json(*old_and_new)
    assert not comparison["complete"]
    assert [finding["status"] for finding in comparison["gpus"][0]["findings"]] == ["unknown"]
    assert ["not complete" in comparison["notes"][0], "status 1" in comparison["notes"][1]] == [True, True]


def test_a_finding_of_two_kernels_is_followed_for_each(gpuscope):
    first, second = (f"kernel _Z6init_{name}P17curandStateXORWOW us=40000" for name in "ab")
    save(gpuscope, "old.json", [first, second, "kernel k us=20000"])
    save(gpuscope, "new.json", [second, "kernel k us=20000"])
    (gpu,) = gpuscope.json("report", "new.json", "--against", "old.json")["gpus"]
    assert {each["kernel"]: each["status"] for each in gpu["findings"]} == {"init_a": "cured", "init_b": "remains"}


def test_runs_on_different_gpus_are_paired(gpuscope):
    gpuscope.machine("gpu\ngpu")
    save(gpuscope, "old.json", ["kernel blur us=100"])
    save(gpuscope, "new.json", ["device 1", "kernel blur us=150"])
    (gpu,) = gpuscope.json("report", "new.json", "--against", "old.json")["gpus"]
    assert (gpu["old"]["index"], gpu["new"]["index"]) == (0, 1)
    assert gpu["kernel_seconds"]["change_percent"] == pytest.approx(50)


def test_what_makes_no_sense_is_refused(gpuscope, old_and_new):
    gpuscope.run("run", "--json", "-o", "run.json", "--record", "night.jsonl", "--", "true")
    gpuscope.run("profile", "--json", "-o", "nothing.json", "--", "true")
    gpuscope.run(*old_and_new, "--json", "-o", "comparison.json")
    old = (gpuscope.folder / "old.json").read_text()
    for arguments, cause in (
        (["new.json", "--csv"], "--csv is for recordings"),
        (["new.json", "--rows", "samples"], "--rows is for recordings"),
        (["new.json", "--from", "1s"], "--from is for recordings"),
        (["night.jsonl", "--top", "3"], "--top is for saved profiles"),
        (["--demo", "--against", "old.json"], "--against is for saved profiles"),
        (["night.jsonl", "--against", "old.json"], "'night.jsonl': not a profile, but a recording"),
        (["new.json", "--against", "run.json"], "'run.json': not a profile, but a summary"),
        (["new.json", "--against", "nothing.json"], "the old profile has no traced GPU work"),
        (["new.json", "--against", "absent.json"], "absent.json"),
        (["new.json", "--against", "old.json", "--html"], "no page"),
        (["new.json", "--against", "old.json", "-o", "old.json"], "write over the input"),
        (["-", "--against", "-"], "only one"),
        (["comparison.json"], "of kind 'profile_comparison'"),
    ):
        assert cause in gpuscope.run("report", *arguments, input="", status=2).stderr
    assert (gpuscope.folder / "old.json").read_text() == old
