"""`tune` with the real NVRTC, and the stand-in driver."""

import math
import shutil
import subprocess

import pytest
from program import SOURCE, Program
from tuning import TALLY, calls, launches, npy, script, toolkit_variables

KERNELS = SOURCE / "bench" / "kernels"
EMPTY = 'extern "C" __global__ void k(unsigned long long* out) { %s }'


@pytest.fixture(scope="module")
def nvrtc(tmp_path_factory):
    probe = Program(tmp_path_factory.mktemp("probe"))
    result = probe.run("tune", "--example", "monte-carlo", "--block", "2048", status=None, env=toolkit_variables())
    if "NVRTC" in result.stderr:
        pytest.skip("there is no NVRTC")


@pytest.fixture
def compiling(nvrtc, gpuscope):
    gpuscope.env |= toolkit_variables()
    script(gpuscope)
    return gpuscope


def source(gpuscope, text, name="k", encoding="utf-8"):
    (gpuscope.folder / "k.cu").write_text(text, encoding=encoding)
    return ["tune", "k.cu", "--kernel", name, "--work", "1024", "--block", "64,128", *TALLY]


def test_compiles_once_for_each_value_of_a_macro(compiling):
    script(compiling, "kernel add=7\nkernel block=512 grid=32768 ms=1")
    report = compiling.json(
        *("tune", KERNELS / "transport.cu", "--kernel", "transport", "--work", "67108864", "--param", "histories=1,4"),
        *("--per-thread", "histories", *TALLY, "--arg", "i32=work"),
    )
    assert (report["best"]["block"], report["best"]["params"]) == (512, {"histories": 4})
    assert (len(report["results"]), report["binaries_compiled"], calls(compiling, "cuModuleLoadDataEx")) == (12, 2, 2)
    assert report["paste"][0] == "#define histories 4"


def test_takes_includes_macros_and_template_names(compiling):
    (compiling.folder / "headers").mkdir()
    (compiling.folder / "headers" / "mine.h").write_text("static_assert(FLAG == 3);")
    text = '#include "mine.h"\r\nnamespace\u00a0sim {\r\n'
    text += "template <class T, int B> __global__ void k(T* out) { static_assert(B == TILE); } }"
    script(compiling, "kernel name=Li64 ms=1")
    command = source(compiling, text, "sim::k<long, {block}>", "utf-16")
    report = compiling.json(*command, "-Iheaders", "-D", "FLAG=3", "-DTILE={block}")
    assert report["paste"][-1].startswith("sim::k<long, 64><<<16, 64>>>(out);")
    assert {launch[0] for launch in launches(compiling)} == {"_ZN3sim1kIlLi64EEEvPT_", "_ZN3sim1kIlLi128EEEvPT_"}


def test_the_line_to_paste_has_the_sources_own_names(compiling):
    text = "template <class A, class B> struct Pair { A a; B b; };\n__global__ void other_k(int, int, int, int, int);\n"
    text += "__global__ void __launch_bounds__(128) k(long* __restrict__ tally, // a, b)\n"
    text += "  Pair<int, int> /* the, */ limits, float step, const float*, unsigned long long seed) {}"
    (compiling.folder / "pair.bin").write_bytes(bytes(8))
    specs = ["bytes=pair.bin", "f32=2", "f32[grid]=1", "u64=seed"]
    *comments, call = compiling.json(*source(compiling, text), *(f"--arg={spec}" for spec in specs))["paste"]
    seed = comments[1].split()[1]
    assert comments == [
        "// buffer4 is your own buffer on the GPU, of f32[16]",
        f"// {int(seed)} is the seed; any will do",
    ]
    assert call == f"k<<<16, 64>>>(tally, limits, 2.0f, buffer4, {seed});  // for 1024 items"


def test_goes_on_after_a_configuration_that_does_not_compile(compiling):
    report = compiling.json(*source(compiling, EMPTY % 'static_assert(n > 1, "too few");'), "--param", "n=1,2")
    failed = [result for result in report["results"] if result["status"] == "compile_failed"]
    assert [result["params"]["n"] for result in failed] == [1, 1]
    assert "too few" in failed[0]["message"]
    assert report["best"]["params"] == {"n": 2}


