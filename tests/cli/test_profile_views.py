"""What `gpuscope profile` shows: its document, its text and its page. The stand-in program makes up the GPU's times."""

import json
import re
import shlex
from html.parser import HTMLParser

import pytest
from program import BUILD

CUDA_PROGRAM = BUILD / "stand-ins" / "cuda_program"
# 100 rounds of 1 ms: 800 us of kernels, 100 us of copy and 100 us idle, but for the last gap.
LOOP = [
    "allocate 3145728",
    "repeat 100",
    "push step",
    "kernel blur us=600",
    "kernel _ZN3sim4tileIfEEvPT_ us=200 grid=66,16 block=128",
    "copy host_to_device us=100 bytes=2000000",
    "pop",
    "gap 100",
    "end",
]
SMALL_GRID = ["repeat 10", "kernel transport us=3000 grid=32 block=1024", "end"]
MANY_KERNELS = ["repeat 40", "kernel a_kernel_whose_name_is_far_too_long_for_any_column_number_{i} us=500", "end"]
HOSTILE = r"<script>alert(1)</script>\x1b[2J\x22&"


def shown(gpuscope, script, *options, **run_options):
    return gpuscope.run("profile", *options, "--", CUDA_PROGRAM, *script, **run_options).stderr


def row(text, start):
    """The cells after the first of the line that starts so."""
    line = next(line.strip() for line in text.splitlines() if line.strip().startswith(start))
    return re.split(r"\s{2,}", line)[1:]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_the_document_has_every_key_of_run(gpuscope):
    command = ["--json", "-o", "-", "--", CUDA_PROGRAM, "kernel blur", "exit 7"]
    run, profile = (json.loads(gpuscope.run(name, *command, status=7).stdout) for name in ("run", "profile"))
    assert run.keys() <= profile.keys()
    assert run["gpus"][0].keys() <= profile["gpus"][0].keys()
    assert (profile["program"], profile["exit_status"], profile["signal"]) == (str(CUDA_PROGRAM), 7, 0)


def test_the_streams_are_the_commands_and_the_text_follows_on_standard_error(gpuscope):
    result = gpuscope.run("profile", "--", CUDA_PROGRAM, "kernel blur", "cat", "complain oh", input="hello\n")
    assert result.stdout == "hello\n"
    assert result.stderr.startswith(f"oh\n\n{CUDA_PROGRAM} exited with status 0; wall time ")


def test_the_text_says_where_the_span_went(gpuscope):
    text = shown(gpuscope, LOOP)
    assert "99.9 ms from first work to last" in text
    assert row(text, "Kernels")[:2] == ["80 ms", "80%"]
    assert row(text, "Copies")[:2] == ["10 ms", "10%"]
    assert row(text, "Idle")[:2] == ["9.9 ms", "9.9%"]
    assert "tracing added ~990 us" in text
    assert row(text, "Memory") == ["3 MiB allocated at the peak"]
    assert row(text, "blur") == ["60 ms", "75%", "100", "1056", "256", "100%", "1.00"]
    assert row(text, "sim::tile<float>") == ["20 ms", "25%", "100", "1056", "128", "100%", "0.50"]
    assert row(text, "host to device, pinned") == ["10 ms", "copy", "100", "191 MiB at 20 GB/s"]
    assert row(text, "step")[1:] == ["range", "100", "80 ms of kernels"]
    assert "No findings." in text


def test_the_strip_shows_when_kernels_ran(gpuscope):
    text = shown(gpuscope, ["kernel first us=10000", "gap 20000", "kernel second us=10000"])
    assert re.search(r"Kernels .*%  █{12,13}[▁-▇]{0,2} {24,26}[▁-▇]{0,2}█{12,13}\n", text)


def test_the_warm_up_is_told_from_the_steady_state(gpuscope):
    text = shown(gpuscope, ["kernel setup us=1000", "gap 99000", "repeat 100", "kernel blur us=1000", "end"])
    assert re.search(r"all  steady  ─+ warm-up, 100 ms ─+┤\n", text)
    assert row(text, "Kernels")[::2][:2] == ["101 ms", "100%"]
    assert row(text, "Idle")[::2] == ["99 ms", "0%"]


def test_long_names_keep_the_place_where_they_differ(gpuscope):
    text = shown(gpuscope, [f"kernel nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_{end}" for end in ("TNT", "NNT")])
    assert sorted(re.findall(r"nvjet_sm90\w*…(\w+) ", text)) == ["NNT", "TNT"]


def test_the_demo_needs_no_gpu_and_runs_nothing(gpuscope):
    gpuscope.without_driver()
    demo = gpuscope.json("profile", "--demo")
    assert demo["complete"]
    assert "H100" in demo["gpus"][0]["name"]
    text = gpuscope.run("profile", "--demo").stdout
    assert row(text, demo["kernels"][0]["short_name"])
    assert len(text.splitlines()) < 24
    assert "runs no command" in gpuscope.run("profile", "--demo", "--", "true", status=2).stderr
    assert "--trace needs a command" in gpuscope.run("profile", "--demo", "--trace", "t.json", status=2).stderr


