"""How the fixtures in this folder were made. They are a record of release 0.1.0, so never record over them.

    git worktree add ../release 4bcc253
    python -m venv ../release/.venv && ../release/.venv/bin/pip install -e ../release
    ../release/.venv/bin/python -m tests.release.record stored
    ../release/.venv/bin/python -m tests.release.record mixed
    ../release/.venv/bin/python -m tests.release.record names

Run it from the root of this checkout. It starts the federator that is installed for that Python, in a temporary
directory, and talks to it only as a user would.

stored   plays the story in story_0_1.py, stops the service, and copies its data directory byte for byte to
         stored/data. stored/answers.json is what the service last said of its hosts and events.
mixed    plays mixed_fleet.py, and writes the series and JSON replies to recorded/. Wording, times and whatever else
         may rightly differ is replaced by a placeholder for its kind.
names    writes recorded/names.json: flags from --help, rules, dashboards and the manual's pages.

examples/ is a copy of the release's folder. The other inputs were written for these tests, on invented hardware.
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from tests.release import answers, mixed_fleet, story_0_1
from tests.release.answers import NUMBER, TEXT, TIME
from tests.release.harness import HERE, command, eventually, only, samples, types

_FREE = {
    **dict.fromkeys("note evidence advice message lastError reason source __meta_filepath".split(), TEXT),
    **dict.fromkeys("time since lastScrape".split(), TIME),
    **dict.fromkeys("id info lastScrapeDuration".split(), NUMBER),
}


def _write(name, data):
    (HERE / name).write_text(json.dumps(data, indent=1, ensure_ascii=False) + "\n")


def stored(directory):
    served = story_0_1.pages(story_0_1.HEALTHY)

    def play(stage):
        pages = story_0_1.pages(stage)
        served.update(dict.fromkeys(served) | pages)
        service.push(story_0_1.gaudi("gaudi-01", stage))

    def spike_has_ended():
        assert only(service.findings("gpu-02", finding="power_over_limit"))["ended"]

    with story_0_1.watching(directory, served) as service:
        play(story_0_1.HEALTHY)
        service.push(story_0_1.gaudi("gaudi-02", story_0_1.HEALTHY))
        for host in story_0_1.ADDRESSES:
            eventually(lambda host=host: service.host(host))
        play(story_0_1.FAULTY)
        service.finding("gpu-02", "power_over_limit")
        play(story_0_1.SETTLED)
        eventually(spike_has_ended)
        service.finding("gpu-01", "device_lost")
        service.finding("gpu-06", "device_lost")
        service.finding("gpu-04", "exporter_down")
        service.finding("gpu-05", "host_gone")
        said = {"hosts": service.json("/api/v1/fleet", links="true")["hosts"], "events": service.events()}
    shutil.copytree(directory / "data", HERE / "stored/0.1.0/data")
    _write("stored/0.1.0/answers.json", said)


def _loosened(value):
    if isinstance(value, dict):
        return {key: _FREE.get(key) or _loosened(each) for key, each in value.items()}
    return list(map(_loosened, value)) if isinstance(value, list) else value


def _kinds(fields):
    return {key: TEXT if isinstance(value, str) else NUMBER for key, value in fields.items()}


def mixed(directory):
    with mixed_fleet.watched(directory) as service:
        replies = {name: _loosened(answers.ask(service, name)) for name in answers.QUESTIONS}
        page, own = service.text("/federate", {"match[]": mixed_fleet.STEADY}), service.text("/metrics")
    totals, targets = replies["fleet"]["totals"], replies["targets"]["data"]
    totals["blind"] = [_kinds(totals["blind"][0])]
    for target in targets["activeTargets"]:
        if target["labels"]["host"] not in ("dcgm-3", "dcgm-4", "down", "gaudi-01"):
            for key in target.keys() - {"labels", "profile"}:
                del target[key]
    targets["activeTargets"] = [each for each in targets["activeTargets"] if each["labels"]["host"] != "empty"]
    for name, reply in replies.items():
        _write(f"recorded/{name}.json", reply)

    # Some exporters' own series too, for the labels that federator adds to them.
    wanted = re.compile(
        r'accel_.*|up\{.*|scrape_.*host="dcgm-3".*|(DCGM_FI_DEV_GPU_TEMP|mlu_temperature|cnmon_mlu_temp)\{.*rack="healthy".*'
        r'|grpc_.*|acme_core_temp.*host="acme".*|Gaudi.*oam_id="1".*'
    )
    lines = sorted(line for line in page.splitlines() if wanted.fullmatch(line))
    (HERE / "recorded/series.prom").write_text("\n".join(lines) + "\n")
    labels = {}
    for sample in samples(own):
        if sample["__name__"].startswith("federator_"):
            labels[sample["__name__"]] = sorted(sample.keys() - {"__name__", "__value__"})
    kinds = {name: kind for name, kind in types(page + own).items() if name.startswith(("accel_", "federator_"))}
    _write("recorded/metrics.json", {"labels": labels, "types": kinds})


def names(directory):
    release = Path(sys.prefix).parent
    commands = re.findall(r"^  (\w+)  ", command("--help", cwd=directory).stdout, re.MULTILINE)
    helps = {name: command(name, "--help", cwd=directory).stdout for name in commands}
    rules = (release / "deploy/prometheus/rules.yml").read_text()
    dashboards = sorted((release / "deploy/grafana/dashboards").glob("*.json"))
    found = {
        "flags": {name: re.findall(r"^  (--[\w-]+)", text, re.MULTILINE) for name, text in helps.items()},
        "alerts": re.findall(r"- alert: (\S+)", rules),
        "records": re.findall(r"- record: (\S+)", rules),
        "anchors": re.findall(r"runbook_url: \S+/alerts\.md#(\S+)", rules),
        "dashboards": [json.loads(path.read_text())["uid"] for path in dashboards],
        "pages": sorted(path.name for path in (release / "docs").glob("*.md")),
    }
    _write("recorded/names.json", found)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        {"stored": stored, "mixed": mixed, "names": names}[sys.argv[1]](Path(temporary))
