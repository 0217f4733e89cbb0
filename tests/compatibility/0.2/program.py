"""Written against release 0.2, with the calls that it added. It runs on the stand-in drivers, in a scratch folder."""

import json
from pathlib import Path

import gpuscope

RECORDING = Path(__file__).with_name("recording.jsonl")


def is_refused(call):
    try:
        call()
    except ValueError:
        return True
    return False


report = gpuscope.report(RECORDING, gpus=0, start=0)
assert isinstance(report, gpuscope.Report)
assert (report.samples, report.skipped_lines, report.processes[0].name) == (10, 0, "known_load")
assert [finding.code for finding in report.gpus[0].findings] == ["few_sms"]
assert report.gpus[0].name in str(report)

with gpuscope.profile(trace="timeline.json") as profile:
    pass
assert (profile.kind, profile.complete, profile.kernels, profile.problems[0].code) == ("profile", False, [], "no_cuda")
profile.save("saved.json")
assert json.loads(Path("saved.json").read_text()) == dict(profile)

plan = gpuscope.plan("9.0", block=1024, grid=32, sm_count=132)
assert [warning.code for warning in plan.kernels[0].warnings] == ["grid_too_small"]
assert gpuscope.spec("RTX 4090")[0].memory_type == "GDDR6X"

(tested,) = gpuscope.bench(0, only=["memory_read"], progress=lambda progress: progress.share).gpus
assert (tested.verdict, tested.tests[0].name, tested.tests[0].status) == ("ok", "memory_read", "ok")

tuned = gpuscope.tune(command=["echo", "{size} ms"], params={"size": [3, 1, 2]}, time_regex=r"(\d+) ms")
assert tuned.best.params == {"size": 1}
assert is_refused(lambda: gpuscope.tune(command=["./no-such-program"], kernel=["a", "b"], launch=2, finish=True))
assert is_refused(lambda: gpuscope.Hosts(["-no-host"], ["busy"], timeout=1).sample())
