"""What is usual among a device's peers: the devices of its model in its job, in its host, or in the whole fleet."""

import numpy as np
from numpy.typing import NDArray

from federator.core.readings.table import Table
from federator.core.state.host import Host
from federator.formats.readings import DEVICE_FACTS
from federator.profiles.extraction import Floats

MIN_PEERS = 4  # with the device itself
NEARLY_ALL = 0.8
Groups = NDArray[np.int64]


def group_key(kind: str) -> tuple[str, str]:
    return "peers", kind


def place_among_peers(host: Host, table: Table) -> None:
    """Also notes the facts that are text, which only peers are compared by."""
    block, rows, devices = table.blocks["device"], host.rows.rows["device"], host.cards.values()
    models = [(host.record.key.vendor, each.record.identity.model) for each in devices]
    jobs = [own.pop() if len(own := {one.job for one in each.holders}) == 1 else None for each in devices]
    groups = {
        "model": [hash(model) for model in models],
        "host": [hash((host.record.id, model)) for model in models],
        "job": [
            hash((host.record.key.cluster, job, model)) if job else 0 for job, model in zip(jobs, models, strict=True)
        ],
    }
    for kind, numbers in groups.items():
        block.state(group_key(kind), 0, np.int64)[rows] = numbers
    facts = [(each.record.identity.driver, each.record.firmware) if each.source else ("", "") for each in devices]
    for number, name in enumerate(DEVICE_FACTS):
        block.state(name)[rows] = [table.text_number(each[number]) for each in facts]


def usual(values: Floats, groups: Groups, *, nearly_all: bool) -> Floats:
    """For each row, the median of its group, or NaN where the group is too small. Group 0 and NaN values take no part.

    In a group of even size it is the upper of the middle two, which for a low outlier is the median of the others.
    With `nearly_all`, it must be the very value that nearly all of the group have.
    """
    rows = np.flatnonzero(~np.isnan(values) & (groups != 0))
    rows = rows[np.lexsort((values[rows], groups[rows]))]
    _, starts, sizes = np.unique(groups[rows], return_index=True, return_counts=True)
    medians = np.where(sizes >= MIN_PEERS, values[rows[starts + sizes // 2]], np.nan)
    if nearly_all and len(rows):
        agreeing = np.add.reduceat(values[rows] == np.repeat(medians, sizes), starts, dtype=float)
        medians[agreeing < NEARLY_ALL * sizes] = np.nan
    result = np.full(len(values), np.nan)
    result[rows] = np.repeat(medians, sizes)
    return result
