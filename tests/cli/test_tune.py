"""`tune` with a compiled kernel, against the stand-in driver."""

import gzip
import io
import json
import os
import pickle
import pty
import signal
import struct
import zipfile

import pytest
from program import wait_until
from tuning import TALLY, calls, children_of, has_ended, kernel, launches, npy, statuses

LANDSCAPE = "kernel ms=5 add=7\nkernel block=128 ms=4\nkernel block=64 ms=4.01\nkernel block=1024 ms=8"


def test_reports_the_best_its_ties_and_its_gains(gpuscope):
    report = gpuscope.json(*kernel(gpuscope, LANDSCAPE), *TALLY, "--check", "exact")
    best = report["best"]
    assert (best["block"], best["grid"], best["params"], best["milliseconds"]) == (128, 32, {}, 4)
    assert best["runs"] >= 5
    assert [result["block"] for result in report["results"] if result["tied_with_best"]] == [64]
    assert (report["speedup_over_block_256"], report["speedup_over_largest_block"]) == (1.25, 2)
    assert report["warnings"] == []
    assert [launch[4] for launch in launches(gpuscope)].count("512") == 2
    assert calls(gpuscope, "cuInit") == calls(gpuscope, "cuModuleLoadDataEx") == 1


def test_text_has_a_heat_map_and_lines_to_paste(gpuscope):
    command = kernel(gpuscope, LANDSCAPE + "\nkernel grid=8 block=128 ms=2")
    text = gpuscope.run(*command, *TALLY, "--param", "n=1,4", "--per-thread", "n", "--arg", "i32=n").stdout
    rows = [line.split() for line in text.splitlines()]
    assert "Best     block 128, n=4: 2.000 ms ± 0.001 (95 %, " in text
    assert "2.50x over block 256" in text
    assert ["block", "32", "64", "128", "256", "512", "1024"] in rows
    assert ["n=4", "5.000", "4.010", "2.000*", "5.000", "5.000", "8.000"] in rows
    assert "of u64[1]\n  constexpr auto n = 4;\n  count<<<8, 128>>>(buffer1, n);" in text
    assert max(map(len, text.splitlines())) <= 80
    assert gpuscope.run(*command, *TALLY, env={"LANG": "C"}).stdout.isascii()


def test_claims_no_gain_that_it_did_not_measure(gpuscope):
    text = gpuscope.run(*kernel(gpuscope, "kernel ms=4.01\nkernel block=64 ms=4"), "--block", "64,128").stdout
    assert "none over the largest block, which is tied" in text
    assert "not known over block 256: add it to --block" in text


def test_passes_every_kind_of_argument(gpuscope):
    (gpuscope.folder / "struct.bin").write_bytes(b"abc")
    (gpuscope.folder / "table.npy").write_bytes(npy("<u2", 2, b"\1\2\3\4"))
    specs = ["f32[]=x.npy", "i32=work_x", "f32=step", "bytes=struct.bin", "u64=seed"]
    (gpuscope.folder / "x.npy").write_bytes(npy("<f4", 1, b"1234"))
    command = kernel(gpuscope, "parameters 8 4 4 3 8\ntable_bytes 4")[:-1]
    options = ["100x33", "--block", "16x16,32x2", "--param", "step=0.5", "--dynamic-shared", "block*256"]
    report = gpuscope.json(*command, *options, "--constant", "table=table.npy", *(f"--arg={spec}" for spec in specs))
    first = launches(gpuscope)[0]
    assert first[1:8] == ["7", "3", "1", "16", "16", "1", "65536"]
    assert first[9:12] + first[13:] == ["64000000", "0000003f", "616263", "01020304"]
    seeds = {shape: {launch[12] for launch in launches(gpuscope) if launch[4] == shape} for shape in ("16", "32")}
    assert len(seeds["16"]) >= 5
    assert seeds["16"] == seeds["32"]
    assert calls(gpuscope, "cuFuncSetAttribute") > 0
    assert "no output was compared" in report["warnings"][0]


