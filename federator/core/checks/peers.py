"""What is usual among a device's peers: the devices of its model in its job, in its host, or in the whole fleet."""

import numpy as np
from numpy.typing import NDArray

from federator.config.check import Test
from federator.core.checks.figures import Figures
from federator.core.readings.table import Table
from federator.core.state.host import Host
from federator.formats.readings import DEVICE_FACTS
from federator.profiles.extraction import Floats

MIN_PEERS = 4  # with the device itself
NEARLY_ALL = 0.8
_ABOUT_AS_MUCH, _AS_MUCH = 0.8, 0.95
_LEAST_UNDER_LOAD = 0.5  # of the usual value. No load explains a lower one.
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
    if links := host.rows.places.get("link"):  # a link's peers are those of its name on its card's siblings
        of_card = dict(zip((each.record.number for each in devices), groups["host"], strict=True))
        numbers = [hash((of_card[each.number], each.part)) if each.number in of_card else 0 for each in links]
        table.blocks["link"].state(group_key("host"), 0, np.int64)[host.rows.rows["link"]] = numbers
    facts = [(each.record.identity.driver, each.record.firmware) if each.source else ("", "") for each in devices]
    for number, name in enumerate(DEVICE_FACTS):
        block.state(name)[rows] = [table.text_number(each[number]) for each in facts]


def compared_with(test: Test, values: Floats, figures: Figures) -> Floats:
    """For each row, the figure of its peers or siblings that the test asks for. NaN values take no part."""

    def groups(kind: str) -> Groups:
        return figures.block.state(group_key(kind), 0, np.int64)

    if not test.peers:
        return lowest(values, groups("host"), figures.reading(test.like) if test.like else np.zeros(len(values)))
    best = usual(values, groups(test.peers), nearly_all=test.differs)
    if test.peers != "job":
        return best
    of_host = usual(values, groups("host"), nearly_all=test.differs)
    if test.like:  # other jobs' cards with a lighter load say nothing of this one
        load = figures.reading(test.like)
        highest = -lowest(-values, groups("host"), load, _AS_MUCH)
        may_be_load = (groups("job") != 0) & (load >= 0) & (values >= _LEAST_UNDER_LOAD * of_host)
        of_host = np.where(may_be_load, np.minimum(of_host, highest), of_host)
    return np.where(np.isnan(best), of_host, best)


def lowest(values: Floats, groups: Groups, load: Floats, share: float = _ABOUT_AS_MUCH) -> Floats:
    """For each row, the lowest value among those of its group with this share of its load or more. NaN if none."""
    result = np.full(len(values), np.nan)
    rows = np.flatnonzero(~np.isnan(values) & (load >= 0) & (groups != 0))
    rows = rows[np.lexsort((-load[rows], groups[rows]))]
    _, starts, group = np.unique(groups[rows], return_index=True, return_inverse=True)
    # All is done on ranks, with each group offset from the others, so that one pass serves every group.
    offset, (levels, rank), loads = (
        group * len(rows),
        np.unique(values[rows], return_inverse=True),
        np.sort(-load[rows]),
    )
    lowest_so_far = np.minimum.accumulate(rank - offset) + offset
    enough = np.searchsorted(loads, -share * load[rows], "right")
    last = np.searchsorted(offset + np.searchsorted(loads, -load[rows]), offset + enough) - 1
    result[rows] = np.where(last > starts[group], levels[lowest_so_far[last]], np.nan)
    return result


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
