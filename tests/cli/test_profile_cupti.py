"""Which CUPTI `gpuscope profile` finds and takes."""

import shutil
from pathlib import Path

import pytest
from program import BUILD
from tracing import describe_cuda, launches, problems, profile

STAND_INS = BUILD / "stand-ins"


@pytest.fixture
def install(gpuscope):
    """Starts with no CUPTI anywhere. The function puts a copy under the made-up root."""
    del gpuscope.env["GPUSCOPE_CUPTI"]
    drivers = gpuscope.root / "drivers"
    drivers.mkdir()
    for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
        (drivers / name).symlink_to(STAND_INS / name)
    gpuscope.env |= {"LD_LIBRARY_PATH": str(drivers), "PATH": str(gpuscope.root / "bin")}

    def copy(relative, library="libcupti.so.13"):
        return Path(shutil.copyfile(STAND_INS / library, gpuscope.write(relative, "")))

    return copy


def cupti_used(gpuscope, script="init", **options):
    found = profile(gpuscope, f"{script}; kernel k", **options)
    assert (launches(found), problems(found)) == ({"k": 1}, {})
    return Path(found["cupti"]).resolve()


def test_without_one_the_command_runs_and_the_profile_says_how_to_get_it(gpuscope, install):
    found = profile(gpuscope, "push r; kernel k; pop; print ran")
    assert (found["printed"], found["complete"], found["cupti"]) == ("ran\n", False, None)
    assert list(problems(found)) == ["no_cupti"]
    assert "'pip install nvidia-cuda-cupti'" in problems(found)["no_cupti"]


@pytest.mark.parametrize(
    ("variable", "value", "place"),
    [
        (None, None, "usr/local/cuda/extras/CUPTI/lib64"),
        (None, None, "usr/local/cuda-13.0/lib64"),
        (None, None, "usr/lib/x86_64-linux-gnu"),
        (None, None, "drivers"),
        ("CUDA_HOME", "kit", "kit/extras/CUPTI/lib64"),
        ("PATH", "kit/bin", "kit/extras/CUPTI/lib64"),
        ("CONDA_PREFIX", "conda", "conda/lib"),
        ("CONDA_PREFIX", "conda", "conda/lib/python3.12/site-packages/nvidia/cu13/lib"),
        ("VIRTUAL_ENV", "my venv", "my venv/lib/python3.11/site-packages/nvidia/cuda_cupti/lib"),
        ("HOME", "home", "home/.local/lib/python3.11/site-packages/nvidia/cu13/lib"),
        ("GPUSCOPE_CUPTI", "odd/libcupti.so.13", "odd"),
    ],
)
def test_it_is_found_where_it_is_installed(gpuscope, install, variable, value, place):
    gpuscope.write("kit/bin/nvcc", "")
    file = install(f"{place}/libcupti.so.13")
    assert cupti_used(gpuscope, env={variable: str(gpuscope.root / value)} if variable else {}) == file


def test_the_programs_own_comes_before_a_toolkits(gpuscope, install):
    install("usr/local/cuda/lib64/libcupti.so.13")
    own = install("app/libcupti-1a2b3c.so.13")
    assert cupti_used(gpuscope, f"own_cupti {own}") == own


@pytest.mark.parametrize(
    ("loaded", "place"),
    [
        ("env/site-packages/cupy/core.so", "env/site-packages/nvidia/cu13/lib"),
        ("kit/lib64/libcudart.so.13", "kit/extras/CUPTI/lib64"),
    ],
)
def test_one_beside_the_programs_libraries_comes_before_a_toolkits(gpuscope, install, loaded, place):
    install("usr/local/cuda/lib64/libcupti.so.13")
    beside = install(f"{place}/libcupti.so.13")
    assert cupti_used(gpuscope, f"load {install(loaded, 'libnvidia-ml.so.1')}") == beside


def test_one_that_is_damaged_or_does_not_suit_is_passed_over(gpuscope, install):
    gpuscope.machine("gpu\nname NVIDIA B200")
    describe_cuda(gpuscope, "cuda 12080")
    install("usr/local/cuda-13.0/lib64/libcupti.so.2025.3.1")
    gpuscope.write("usr/local/cuda-12.9/lib64/libcupti.so.12", "not a library")
    install("usr/local/cuda/lib64/libcupti.so.11.8")
    suitable = install("usr/local/cuda-12.8/lib64/libcupti.so.12")
    assert cupti_used(gpuscope) == suitable


@pytest.mark.parametrize(
    ("card", "file", "version", "code", "words"),
    [
        ("NVIDIA B200", "libcupti.so.12", 22, "cupti_too_old", "CUDA 12.8 or later"),
        ("NVIDIA B200", "libcupti.so.11.8", 18, "cupti_too_old", "CUDA 12.8 or later"),
        ("Tesla V100-SXM2-16GB", "libcupti.so.13", 130001, "cupti_too_new", "this card needs the CUPTI of CUDA 12"),
    ],
)
def test_one_that_does_not_suit_the_card_is_named(gpuscope, install, card, file, version, code, words):
    gpuscope.machine(f"gpu\nname {card}")
    describe_cuda(gpuscope, f"cupti {version}")
    install(f"usr/local/cuda/lib64/{file}")
    found = profile(gpuscope, "kernel k; print ran")
    assert (found["printed"], found["complete"], list(problems(found))) == ("ran\n", False, [code])
    assert file in problems(found)[code]
    assert words in problems(found)[code]


@pytest.mark.parametrize("named", ["absent.so", "something_else.so"])
def test_a_wrong_choice_is_named_and_not_replaced(gpuscope, install, named):
    install("usr/local/cuda/lib64/libcupti.so.13")
    install("something_else.so", "libnvidia-ml.so.1")
    found = profile(gpuscope, "kernel k", env={"GPUSCOPE_CUPTI": str(gpuscope.root / named)})
    assert found["kernels"] == []
    assert named in problems(found)["no_cupti"]