def test_goes_on_after_every_kind_of_failure(gpuscope):
    command = kernel(
        gpuscope,
        "registers 128\nkernel add=7 print=chatter\nkernel block=32 fault=700\nkernel block=64 hang\n"
        "kernel block=96 crash\nkernel block=160 refuse=701\nkernel block=512 ms=1.5",
    )
    report = gpuscope.json(*command, *TALLY, "--block", "32,64,96,160,256,512,1024,2048", "--timeout", "3s")
    assert statuses(report) == {
        **{32: "faulted", 64: "timed_out", 96: "faulted", 160: "failed"},
        **{256: "ok", 512: "ok", 1024: "skipped", 2048: "skipped"},
    }
    messages = {result["block"]: result.get("message") for result in report["results"]}
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in messages[32]
    assert messages[96].endswith("exited with status 99; it printed: chatter")
    assert "registers" in messages[1024]
    assert (report["best"]["block"], calls(gpuscope, "cuInit")) == (512, 4)


@pytest.mark.parametrize("initial", ["zero", "random"])
def test_a_fast_wrong_answer_loses_and_sets_the_status(gpuscope, initial):
    command = [*kernel(gpuscope, LANDSCAPE + "\nkernel block=32 ms=1 add=6"), "--arg", f"out:u64[1]={initial}"]
    report = gpuscope.json(*command, status=1)
    assert report["best"]["block"] == 128
    assert [block for block, status in statuses(report).items() if status != "ok"] == [32]
    assert gpuscope.json(*command, "--check", "none")["best"]["block"] == 32
    assert gpuscope.json(*command, "--check", "close:0.2")["best"]["block"] == 32
    assert gpuscope.json(*command, "--reference", "block=32", status=1)["best"]["block"] == 32


def test_resets_from_the_host_when_the_gpu_has_no_room_for_a_copy(gpuscope):
    report = gpuscope.json(*kernel(gpuscope, "gpu\ncuda_memory 100\nkernel add=7"), "--arg", "out:u64[10]=random")
    assert set(statuses(report).values()) == {"ok"}
    assert calls(gpuscope, "cuMemcpyDtoD_v2") == 0


def test_sum_ignores_where_the_counts_land(gpuscope):
    command = kernel(gpuscope, "kernel add=3,4\nkernel block=64 add=7,0")
    assert statuses(gpuscope.json(*command, "--arg", "out:u64[2]=zero", status=1))[64] == "wrong"
    assert statuses(gpuscope.json(*command, "--arg", "sum:u64[2]=zero"))[64] == "ok"


def test_statistical_check_tells_scatter_from_bias(gpuscope):
    command = kernel(gpuscope, "kernel add=10000 scatter=100\nkernel block=64 ms=1 add=9880\nkernel block=32 ms=1.5")
    report = gpuscope.json(*command, *TALLY, "--arg", "u64=seed", "--check", "statistical", status=1)
    assert report["best"]["block"] == 32
    assert [block for block, status in statuses(report).items() if status != "ok"] == [64]


def test_no_winner_is_status_1(gpuscope):
    assert "Best     none" in gpuscope.run(*kernel(gpuscope), "--block", "2048", status=1).stdout


def start_and_hang(gpuscope, *options, **streams):
    command = kernel(gpuscope, "kernel block=32 hang\nkernel block=128 ms=1")
    process = gpuscope.start(*command, "--block", "32,128,256", "--timeout", "1h", "--json", *options, **streams)
    wait_until(lambda: any(launch[4:5] == ["32"] for launch in launches(gpuscope)), "the endless kernel")
    return process


def test_ctrl_c_prints_the_best_so_far(gpuscope):
    process = start_and_hang(gpuscope)
    process.send_signal(signal.SIGINT)
    report = json.loads(process.communicate()[0])
    assert (process.returncode, report["end"], report["best"]["block"]) == (0, "interrupted", 128)
    assert 32 not in statuses(report)