def test_a_crowded_profile_fits_one_screen(gpuscope):
    text = shown(gpuscope, LOOP + MANY_KERNELS)
    lines = text.splitlines()[2:]  # The program's path may be of any length.
    assert 20 <= len(lines) <= 21
    assert max(map(len, lines)) <= 80
    hidden = int(re.search(r"(\d+) more kernels", text)[1])
    assert hidden + text.count("a_kernel_whose") == 40
    assert row(text, f"{hidden} more kernels")[2] == str(hidden)


@pytest.mark.parametrize(("top", "rest"), [(1, "39 more kernels"), (39, "1 more kernel"), (1000, "")])
def test_top_chooses_how_many_kernels(gpuscope, top, rest):
    text = shown(gpuscope, MANY_KERNELS, "--top", top)
    assert text.count("a_kernel_whose") == min(top, 40)
    assert "".join(re.findall(r"\d+ more kernels?", text)) == rest


def test_a_command_to_paste_is_one_whole_line(gpuscope):
    text = shown(gpuscope, SMALL_GRID)
    assert "> transport runs a grid of 32" in text
    (line,) = (line for line in text.splitlines() if line.strip().startswith("gpuscope tune"))
    words = shlex.split(line)
    assert words[words.index("--") + 1 :][:4] == [str(CUDA_PROGRAM), *SMALL_GRID]


def test_what_was_missed_is_said_and_the_peak_is_a_lower_bound(gpuscope):
    text = shown(gpuscope, ["allocate 1048576", "kernel blur", "until delivered", "sleep 100", "_exit 3"], status=3)
    assert "exited with status 3" in text
    assert "This profile is not complete." in text
    assert "called _exit" in " ".join(text.split())
    assert row(text, "Memory") == ["≥1 MiB allocated at the peak"]
    assert "No findings" not in text


def test_a_command_in_a_problem_is_not_broken(gpuscope):
    document = gpuscope.json("profile", "--demo")
    command = "'conda install -c conda-forge cuda-cupti'"
    document["problems"] = [{"message": f"{'word ' * count}{command}."} for count in range(1, 20)]
    text = gpuscope.run("draw", "profile", input=json.dumps(document)).stdout
    assert text.count(command) == 19
    assert max(len(line) for line in text.splitlines() if "word" in line) <= 80


def test_without_cuda_no_figure_is_made_up(gpuscope):
    text = gpuscope.run("profile", "--", "true").stderr
    assert "did not start CUDA" in text
    assert "Idle" not in text


def test_each_gpu_has_its_own_kernels(gpuscope):
    gpuscope.machine("gpu\ngpu\ngpu")
    text = shown(gpuscope, ["kernel left", "device 2", "kernel right"])
    assert re.findall(r"GPU \d|left|right", text) == ["GPU 0", "left", "GPU 2", "right", "GPU 1"]
    assert "Nothing was traced on GPU 1." in text


def test_a_plain_terminal_gets_ascii(gpuscope):
    assert shown(gpuscope, LOOP + MANY_KERNELS, env={"LANG": "C"}).isascii()


def test_names_stay_text_in_the_terminal(gpuscope):
    text = shown(gpuscope, [r"push r\x1b[2J", r"kernel k\x1b[2J", "pop"])
    assert "\x1b" not in text
    assert row(text, "k?[2J")
    assert row(text, "r?[2J")


def test_the_page_is_self_contained_and_names_stay_text(gpuscope):
    script = [f"push {HOSTILE}", "repeat 10", f"kernel {HOSTILE} us=3000 grid=32 block=1024", "end", "pop"]
    assert shown(gpuscope, script, "-o", "page.html") == ""
    page = Page((gpuscope.folder / "page.html").read_text())
    assert {"svg", "table", "code"} <= page.tags
    assert not page.tags & {"script", "link", "img"}
    assert not page.attributes & {"src", "href"}
    assert page.texts.count('<script>alert(1)</script>?[2J"&') == 3  # The kernel's two names, and the range's.
    assert any("runs a grid of 32" in text for text in page.texts)
    assert "30 ms" in page.texts


def test_a_page_that_cannot_be_written_becomes_text(gpuscope):
    (gpuscope.folder / "full.html").symlink_to("/dev/full")
    text = shown(gpuscope, ["kernel blur"], "-o", "full.html", status=2)
    assert "No space left" in text
    assert row(text, "blur")
    assert "<html" not in text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--top", "0"], "at least 1"),
        (["--top", "many"], "--top"),
        (["--trace", "a.json", "-o", "a.json"], "the same file"),
        (["--trace", "a.json", "--record", "a.json"], "the same file"),
        (["--trace", "-"], "name of a file"),
    ],
)
def test_bad_options_are_refused_before_the_command_runs(gpuscope, options, cause):
    assert cause in gpuscope.run("profile", *options, "--", "touch", "ran", status=2).stderr
    assert not (gpuscope.folder / "ran").exists()


def test_the_timeline_is_not_written_over_a_recording(gpuscope):
    gpuscope.run("run", "--record", "night.jsonl", "--", "true")
    before = (gpuscope.folder / "night.jsonl").read_bytes()
    assert "over the recording" in shown(gpuscope, [], "--trace", "night.jsonl", status=2)
    assert (gpuscope.folder / "night.jsonl").read_bytes() == before
