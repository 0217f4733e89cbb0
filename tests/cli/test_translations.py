"""Every text that the program translates has both translations, in each region's own terms."""

import json
import re
import string
import unicodedata

import pytest
from program import SOURCE
from tables import read_table

LITERAL = r'"(?:[^"\\\n]|\\.)*"'
LITERALS = re.compile(rf"{LITERAL}(?:\s*{LITERAL})*")
TOKEN = re.compile(rf"{LITERAL}|'(?:[^'\\]|\\.)'|.", re.DOTALL)
CHINESE = ("zh-CN", "zh-TW")
MAINLAND_TERMS = "显存 顯存 线程 線程 内存 內存 寄存器 緩存 缓存 进程 進程 带宽 帶寬 驱动 默認 默认 信息 軟件 硬件 網絡"
TAIWAN_TERMS = "記憶體 记忆体 執行緒 执行绪 暫存器 暂存器 快取 頻寬 频宽 程式 預設 資訊 軟體 硬體"


def rows_in(folder):
    return [
        (file.name, line.split("\t"))
        for file in sorted((SOURCE / folder).glob("*.tsv"))
        for line in file.read_text(encoding="utf-8").splitlines()
        if line and not line.startswith("# ")
    ]


VIEW_ROWS = rows_in("data/translations")
PHRASE_ROWS = rows_in("data/translations/phrases")
ROWS = VIEW_ROWS + PHRASE_ROWS


def texts_in(code):
    """The string literals of some C++, with adjacent ones joined."""
    return ["".join(map(json.loads, re.findall(LITERAL, run))) for run in LITERALS.findall(code)]


