"""Each finding of `gpuscope profile`, and the nearest program that must not get it."""

import json
import lzma

import pytest
from program import SOURCE
from tracing import describe_cuda, finding_codes, profile

PYTORCH_KERNEL = "_ZN2at6native18elementwise_kernelEv"
FP32_PRODUCT = "sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x128x8_stage3_warpsize2x2x1_ffma"


def loop(body, rounds=200):
    return f"repeat {rounds}; {body}; end"


# A code, a program with that fault, words of its finding, and the program cured.
FAULTS = {
    "starved": (loop("kernel k us=2000 gap=8000"), "80% of the steady state", loop("kernel k us=2000 gap=20")),
    "launch_bound": (
        loop("kernel k us=2 gap=30"),
        "CUDA graph",
        loop("graph; repeat 20; kernel k us=2 gap=0.5 in_graph; end"),
    ),
    "sync_bound": (
        loop("kernel k us=30 gap=60; wait"),
        "waited for the GPU 200 times",
        loop("repeat 100; kernel k us=30 gap=1; end; wait; gap 60", 10),
    ),
    "pageable_copies": (
        loop("copy host_to_device us=700 bytes=7000000 pageable; kernel k us=300"),
        "10.0 GB/s",
        loop("copy host_to_device us=140 bytes=7000000 stream=8; kernel k us=300 gap=-140"),
    ),
    "copy_bound": (
        loop("copy device_to_host us=700 bytes=35000000; kernel k us=700"),
        "50.0 GB/s",
        loop("copy device_to_host us=700 bytes=35000000 stream=8; kernel k us=700 gap=-700"),
    ),
    "grid_too_small": (
        loop("kernel k us=3000 grid=32 block=1024"),
        "32 of the 132 SMs",
        loop("kernel k us=1300 grid=128 block=256"),
    ),
    "low_occupancy": (
        loop("kernel k us=46 grid=32768 block=32"),
        "only 32 threads",
        loop("kernel k us=25 grid=4096 block=256"),
    ),
    "generator_setup": (
        "kernel _Z9init_rngsP17curandStateXORWOW us=83000; kernel k us=17000",
        "83% of the kernel time",
        "kernel _Z9init_rngsP24curandStatePhilox4_32_10 us=100; kernel _Z4walkP17curandStateXORWOW us=17000",
    ),
    "no_tensor_cores": (
        loop(f"kernel {FP32_PRODUCT} us=1000"),
        "bf16",
        loop("kernel sm90_xmma_gemm_f32f32_tf32f32_f32_tn_n_tilesize128x128x32 us=150"),
    ),
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_gets_its_finding_and_its_cure_none(gpuscope, code):
    faulty, words, cured = FAULTS[code]
    (gpu,) = profile(gpuscope, faulty)["gpus"]
    (finding,) = gpu["findings"]
    assert finding["code"] == gpu["finding_code"] == code
    assert words in finding["message"] + finding["remedy"]
    assert 0 < finding["seconds_at_stake"] < gpu["span_seconds"]
    assert finding_codes(profile(gpuscope, cured)) == []


HEALTHY = {
    "a slow warm-up": loop("kernel first{i} gap=500000", 10) + ";" + loop("kernel k us=500"),
    "a checkpoint": ";gap 2000000;".join([loop("kernel k us=500")] * 3),
    "gaps that tracing adds": loop("kernel k us=2 gap=2", 2000),
    "gaps that tracing adds to a framework's calls": loop("kernel k us=64 gap=34", 2000),
    "waits between long kernels": loop("kernel k us=2000 gap=60; wait"),
    "one upload before the loop": "copy host_to_device us=30000 bytes=300000000 pageable;" + loop("kernel k us=500"),
    "tiny copies": loop("copy host_to_device us=10 bytes=64 pageable; kernel k us=20"),
    "small grids side by side": loop("repeat 4; kernel k us=1000 grid=33 stream={i}; gap -1000; end; gap 1000"),
    "a small grid that takes little time": loop("kernel small us=30 grid=1; kernel k us=1000"),
    "a collective": loop("kernel ncclDevKernel_AllReduce us=1000 grid=16"),
    "a tiled kernel": loop("kernel k us=1000 block=128 dynamic=200000"),
    "a little fp32": loop(f"kernel {FP32_PRODUCT} us=50; kernel k us=1000"),
    "too little at stake": "kernel k us=500 grid=1",
}


@pytest.mark.parametrize("case", HEALTHY)
def test_what_only_looks_like_a_fault_gets_no_finding(gpuscope, case):
    found = profile(gpuscope, HEALTHY[case])
    assert (found["complete"], finding_codes(found)) == (True, [])


def test_the_warm_up_is_told_apart(gpuscope):
    script = "kernel setup us=1000; gap 9000;" + loop("kernel k us=90; gap 10", 101)
    (gpu,) = profile(gpuscope, script)["gpus"]
    assert (gpu["warm_up_seconds"], gpu["steady_idle_seconds"]) == pytest.approx((0.01, 0.001))


def test_findings_are_ranked_by_the_time_at_stake(gpuscope):
    script = loop(f"kernel {FP32_PRODUCT} us=4000 gap=4000; kernel lonely us=2000 grid=1")
    assert finding_codes(profile(gpuscope, script)) == ["starved", "no_tensor_cores", "grid_too_small"]


def test_the_remedy_is_in_pytorchs_terms_only_for_pytorch(gpuscope):
    for kernel in (PYTORCH_KERNEL, "k"):
        (finding,) = profile(gpuscope, loop(f"kernel {kernel} gap=8000"))["gpus"][0]["findings"]
        assert ("num_workers" in finding["remedy"]) == (kernel == PYTORCH_KERNEL)


def test_one_upload_is_not_told_to_pin_its_memory(gpuscope):
    script = "copy host_to_device us=50000 bytes=250000000 pageable; kernel k us=14000"
    (finding,) = profile(gpuscope, script)["gpus"][0]["findings"]
    assert (finding["code"], "more work for each copy" in finding["remedy"]) == ("pageable_copies", True)


def test_a_pause_that_does_not_recur_is_shown_in_place_of_a_finding(gpuscope):
    found = profile(gpuscope, "kernel render us=100000; kernel tidy us=100 gap=177000")
    assert (found["gpus"][0]["one_off_idle_seconds"], finding_codes(found)) == (0.177, [])
    assert "177 ms does not recur" in gpuscope.run("report", gpuscope.write("saved.json", json.dumps(found))).stdout


def test_a_card_without_tensor_cores_is_not_told_to_use_them(gpuscope):
    describe_cuda(gpuscope, "gpu 0\nname NVIDIA GeForce GTX 1660\nattribute 75 7\nattribute 76 5")
    assert finding_codes(profile(gpuscope, FAULTS["no_tensor_cores"][0])) == []


def test_each_gpu_is_judged_on_its_own(gpuscope):
    gpuscope.machine("gpu\ngpu")
    faulty, _, cured = FAULTS["grid_too_small"]
    found = profile(gpuscope, f"{cured}; device 1; {faulty}")
    assert (finding_codes(found, 0), finding_codes(found, 1)) == ([], ["grid_too_small"])
    assert found["gpus"][1]["findings"][0]["kernel"] == "k"


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("dose", ["grid_too_small"]),
        ("healthy", []),
        ("fp32", ["no_tensor_cores"]),
        ("starved", ["starved"]),
        ("tiny", ["launch_bound"]),
        ("graph", []),
        ("item", ["sync_bound"]),
        ("pageable", ["pageable_copies"]),
    ],
)
def test_traces_from_an_h100(gpuscope, name, codes):
    script = lzma.decompress((SOURCE / f"tests/data/h100/traces/{name}.txt.xz").read_bytes()).decode()
    found = profile(gpuscope, f"@{gpuscope.write('script', script)}")
    (gpu,) = found["gpus"]
    assert (found["complete"], finding_codes(found)) == (True, codes)
    assert gpu["launches"] == script.count("\nkernel ")
    recorded = json.loads(script[1 : script.index("\n")])
    if recorded.pop("whole"):
        assert {key: gpu[key] for key in recorded} == recorded
