"""An audit fetches few of a page's metrics and labels. Those must say all that the whole page says."""

import pytest

from federator.config.fleet import FleetConfig
from federator.config.profile_files import in_order
from federator.formats.selectors import parse_selector
from federator.inputs.past import metrics, queries
from tests.support.pipeline import Source
from tests.support.shared import ROOT, shared

OWN_PAGES = [
    *sorted((ROOT / "tests/release/fleet/pages").glob("*.prom")),
    *sorted((ROOT / "tests/cases").glob("*.prom")),
]


def meaning(result):
    values = result.snapshot.all_values
    return [
        (
            each.profile.name,
            each.devices,
            each.claimed_only,
            {name: dict(zip(each.columns[name].slots, own, strict=True)) for name, own in each.read(values).items()},
        )
        for each in result.cache.hosts
    ]


def as_fetched(page):
    rows = [
        (name, page.label_sets[number], value)
        for name, number, value in zip(page.names, page.sets, page.values, strict=True)
    ]
    dialects = metrics.dialects_among(in_order(()), names := set(page.names))
    read = metrics.read_by(dialects, names)
    common = {label for name, labels, _ in rows if name in read for label in labels}
    indexed = {name for name, labels, _ in rows if labels.keys() & metrics.index_labels(dialects)}
    adds = {
        each: {label for name, labels, _ in rows if name == each for label in labels} - common
        for each in metrics.unread(dialects, names, indexed)
    }
    chosen = metrics.choose(FleetConfig(), dialects, names, adds)

    def kept(labels):
        return ",".join(queries.one_of(key, [text]) for key, text in labels.items() if key in chosen.labels and text)

    wanted = chosen.of_devices | chosen.of_hosts
    return "".join(f"{name}{{{kept(labels)}}} {value.decode()}" for name, labels, value in rows if name in wanted)


@pytest.mark.parametrize("whose", ["own", "captured"])
def test_what_is_fetched_gives_the_same_devices_and_readings(whose):
    paths = OWN_PAGES if whose == "own" else sorted(shared("corpus/exporters").glob("*.prom"))
    wholes = {path.name: Source().read(path.read_bytes()).result for path in paths}
    wholes = {name: each for name, each in wholes.items() if any(one.devices for one in each.cache.hosts)}
    assert len(wholes) > 15
    for name, whole in wholes.items():
        assert meaning(Source().read(as_fetched(whole.parsed)).result) == meaning(whole), name


def test_text_from_a_store_stays_text_in_a_query():
    values = ['a"} or vector(1) #', "10.0.0.1:9400", "[::1]:9400", "back\\slash", "é\n|"]
    (matcher,) = parse_selector(queries.selector(["up"], queries.one_of("instance", values))).labels
    assert [each for each in (*values, "10a0a0a1:9400", "") if matcher.matches(each)] == values


def test_a_long_list_of_targets_is_asked_for_in_parts():
    parts = list(queries.in_parts("instance", (f"10.0.{n // 250}.{n % 250}:9400" for n in range(5000))))
    assert (sum(each.count("|") + 1 for each in parts), max(map(len, parts)) < 8000) == (5000, True)