def arguments(code, start):
    depth, found = 0, []
    for token in TOKEN.finditer(code, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth < 0 or (depth == 0 and token[0] == ","):
            found.append(code[start : token.start()])
            start = token.end()
        if depth < 0:
            return found
    raise AssertionError("a call without an end")


def calls_of(functions):
    """For each call, the literals of each of its arguments."""
    for file in [*(SOURCE / "app").rglob("*.[ch]pp"), *(SOURCE / "src").rglob("*.[ch]pp")]:
        code = file.read_text(encoding="utf-8")
        for call in re.finditer(rf"\b(?:{functions})\(", code):
            yield [texts_in(argument) for argument in arguments(code, call.end())]


def phrases():
    for pattern, *_ in calls_of("phrase"):
        yield from (text.strip() for text in pattern)
    for _, singulars, *plurals in calls_of("counted_phrase"):
        for singular in singulars:
            yield from (f"1 {singular}", "{:d} " + (plurals[0][0] if plurals else singular + "s"))
    # Why a rule of health could not judge.
    reasons = re.search(r"enum class Reason.*?}", (SOURCE / "include/gpuscope/reading.hpp").read_text(), re.DOTALL)[0]
    for reason in set(re.findall(r"^  (\w+),", reasons, re.MULTILINE)) - {"none", "not_supported"}:
        yield reason.replace("_", " ")


def causes_of_bench():
    """The codes of the findings that can stand beside a test."""
    files = ["speed_test/verdicts", "speed_test/speed_verdicts", "speed_test/speed_causes", "health/pcie_link"]
    code = "".join((SOURCE / f"src/{file}.cpp").read_text() for file in files)
    for finding in re.findall(
        r"[{,]([^{,;]*),[^{,;]*(?:BenchStatus::(?:warning|fault)|Verdict::(?:note|warning))", code
    ):
        yield from (cause.replace("_", " ") for cause in texts_in(finding))
    yield from ("clocks lowered", "power limit lowered")


def translated_texts():
    for text, *_ in calls_of("tr|tr_text|tr_format"):
        yield from text
    for _, singulars, *_ in calls_of("tr_counted"):
        yield from ("{} " + singular for singular in singulars)
    yield from causes_of_bench()
    yield from ("ok", "note", "warning", "fault", "skipped")
    metrics = (SOURCE / "include/gpuscope/metrics.def").read_text()
    yield from re.findall(r'^GPUSCOPE_METRIC\([^"]*"\w+", "([^"]*)"', metrics, re.MULTILINE)
    for row in read_table("data/app/properties.tsv"):
        yield from filter(None, [row["label"], row["meaning"]])
        for choices in re.findall(r":([^}]*\|[^}]*)}", row["value"]):
            yield from choices.split("|")


def placeholders(pattern):
    fields = [(name, spec) for _, name, spec, _ in string.Formatter().parse(pattern) if name is not None]
    assert len({name == "" for name, _ in fields}) < 2, f"{pattern} mixes numbered and plain placeholders"
    return {(int(name or position), spec) for position, (name, spec) in enumerate(fields)}


def width(text):
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def test_no_translation_is_missing():
    wanted = set(translated_texts())
    assert {"not supported", "Busy", "Warp size", "per warp"} <= wanted
    assert {"{} fault", "slow memory", "narrow link", "hang"} <= wanted
    assert sorted(wanted - {cells[0] for _, cells in VIEW_ROWS}) == []


def test_the_rows_of_phrases_are_those_of_the_code():
    wanted = set(phrases())
    assert {"idle at every sample", "{:d} other processes", "1 row", "use block {}", "timed out"} <= wanted
    assert sorted(wanted ^ {cells[0] for _, cells in PHRASE_ROWS}) == []


def test_a_phrase_can_be_known_again():
    for _, (english, *_) in PHRASE_ROWS:
        words = [(literal, name) for literal, name, _, _ in string.Formatter().parse(english)]
        assert any(literal.strip() for literal, _ in words), english
        assert not any(name or "{" in literal or "}" in literal for literal, name in words), english


def test_rows_are_whole_and_keep_their_placeholders():
    for file, cells in ROWS:
        assert list(map(bool, cells)) == [True] * 3, (file, cells)
        assert placeholders(cells[0]) == placeholders(cells[1]) == placeholders(cells[2]), (file, cells)


@pytest.mark.parametrize("rows", [VIEW_ROWS, PHRASE_ROWS], ids=["views", "phrases"])
def test_a_text_has_one_translation(rows):
    first = {}
    assert [(file, cells) for file, cells in rows if first.setdefault(cells[0], cells) != cells] == []


def test_each_region_has_its_own_terms():
    assert [cells for _, cells in ROWS if any(term in cells[1] for term in TAIWAN_TERMS.split())] == []
    assert [cells for _, cells in ROWS if any(term in cells[2] for term in MAINLAND_TERMS.split())] == []


@pytest.mark.parametrize("language", CHINESE)
@pytest.mark.parametrize(
    "command",
    [
        "status --metrics all",
        "info --explain",
        "spec 4090 3060 --explain",
        "plan --gpu 4090 --block 512 --registers 162 --work 1000",
    ],
)
def test_no_english_phrase_gets_through(gpuscope, command, language):
    result = gpuscope.run(*command.split(), "--lang", language, status=None)
    assert re.search("[一-鿿]", result.stdout), result.stderr
    assert re.findall(r"(?<![\w-])[A-Za-z][a-z]+ [a-z]{2,}\b", result.stdout) == []


@pytest.mark.parametrize(
    ("env", "word"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "线程"),
        ({"LANG": "zh_TW.UTF-8"}, "執行緒"),
        ({"LANG": "zh_CN.UTF-8", "LC_MESSAGES": "zh_HK.UTF-8"}, "執行緒"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "Threads"),
        ({"LANG": "fr_FR.UTF-8"}, "Threads"),
    ],
)
def test_the_locale_chooses_the_language(gpuscope, env, word):
    assert word in gpuscope.run("spec", "4090", env=env).stdout
    assert "Threads" in gpuscope.run("spec", "4090", "--lang", "en", env=env).stdout


@pytest.mark.parametrize("language", CHINESE)
def test_columns_line_up(gpuscope, language):
    for command in (["info"], ["spec", "4090", "A100-SXM4-80GB"]):
        lines = gpuscope.run(*command, "--lang", language).stdout.splitlines()
        before_last_cell = [re.match(r"  \S.*  (?=\S)", line) for line in lines]
        widths = [width(match[0]) for match in before_last_cell if match]
        assert len(widths) > 25
        assert len(set(widths)) == 1


@pytest.mark.parametrize("command", [["info"], ["spec", "4090"]])
def test_json_is_never_translated(gpuscope, command):
    assert gpuscope.json(*command, "--lang", "zh-CN") == gpuscope.json(*command)
