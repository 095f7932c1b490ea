"""Like targets, changed pods and repeated pages take shortcuts, which give what the plain way does."""

import random
import re
from collections import Counter

import pytest

from federator.core import stages
from federator.core.readings import filling
from federator.formats import grammar
from federator.inputs import pages
from federator.lab.faults import Fault
from federator.lab.fleet import Fleet, FleetSpec
from federator.outputs import accel_series
from federator.profiles import choice
from federator.profiles.bound import BoundProfile
from federator.series import binding, numbering

CONFIGS = [
    "",
    "global: {external_labels: {site: east, state: x}}\nscrape_configs: [{job_name: j}]",
    "scrape_configs: [{job_name: j, metric_relabel_configs: [{source_labels: [pod], regex: '.*1-.*', action: drop}]}]",
]
FAULTS = ("device_lost", "error_code", "device_disabled", "overheating", "sensors_blank")
SELECTORS = ("{state='faulty'}", "{pod=~'.+'}", "{uuid=''}")


def story(seed):
    """Each turn's pages, by host. Some are repeated, and some have new pods, no pods or a fault."""
    rng, shown, pods = random.Random(seed), {}, Counter()
    fleet = Fleet(FleetSpec(vipu=2, dcgm=4, mlu=1, controller=False, collect_seconds=0, job_seconds=0), epoch=0)
    for turn in range(16):
        host = rng.choice(list(fleet.hosts.values()))
        if turn % 3 == 2 and (kind := rng.choice(FAULTS)) in host.faults_possible:
            Fault(kind, host.host, 1).begin(fleet.hosts, turn * 20)
        for name, each in fleet.hosts.items():
            if name not in shown or rng.random() < 0.6:
                pods[name] += rng.random() < 0.4
                page = each.page(turn * 20).replace('pod="train-0-', f'pod="train-{pods[name]}-')
                shown[name] = re.sub(',container=[^}]*?pod="[^"]*"', "", page) if pods[name] == 3 else page
        yield dict(shown)


def play(site, turns):
    for number, shown in enumerate(turns):
        for name, page in shown.items():
            site.scrape(page, f"{name}:9400")
        site.plan(60, "gpu-02") if number == 5 else None
        yield [sorted(site.federate(*match).splitlines()) for match in ((), SELECTORS)], site.hosts(), site.events()
        site.wait(20)


@pytest.mark.parametrize("seed", range(len(CONFIGS)))
def test_the_shortcuts_change_no_series_and_no_verdict(site, monkeypatch, seed):
    turns, taken = list(story(seed)), Counter()

    def count(owner, name, counts=bool):
        def counting(*arguments, **options):
            taken[name] += counts(result := real(*arguments, **options))
            return result

        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, counting)

    count(filling, "_repeats")
    count(accel_series, "updated")
    count(stages, "assign_workloads", lambda _: 1)
    count(binding, "bind_numbered", lambda _: 1)
    count(pages, "bind", lambda _: 1)
    quick = list(play(site(CONFIGS[seed]), turns))
    assert min(taken["_repeats"], taken["assign_workloads"], taken["bind"] - taken["bind_numbered"]) > 0
    assert taken["updated"] or "state" in CONFIGS[seed]

    monkeypatch.setattr(filling, "_repeats", lambda _: False)
    monkeypatch.setattr(accel_series, "updated", lambda *_, **__: None)
    monkeypatch.setattr(BoundProfile, "shows_same_devices", lambda *_: False)
    monkeypatch.setattr(pages, "Fingerprint", lambda *_: None)
    for module, limit in (
        (binding, "_LARGEST_PATTERN"),
        (numbering, "_LABELS_KEPT"),
        (choice, "_MOST_NAMES_KNOWN"),
        (grammar, "_LONGEST_KNOWN"),
    ):
        monkeypatch.setattr(module, limit, -1)
    for own, plain in zip(quick, play(site(CONFIGS[seed]), turns), strict=True):
        assert own == plain