def test_the_budget_cuts_a_run_short(gpuscope):
    report = gpuscope.json(*kernel(gpuscope, "kernel hang"), "--timeout", "1h", "--budget", "300ms", status=1)
    assert (report["end"], report["results"]) == ("budget", [])


def test_the_worker_dies_with_its_parent(gpuscope):
    process = start_and_hang(gpuscope)
    (worker,) = children_of(process.pid)
    process.kill()
    process.communicate()
    wait_until(lambda: has_ended(worker), "the worker's end")


def test_shows_progress_on_a_terminal(gpuscope):
    screen, terminal = pty.openpty()
    gpuscope.run(*kernel(gpuscope), stderr=terminal)
    assert b"0 of 6 tried" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_warns_of_disturbances_on_its_own_gpu_only(gpuscope):
    gpuscope.add_process(868, "train")
    gpuscope.machine("gpu\ngpu\nthrottle 64\nprocess pid=868 memory=1000 busy=90")
    assert gpuscope.json(*kernel(gpuscope, LANDSCAPE), *TALLY)["warnings"] == []
    report = gpuscope.json(*kernel(gpuscope, LANDSCAPE), *TALLY, "-i", "1")
    assert report["gpu"]["uuid"].startswith("GPU-00000001")
    assert "train (pid 868)" in report["warnings"][0]
    assert "hardware_thermal" in report["warnings"][1]


@pytest.mark.parametrize(("command", "parent"), [([""], 500), (["gpuscope", "tune-worker"], 1)])
def test_does_not_warn_of_a_worker_that_is_ending(gpuscope, command, parent):
    gpuscope.add_process(868, "gpuscope", command=command)
    gpuscope.write("proc/868/stat", f"868 (gpuscope) R {parent}" + " 0" * 17 + " 1234 0 0\n")
    gpuscope.machine("gpu\nprocess pid=868 memory=1000 busy=90")
    assert gpuscope.json(*kernel(gpuscope, LANDSCAPE), *TALLY)["warnings"] == []


@pytest.mark.parametrize("trouble", ["fail cuInit 100", "fail cuDevicePrimaryCtxRetain 2", "gpu\nattribute 20 2"])
def test_without_a_usable_gpu(gpuscope, trouble):
    report = gpuscope.json(*kernel(gpuscope, trouble), status=3)
    assert report["best"] is None
    assert "CUDA" in report["problems"][0]["message"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--param n=1,300 --arg u8=n", "'300' does not fit in u8"),
        ("--arg i8=work", "does not fit in i8"),
        ("--arg i16=seed", "does not fit in i16"),
        ("--arg i32=wrk", "unknown name 'wrk'"),
        ("--arg f32[seed]=zero", "cannot depend on the seed"),
        ("--arg f32[blok]=zero", "unknown name 'blok'"),
        ("--arg u8[block]=four.npy", "it holds 4 elements, but block"),
        ("--arg sum:f32[grid]=1", "must start as zero"),
        ("--arg f16=65520", "does not fit in f16"),
        ("--arg f32[2]=four.npy", "holds u8[4]"),
        ("--arg f32[2]=missing.npy", "missing.npy"),
        ("--arg f32[1e15]=random", "do not fit"),
        ("--arg u8[1]=zero", "takes 2 arguments, not 1"),
        ("--arg u8[1]=zero --arg i64=1", "argument 2 of the kernel takes 4 bytes, not 8"),
        ("--constant absent=four.npy", "no variable 'absent'"),
        ("--constant table=count.ptx", "has room for 16 bytes"),
        ("--constant table=four.npy", "has room for 16 bytes, but is given 4"),
        ("--param n=1,2", "takes no macros"),
        ("--param n=", "has no values"),
        ("--param block=1,2", "already has a meaning"),
        ("--param n=0 --per-thread n", "cannot take 0 items"),
        ("--block 0", "has no threads"),
        ("--check exact", "needs a buffer"),
        ("--check close:-1", "tolerance"),
        ("--check statistical --arg out:u8[1]=zero", "u64=seed"),
        ("--dynamic-shared 1-block", "comes to"),
        ("--reference block=7", "no configuration has"),
        ("--time-regex x", "finished program"),
        ("--example monte-carlo", "one thing to tune"),
        ("--arg u8[]=four.npy -o four.npy", "write over"),
        (" ".join(f"--param p{i}=0,1,2,3,4,5,6,7,8,9" for i in range(30)), "over the limit of 1,000,000"),
    ],
)
def test_refuses_bad_input(gpuscope, options, complaint):
    (gpuscope.folder / "four.npy").write_bytes(npy("|u1", 4, b"1234"))
    assert complaint in gpuscope.run(*kernel(gpuscope, "parameters 8 4"), *options.split(), status=2).stderr