def test_reaches_binaries_far_into_a_large_space(compiling):
    few = ",".join(map(str, range(2500)))
    command = source(compiling, EMPTY % "*out = n;")
    options = ["--param", "n=1,2", "--param", f"a={few}", "--dynamic-shared", "a*1M"]
    report = compiling.json(*command, *options)
    assert (len(report["results"]), report["binaries_compiled"]) == (10000, 2)
    assert [result["status"] for result in report["results"]].count("ok") == 4


@pytest.mark.parametrize(
    ("text", "options", "complaint"),
    [
        ("\n" + EMPTY % "oops;", [], "k.cu(2)"),
        (EMPTY % "" + "\nint main() {}", [], "gpuscope tune -- ./program\n"),
        (EMPTY % "", ["--param", "histores=1,2"], "the source does not use it"),
        ("__global__ void other() {}", [], '"k" is undefined\n\nName a __global__ function'),
    ],
)
def test_explains_a_source_that_cannot_work(compiling, text, options, complaint):
    assert complaint in compiling.run(*source(compiling, text), *options, status=2).stderr


@pytest.mark.parametrize("form", ["cu", "ptx", "cubin"])
def test_finds_cpp_names_in_every_form_of_code(compiling, form):
    code = KERNELS / "lookup.cu"
    if form != "cu":
        if not shutil.which("nvcc"):
            pytest.skip("there is no nvcc")
        subprocess.run(["nvcc", f"-{form}", "-arch=sm_90", code, "-o", compiling.folder / f"k.{form}"], check=True)
        code = f"k.{form}"
    (compiling.folder / "table.bin").write_bytes(b"\xab" * 16)
    compiling.run(
        "tune", code, "--kernel", "sim::lookup<float,128>", "--work", "64", "--constant", "sim::table=table.bin"
    )
    first = launches(compiling)[0]
    assert (first[0], first[-1]) == ("_ZN3sim6lookupIfLi128EEEvPT_NS_5ScaleEi", "ab" * 16)


@pytest.mark.parametrize(
    ("declaration", "descriptor", "complaint"),
    [
        ("real table[2][2]", "<f8", "its elements are float, but it is given f64"),
        ("const float4 table[1] = {}", "<i4", "its elements are float4, but it is given i32"),
        ("real table[4]", "<f4", None),
        ("unsigned table[4]", "<f4", "its elements are unsigned"),
        ("unsigned table[4]", "<i4", None),
        ("struct { double a, b; } table", "<f4", None),
    ],
)
def test_a_table_must_have_its_variables_type(compiling, declaration, descriptor, complaint):
    (compiling.folder / "t.npy").write_bytes(npy(descriptor, 16 // int(descriptor[2]), bytes(16)))
    command = source(compiling, f"typedef float real; __constant__ {declaration};\n{EMPTY % ''} // no line end")
    result = compiling.run(*command, "--constant", "table=t.npy", status=2 if complaint else 0)
    assert complaint in result.stderr if complaint else result.stderr == ""


def oldest_target():
    if not shutil.which("nvcc"):
        return 75
    targets = subprocess.run(["nvcc", "--list-gpu-code"], capture_output=True, text=True, check=True).stdout.split()
    return min(int(target.removeprefix("sm_")) for target in targets)


def two_stream_fates(thickness=3, albedo=0.9):
    """By doubling a thin layer, which shares nothing with the program's closed form."""
    layer = thickness / 2**24
    reflected = albedo / 2 * layer
    transmitted = math.exp(-layer) + reflected
    for _ in range(24):
        echoes = transmitted**2 / (1 - reflected**2)
        transmitted, reflected = echoes, reflected * (1 + echoes)
    return transmitted, reflected


@pytest.mark.parametrize(("error", "agrees"), [(0, True), (20000, False)])
def test_the_example_checks_its_tally_on_the_oldest_target(compiling, error, agrees):
    photons = 2**25
    through, back = (round(photons * share) for share in two_stream_fates())
    tally = f"{through + error},{back},{photons - through - back - error}"
    major, minor = divmod(oldest_target(), 10)
    oldest = f"gpu\nattribute 75 {major}\nattribute 76 {minor}"
    script(compiling, f"{oldest}\nkernel add={tally}")
    report = compiling.json("tune", "--example", "monte-carlo", status=0 if agrees else 1)
    assert (report["analytic"]["agrees"], report["check"], report["binaries_compiled"]) == (agrees, "statistical", 1)
