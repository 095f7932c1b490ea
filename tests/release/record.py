"""How the fixtures in this folder were made. They are a record of what releases did, so never record over them.

    git worktree add ../release cb0b5f0
    python -m venv ../release/.venv && ../release/.venv/bin/pip install -e ../release
    ../release/.venv/bin/python -m tests.release.record stored
    ../release/.venv/bin/python -m tests.release.record mixed
    ../release/.venv/bin/python -m tests.release.record names

That commit is release 0.2.0, although it prints 0.1.0. Run these from the root of this checkout. Each starts the
federator that is installed for that Python, in a temporary directory, and talks to it only as a user would.

stored   plays the story in story_0_2.py on a clock that skips ahead, stops the service, and copies its data directory
         byte for byte to stored/0.2.0/data. answers.json beside it is what the service last said, and the samples that
         the release delivers from the queue.
mixed    plays mixed_fleet.py, and writes the series and JSON replies to recorded/. Wording, times and whatever else
         may rightly differ is replaced by a placeholder for its kind. It also opens the stored directory, for the
         metrics of Slurm, actions and remote write.
names    writes recorded/names.json: flags from --help, and the rules, anchors and dashboards of `federator monitoring`.

examples/ is a copy of the release's folder, without dcgm-exporter's counters files, which federator never reads.
stored/0.1.0 was written by commit 4bcc253 from story_0_1.py, with the recorder that commit cb0b5f0 has. Its profile is
that release's example. The other inputs were written for these tests, on invented hardware.

A later release replaces recorded/ and examples/, and adds a folder to stored/. No folder of stored/ is ever changed.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from tests.release import answers, mixed_fleet, record_stored, story_0_2
from tests.release.answers import NUMBER, TEXT, TIME
from tests.release.clock import Clock
from tests.release.harness import HERE, command, samples, types
from tests.release.receiver import receiving
from tests.release.story_0_2 import UPGRADED

_FREE = {
    **dict.fromkeys("note evidence advice summary message lastError reason source __meta_filepath".split(), TEXT),
    **dict.fromkeys("card finding_id".split(), TEXT),
    **dict.fromkeys("time since last worst_at lastScrape".split(), TIME),
    **dict.fromkeys("info lastScrapeDuration".split(), NUMBER),
}


def _write(name, data):
    (HERE / name).write_text(json.dumps(data, indent=1, ensure_ascii=False) + "\n")


def stored(directory):
    # One line for each item keeps the file small, and still lets grep find an item.
    parts = []
    for name, value in record_stored.record(directory).items():
        if isinstance(value, dict):
            text = "{\n" + ",\n".join(f'"{key}": {json.dumps(each)}' for key, each in value.items()) + "\n}"
        elif isinstance(value, list):
            text = "[\n" + ",\n".join(map(json.dumps, value)) + "\n]"
        else:
            text = json.dumps(value)
        parts.append(f'"{name}": {text}')
    (story_0_2.STORED / "answers.json").write_text("{\n" + ",\n".join(parts) + "\n}\n")


def _loosened(value):
    if isinstance(value, dict):
        free = _FREE | {"id": TEXT if isinstance(value.get("id"), str) else NUMBER}
        return {key: (each is not None and free.get(key)) or _loosened(each) for key, each in value.items()}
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
    _write("recorded/metrics.json", _metrics(page, own))

    cluster = story_0_2.restore(directory / "cluster")
    clock = Clock(cluster, story_0_2.answers()["stopped"] + 3600)
    with receiving() as receiver, story_0_2.watching(cluster, story_0_2.pages(UPGRADED), receiver, clock) as service:
        receiver.await_newer_than(clock.now() * 1000)
        more = _metrics(service.text("/federate"), service.text("/metrics"))
    usual = _metrics(page, own)
    added = {part: {name: each for name, each in more[part].items() if name not in usual[part]} for part in more}
    _write("recorded/cluster-metrics.json", added)


def _metrics(page, own):
    labels = {}
    for sample in samples(own):
        if sample["__name__"].startswith("federator_"):
            labels[sample["__name__"]] = sorted(sample.keys() - {"__name__", "__value__"})
    kinds = {name: kind for name, kind in types(page + own).items() if name.startswith(("accel_", "federator_"))}
    return {"labels": labels, "types": kinds}


def names(directory):
    def help_of(name):
        return command(*name.split(), "--help", cwd=directory).stdout

    def commands_under(name):
        return [f"{name} {each}".strip() for each in re.findall(r"^  (\w+)  ", help_of(name), re.MULTILINE)]

    commands = [name for name in commands_under("") if name != "maintenance"] + commands_under("maintenance")
    command("monitoring", "--out", "site", cwd=directory)
    rules = (directory / "site/prometheus/rules.yml").read_text()
    dashboards = sorted((directory / "site/grafana/dashboards").glob("*.json"))
    found = {
        "flags": {name: re.findall(r"^  (--[\w-]+)", help_of(name), re.MULTILINE) for name in commands},
        "alerts": re.findall(r"- alert: (\S+)", rules),
        "records": re.findall(r"- record: (\S+)", rules),
        "anchors": re.findall(r"runbook_url: \S+/alerts\.md#(\S+)", rules),
        "dashboards": [json.loads(path.read_text())["uid"] for path in dashboards],
    }
    _write("recorded/names.json", found)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        {"stored": stored, "mixed": mixed, "names": names}[sys.argv[1]](Path(temporary))
