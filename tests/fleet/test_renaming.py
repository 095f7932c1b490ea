"""A slip in the hosts' names leaves nothing behind once it is put right."""

import pytest

from tests.support.site import gpus

PAGES = {"10.0.0.1:9400": gpus("a", "b"), "10.0.0.2:9400": gpus("x", "y")}


def watch(site, names, seconds, *, by_label):
    """Scrape each machine under its name, which its target's label gives or its exporter."""
    for address, name in zip(PAGES, names, strict=True):
        if by_label and (address, "j", (("host", name),)) not in site.targets:
            site.remove(address)
    for _ in range(seconds // 10):
        for (address, page), name in zip(PAGES.items(), names, strict=True):
            if by_label:
                site.scrape(page, address, host=name)
            else:
                site.scrape(page.replace("{", f'{{host="{name}",'), address)
        site.wait(10)
    return {each["host"]: [card["uuid"][-1] for card in each["devices"]] for each in site.hosts()}


@pytest.mark.parametrize("by_label", [True, False])
@pytest.mark.parametrize("seconds", [20, 600])
@pytest.mark.parametrize(
    "namings", [("n1 n2", "n2 n1", "n1 n2"), ("n1 n2", "n9 n2", "n9 n1")], ids=["swapped and put back", "used again"]
)
def test_healthy_hosts_end_with_their_own_cards_and_no_finding(site, namings, seconds, by_label):
    site, (first, *others, last) = (
        site("scrape_configs: [{job_name: j, honor_labels: true}]"),
        (each.split() for each in namings),
    )
    watch(site, first, 60, by_label=by_label)
    for names in others:
        watch(site, names, seconds, by_label=by_label)
    expected = dict(zip(last, (["a", "b"], ["x", "y"]), strict=True))
    assert (watch(site, last, 1500, by_label=by_label), site.findings()) == (expected, [])
    assert (watch(site.restart(), last, 200, by_label=by_label), site.findings()) == (expected, [])


@pytest.mark.parametrize("labels", [{"host": "n1.example"}, {"cluster": "east"}])
def test_maintenance_follows_a_host_that_gains_its_full_name_or_a_cluster(site, labels):
    site = site().scrape(gpus("a")).plan(3600).remove().keep(30, gpus("a"), **labels).restart()
    (window,) = site.fleet.maintenance
    assert window.host.machine == (labels.get("host", "n1"), labels.get("cluster", ""))
    assert site.host()["maintenance"]["reason"] == "new fans"
