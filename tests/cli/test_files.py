"""Gzip, several files at once, files of other kinds, and the form that -o chooses."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import pty
import re
import resource
import select
import subprocess
import tarfile
import zipfile
import zlib

import pytest
from program import BUILD, SANITIZED, SOURCE, capped, wait_until
from recordings import sample, text_of
from test_csv_logs import log, rows, stamp

NIGHT = text_of(sample(t, busy_percent=t % 100, power_watts=100) for t in range(400)).encode()
BUILD_LOG = (SOURCE / "tests/data/reports/ptxas.txt").read_bytes()
PLAN = ("plan", "--gpu", "H100", "--block", 128)


def cut_gzip(data):
    """What a gzip that was killed leaves: all of `data`, and no end."""
    packer = zlib.compressobj(wbits=31)
    return packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH)


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lambda data: gzip.compress(data[:101]) + gzip.compress(b"") + gzip.compress(data[101:]),
        lambda data: gzip.compress(data[:101]) + data[101:],
        lambda data: gzip.compress(data.decode().encode("utf-16")),
    ],
    ids=["whole", "in members", "with plain text after", "of UTF-16"],
)
def test_gzip_reads_as_its_text_does(gpuscope, pack):
    profile = (SOURCE / "data/app/demo_profile.json").read_bytes()
    commands = [(["report"], NIGHT), (["report"], log().encode()), (["report"], profile), (["--replay"], NIGHT)]
    for words, data in [*commands, (PLAN, BUILD_LOG)]:
        expected = gpuscope.json(*words, gpuscope.write("plain", data), status=None)
        path = gpuscope.write("packed", pack(data))
        assert gpuscope.json(*words, path, status=None) == expected
        with path.open("rb") as packed:
            assert gpuscope.json(*words, "-", stdin=packed, status=None) == expected


def test_profiles_are_compared_from_gzip(gpuscope):
    path = gpuscope.write("p.json.gz", gzip.compress((SOURCE / "data/app/demo_profile.json").read_bytes()))
    assert "Wall time" in gpuscope.run("report", path, "--against", path).stdout


@pytest.mark.parametrize(
    ("data", "samples"), [(NIGHT[:-20], 399), (NIGHT, 400), (log(rows(gpus=1))[:-1].encode(), 4)], ids=range(3)
)
def test_a_gzip_file_that_is_cut_gives_what_it_has_and_says_so(gpuscope, data, samples):
    result = gpuscope.run("report", gpuscope.write("cut.gz", cut_gzip(data)), "--json")
    summary = json.loads(result.stdout)
    assert summary["samples"] == samples
    assert "gzip data is cut short" in result.stderr
    assert "cut short" in summary["notes"][-1]


def test_a_cut_profile_or_build_log_is_said_to_be(gpuscope):
    profile = (SOURCE / "data/app/demo_profile.json").read_bytes()[:5000]
    assert "gzip data is cut" in gpuscope.run("report", gpuscope.write("p.gz", cut_gzip(profile)), status=2).stderr
    plan = gpuscope.json(*PLAN, gpuscope.write("b.gz", cut_gzip(BUILD_LOG)), status=None)
    assert "broken_report" in [warning["code"] for warning in plan["warnings"]]


def test_a_damaged_gzip_file_gives_no_figures(gpuscope):
    packed = gzip.compress(NIGHT, compresslevel=0).replace(b'"power_watts":100', b'"power_watts":900', 1)
    result = gpuscope.run("report", gpuscope.write("bad.gz", packed), status=2)
    assert (result.stdout, "damaged gzip file" in result.stderr) == ("", True)


def test_gzip_has_the_limits_of_plain_text(gpuscope):
    path = gpuscope.write("line.gz", gzip.compress(b"x" * (1 << 20)) * 4096)
    for words in (["report"], PLAN):
        assert "limit of 16 MiB" in gpuscope.run(*words, path, status=2, preexec_fn=capped).stderr


def test_a_trace_is_refused_before_its_end(gpuscope):
    """Only a reader that went on would find the sample."""
    trace = b'{"traceEvents":[\n' + b'{"ph":"X"},\n' * 20_000
    assert "it is a trace" in gpuscope.run("report", gpuscope.write("trace", trace + NIGHT), status=2).stderr


def test_progress_counts_the_bytes_of_the_gzip_file(gpuscope):
    """Standard error is a terminal, and the reading is held up until progress is due."""
    lines = NIGHT.splitlines(keepends=True)
    ours, theirs = pty.openpty()
    with gpuscope.start("report", "-", "--json", stdin=subprocess.PIPE, stderr=theirs) as reader:

        def shown():
            os.write(reader.stdin.fileno(), gzip.compress(lines[0] + b" " * 100_000 + b"\n"))
            return select.select([ours], [], [], 0)[0] and os.read(ours, 1000)

        # Each piece is 100 kB of text, and under 300 bytes of gzip.
        assert re.match(rb"\rread [\d.]+ (B|KiB)", wait_until(shown))
        reader.communicate()
    os.close(ours)
    os.close(theirs)


def test_record_adds_no_plain_lines_to_a_gzip_file(gpuscope):
    packed = gzip.compress(NIGHT)
    path = gpuscope.write("night.jsonl.gz", packed)
    gpuscope.run("record", "--count", 1, "-o", path, status=2)
    assert path.read_bytes() == packed


@pytest.mark.skipif(SANITIZED, reason="a sanitized build keeps unused code")
def test_the_injected_library_has_no_zlib(gpuscope):
    mark = b"incorrect header check"
    assert mark in gpuscope.path.read_bytes()
    assert mark not in (BUILD / "injection/libgpuscope_injection.so").read_bytes()


def test_rotated_files_read_as_one_in_any_order(gpuscope):
    lines = NIGHT.splitlines(keepends=True)
    parts = [
        gpuscope.write("night.jsonl", ""),
        gpuscope.write("night.jsonl.1", b"".join(lines[300:])),
        gpuscope.write("night.jsonl.2.gz", gzip.compress(b"".join(lines[100:300]))),
    ]
    result = gpuscope.run("report", *parts, "-", "--json", input=b"".join(lines[:100]).decode())
    assert json.loads(result.stdout) == gpuscope.json("report", gpuscope.write("whole", NIGHT))
    assert "night.jsonl' has no sample yet" in result.stderr


def test_more_files_than_can_be_open_at_once(gpuscope):
    paths = [gpuscope.write(f"{i}.jsonl", line) for i, line in enumerate(NIGHT.splitlines(keepends=True)[:100])]
    few = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))  # noqa: E731
    assert gpuscope.json("report", *paths, preexec_fn=few)["samples"] == 100


def test_a_pipe_among_several_files_is_read_once(gpuscope):
    reading, writing = os.pipe()
    os.write(writing, log().encode())
    os.close(writing)
    summary = gpuscope.json("report", gpuscope.write("night", NIGHT), f"/dev/fd/{reading}", pass_fds=[reading])
    os.close(reading)
    assert summary["samples"] == 405


def test_logs_without_a_host_are_one_machines_only_if_they_follow_each_other(gpuscope):
    def energies(first, second):
        paths = gpuscope.write("a/gpu.csv", log(first)), gpuscope.write("b/gpu.csv", log(second))
        return [(one["host"][-9:], one["energy_joules"]) for one in gpuscope.json("report", *paths)["gpus"]]

    five = rows(gpus=1)
    later = [[stamp(5 + t), *row[1:]] for t, row in enumerate(five)]
    assert energies(later, five) == [("b/gpu.csv", 904.5)]
    assert energies(five, five) == [("a/gpu.csv", 402), ("b/gpu.csv", 402)]
    assert len(energies(five, [[row[0], "NVIDIA A100", *row[2:]] for row in later])) == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["night", "absent"], "absent"),
        (["night", "notes"], "notes' holds no sample"),
        (["empty", "empty"], "holds no sample"),
        (["-", "-"], "only one of the files"),
        (["night", "night", "--against", "night"], "one profile with another"),
        (["night", "notes", "-o", "notes"], "write over the input"),
    ],
)
def test_several_files_are_refused_for_one_bad_one(gpuscope, words, message):
    for name, data in {"night": NIGHT, "notes": "to do\n", "empty": ""}.items():
        gpuscope.write(name, data)
    assert message in gpuscope.run("report", *words, status=2, cwd=gpuscope.root).stderr


def archive(kind, name):
    data = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(data, "w") as opened:
            opened.writestr(name, NIGHT)
    else:
        with tarfile.open(fileobj=data, mode=kind) as opened:
            opened.addfile(tarfile.TarInfo(name))
    return data.getvalue()


KINDS = {
    "zip archive": archive("zip", "night.jsonl"),
    "xlsx": archive("zip", "xl/workbook.xml"),
    "tar archive": archive("w:gz", "night.jsonl"),
    "'xz -dc'": lzma.compress(NIGHT),
    "bzip2": bz2.compress(NIGHT),
    "zstd": b"\x28\xb5\x2f\xfd" + bytes(40),
    "Nsight Systems": b"NVIDIA Tegra Profiler Report 2025@3@1@90v0.\n\0\0",
    "Nsight Compute": b"NVR\0\x04\0\0\0",
    "SQLite": b"SQLite format 3\0" + bytes(100),
    "nvidia-smi's table": "Fri Dec 25 08:40:00 2026\n+------+\n| NVIDIA-SMI 580.178.04 |\n",
    "nvidia-smi's XML": '<?xml version="1.0" ?>\n<nvidia_smi_log>\n'.encode("utf-16"),
    "(-q)": "\n==============NVSMI LOG==============\n",
    "nvidia-smi dmon": "# gpu    pwr  gtemp     sm\n# Idx      W      C      %\n    0     72     35      0\n",
    "nvidia-smi pmon": "# gpu         pid   type     sm\n# Idx           #    C/G      %\n",
    "a trace": json.dumps({"traceEvents": [{"ph": "X", "pid": 1}]}),
    "a JSON list": json.dumps([sample(0), sample(1)], indent=2),
    "a build log": BUILD_LOG,
    "a saved profile": (SOURCE / "data/app/demo_profile.json").read_bytes(),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_of_another_kind_is_named(gpuscope, kind):
    path = gpuscope.write("given", KINDS[kind])
    assert kind in gpuscope.run("top", "--replay", path, status=2).stderr
    assert kind in gpuscope.run("report", path, gpuscope.write("night", NIGHT), status=2).stderr


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        (["report", "--demo", "--json"], "a summary"),
        (["report", "--demo", "--csv"], "a summary"),
        (["spec", "H100", "--json"], "the JSON of 'gpuscope spec'"),
        (["doctor", "--json"], "the JSON of 'gpuscope doctor'"),
        (["plan", "--gpu", "H100", "--block", 32, "--registers", 32, "--json"], "the JSON of 'gpuscope plan'"),
        (["tune", "--json", "--param", "v=1", "--", "true", "{v}"], "the JSON of 'gpuscope tune'"),
        (["report", "--demo", "--rows", "processes"], "a list of processes"),
        (["report", "--demo", "--html"], "a web page"),
    ],
)
def test_our_other_output_is_named(gpuscope, words, kind):
    assert kind in gpuscope.run("report", "-", input=gpuscope.run(*words).stdout, status=2).stderr


def test_plan_names_an_archive(gpuscope):
    assert "'xz -dc'" in gpuscope.run(*PLAN, gpuscope.write("build.log.xz", lzma.compress(BUILD_LOG)), status=2).stderr


@pytest.mark.parametrize(
    ("words", "name", "same_as"),
    [
        (["status", "--demo"], "out.csv", ["--csv"]),
        (["status", "--demo"], "OUT.JSON", ["--json"]),
        (["report", "--demo"], "out.csv", ["--csv"]),
        (["report", "--demo"], "out.json", ["--json"]),
        (["profile", "--demo"], "out.json", ["--json"]),
        (["spec", "H100"], "out.json", ["--json"]),
        (["spec", "H100"], "out.csv", []),
        (["report", SOURCE / "data/app/demo_profile.json"], "out.csv", []),
        (["status", "--demo", "--json"], "out.csv", []),
        (["report", "--demo", "--csv"], "out.json", []),
        (["report", "--demo", "--rows", "samples"], "out.json", []),
        (["report", "--demo"], "OUT.HTML", ["--html"]),
        (["report", "--demo", "--html"], "out.csv", []),
        (["metrics", "--markdown"], "out.json", []),
    ],
)
def test_the_name_of_the_output_chooses_its_form_unless_an_option_does(gpuscope, words, name, same_as):
    gpuscope.run(*words, "-o", name)
    assert (gpuscope.folder / name).read_text() == gpuscope.run(*words, *same_as).stdout


def test_record_says_that_a_name_does_not_change_its_form(gpuscope):
    assert "JSON Lines" in gpuscope.run("record", "--count", 1, "-o", "night.csv").stderr
    assert gpuscope.json("report", "night.csv")["samples"] == 1


def test_run_writes_json_to_a_json_file(gpuscope):
    gpuscope.run("run", "-o", "cost.json", "--", "true")
    assert json.loads((gpuscope.folder / "cost.json").read_text())["exit_status"] == 0


def test_rows_name_their_host(gpuscope):
    gpuscope.add_process(77, "job", files=["/dev/nvidia0"])
    for words in ([], ["--holders"]):
        (row,) = csv.DictReader(io.StringIO(gpuscope.run("--csv", *words).stdout))
        assert row["host"] == gpuscope.json()["host"]


def test_python_reports_warns_and_raises(gpuscope, python):
    gpuscope.write("torn", NIGHT[:-20])
    python("""
        import datetime, pathlib, warnings
        end = datetime.datetime(2026, 3, 1, 12, 0, 9, tzinfo=datetime.timezone.utc)
        with warnings.catch_warnings(record=True) as caught:
            report = gpuscope.report(pathlib.Path("root/torn"), end=end)
        assert (report.samples, report.skipped_lines, report.gpus[0].energy_joules) == (10, 1, 900)
        assert ["line 400: skipped" in str(warning.message) for warning in caught] == [True]
        shown = str(gpuscope.report(demo=True))
        assert ("H100" in shown, "samples over" in shown, "this code" in shown) == (True, True, False)
        for files in [(), ("absent",), ("machine.txt",)]:
            assert type(raised(lambda: gpuscope.report(*files))) is ValueError
    """)


def test_ctrl_c_stops_pythons_report(python):
    python("""
        import threading
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
        reading, writing = os.pipe()
        stopped = threading.Event()
        def feed():
            os.write(writing, b"\\n" * 200_000)  # returns once the report is reading
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            while not stopped.is_set():
                os.write(writing, b"\\n" * 4096)
        threading.Thread(target=feed, daemon=True).start()
        assert type(raised(lambda: gpuscope.report(f"/dev/fd/{reading}"))) is KeyboardInterrupt
        for thread in threading.enumerate():
            if thread.name == "gpuscope":
                thread.join()  # it ends only by being told to, since the pipe never does
        stopped.set()
    """)
