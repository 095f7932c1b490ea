"""GWDG's telemetry of three real nodes, read in place and given back as the pages that their exporters served."""

import bz2
import re
from collections import defaultdict
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

import numpy as np

from tests.support.shared import shared
from tools.stores import Series

STEP = 600
NODES = ("ggpu129", "ggpu142", "ggpu143")
# It starts with the metric's name, since a search for that skips the other rows quickly. The time is two fields before.
_ROW = re.compile(
    rb",(DCGM_\w+|node_boot_time_seconds|ipmi_chassis_power_state),([^,]*),([^,]*),[^,]*,([^,]*),[^,]*,[^,]*,([^,]*),(\S*)"
)


class Sample(NamedTuple):
    time: float
    cards: str  # dcgm-exporter's page, or nothing if it did not answer
    node: str  # node_exporter's
    bmc: str  # ipmi_exporter's


class Episode(NamedTuple):
    first: float
    last: float
    devices: list


@cache
def seconds(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def episodes(node):
    rows = (line.split(",") for line in shared("corpus/gwdg/episodes.csv").read_text().splitlines())
    return [Episode(seconds(row[1]), seconds(row[2]), row[4].split()) for row in rows if row[0] == node]


@cache
def periods(node):
    """Each stretch of time that the node's files cover, as its samples. Files that overlap are one stretch."""
    cards, boots, power, covered = defaultdict(dict), {}, {}, set()
    for path in sorted(shared("corpus/gwdg").glob(f"{node}_*.bz2")):
        data, times = bz2.decompress(path.read_bytes()), set()
        for row in _ROW.finditer(data):
            start = data.rfind(b"\n", 0, row.start()) + 1
            times.add(time := int(seconds(data[start : data.index(b",", start)].decode())))
            name, value, gpu, uuid, model, driver = map(bytes.decode, row.groups())
            if not name.startswith("DCGM"):
                (boots if name.startswith("node") else power)[time] = f"{name} {value}\n"
            else:
                labels = f'gpu="{gpu}",UUID="{uuid}",modelName="{model}",DCGM_FI_DRIVER_VERSION="{driver}"'
                cards[time][name, gpu] = f"{name}{{{labels}}} {value}\n"
        covered.update(range(min(times), max(times) + 1, STEP))
    found = []
    for time in sorted(covered):
        if time - STEP not in covered:
            found.append([])
        page = "".join(line for _, line in sorted(cards[time].items()))
        found[-1].append(Sample(time, page, boots.get(time, ""), power.get(time, "")))
    return found


def series(node):
    """As a store holds them. The data has no `up`."""
    found = defaultdict(list)
    for time, cards, boot, _ in (sample for period in periods(node) for sample in period):
        for line in (cards + boot).splitlines():
            name, _, value = line.rpartition(" ")
            found[name].append((time, float(value or "nan")))
    for text, samples in found.items():
        name, labels = text.partition("{")[0], dict(re.findall(r'(\w+)="([^"]+)"', text))
        target = {"job": "dcgm", "instance": f"{node}:9400"} if labels else {"job": "node", "instance": f"{node}:9100"}
        yield Series({"__name__": name, **target, **labels}, *np.array(samples).T)