def zipped(data):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as members:
        members.writestr("table.npy", data)
    return archive.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "form"),
    [
        ("t.npz", zipped(bytes(16)), "a zip archive"),
        ("t.npy", zipped(bytes(16)), "a zip archive"),
        ("t.bin", gzip.compress(bytes(16)), "compressed with gzip"),
        ("t.pkl", pickle.dumps([1.0, 2.0]), "a Python pickle"),
        ("t.dat", pickle.dumps([1.0, 2.0], 0), "a Python pickle"),
        ("t.dat", b"1.5 2.5\r\n-3e2 4\r\n", "text"),
        ("t.txt", "1,5;2,5\n".encode("utf-16"), "text"),
        ("t.csv", "\ufeffenergy in keV,μ\n".encode(), "text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_of_another_form_is_named_even_where_its_size_fits(gpuscope, name, data, form):
    (gpuscope.folder / name).write_bytes(data)
    command = kernel(gpuscope, f"table_bytes {len(data)}")
    for option in (f"--constant=table={name}", f"--arg=bytes={name}"):
        assert f"'{name}' is {form}" in gpuscope.run(*command, option, status=2).stderr


@pytest.mark.parametrize("data", [b"ACGTACGT ACGTACG", b"0123456789012345", b"\xff\xfe\0\xd8" + bytes(12)])
def test_a_raw_table_may_look_a_little_like_text(gpuscope, data):
    (gpuscope.folder / "t.bin").write_bytes(data)
    gpuscope.run(*kernel(gpuscope), "--block", "32", "--constant", "table=t.bin")
    assert launches(gpuscope)[0][-1] == data.hex()


def test_refuses_an_oversized_source_and_an_unknown_kernel(gpuscope):
    command = kernel(gpuscope)
    assert "no kernel 'other'" in gpuscope.run(*command[:3], "other", *command[4:], status=2).stderr
    os.truncate(gpuscope.folder / "count.ptx", (16 << 20) + 1)
    assert "over the limit" in gpuscope.run(*command, status=2).stderr


def test_the_report_survives_an_output_that_cannot_be_written(gpuscope):
    assert "count<<<" in gpuscope.run(*kernel(gpuscope), "-o", "no/such/folder", status=2).stderr


def test_the_worker_refuses_a_task_that_it_does_not_know(gpuscope):
    def piece(data):
        return struct.pack("<Q", len(data)) + data

    kernel(gpuscope)
    request = b"\xf5\xc1tune\xfe\x01" + piece(piece(b'{"task": "dance"}'))
    assert b"has no task 'dance'" in gpuscope.run("tune-worker", input=request, encoding=None).stdout


@pytest.mark.parametrize(
    "damage", [{"index": 6}, {"index": None}, {"status": "fine"}, {"status": "wrong"}, {"milliseconds": None}]
)
def test_a_damaged_document_is_not_drawn(gpuscope, damage):
    report = gpuscope.json(*kernel(gpuscope, LANDSCAPE), *TALLY)
    report["best"] |= damage
    assert "not a document" in gpuscope.run("draw", "tune", input=json.dumps(report), status=2).stderr


def test_code_that_the_driver_cannot_load_is_bad_input(gpuscope):
    assert (
        "the driver cannot load it" in gpuscope.run(*kernel(gpuscope, "fail cuModuleLoadDataEx 218"), status=2).stderr
    )
