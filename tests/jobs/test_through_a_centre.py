"""Jobs as a central federator sees them, through the federators of its sites."""

import pytest

from tests.support.jobs import JobSite, page

CENTRE = "scrape_configs: [{job_name: j, honor_labels: true}]"
ANSWER = ("state", "hosts", "usage", "blame")


@pytest.fixture
def federators(tmp_path):
    """A centre, and two others."""
    for name in "cab":
        (tmp_path / name).mkdir()
    return JobSite(tmp_path / "c", CENTRE), JobSite(tmp_path / "a"), JobSite(tmp_path / "b")


def play(centre, seconds, pages):
    """`pages` has each site's hosts, with the card and the job of each, and any error code."""
    for step in range(seconds // 10 + 1):
        centre.wait(10 if step else 0)
        for number, (site, hosts) in enumerate(pages.items()):
            site.wait(10 if step else 0)
            for host, (card, job, xid) in hosts.items():
                site.scrape(page(card, {card: f'hpc_job="{job}"'}, UTIL=90, XID=xid), f"{host}:9400")
            centre.scrape(site.federate(), f"site-{number}:9100")


def answers(federator):
    return {job["id"]: {name: job[name] for name in ANSWER} for job in federator.jobs()}


def test_the_centre_gives_the_sites_answers_and_blames_no_hardware_when_the_site_is_down(federators):
    centre, site, _ = federators
    hosts = {"n1": ("a", 1, 0), "n2": ("b", 2, 0), "n3": ("c", 3, 0)}
    play(centre, 200, {site: hosts})
    play(centre, 20, {site: hosts | {"n3": ("c", 3, 79)}})
    assert answers(centre) == answers(site)
    assert [(each["usage"]["busy_seconds"], each["blame"]) for each in centre.jobs()] == [
        (220, "none"),
        (220, "none"),
        (220, "hardware"),
    ]
    centre.keep(200, None, "site-0:9100")
    assert [(each["state"], each["blame"]) for each in centre.jobs()] == [
        ("RUNNING", "unknown"),
        ("RUNNING", "unknown"),
        ("RUNNING", "hardware"),
    ]


def test_a_job_that_spans_shards_is_one_job(federators):
    centre, one, two = federators
    play(centre, 100, {one: {"n1": ("a", 7, 0)}, two: {"n2": ("b", 7, 0)}})
    play(centre, 0, {one: {}, two: {"n2": ("b", 7, 79)}})
    job = centre.job()
    assert (job["hosts"], job["usage"]["busy_seconds"], job["blame"]) == (["n1", "n2"], 200, "hardware")


def test_a_stalled_job_is_idle_at_the_centre_too(federators):
    centre, site, _ = federators
    site.reload("fleet: {findings: {exporter_frozen: {enabled: false}}}")
    labels = dict.fromkeys("abcd", 'hpc_job="7"')
    for power in [650] * 30 + [115] * 80:
        site.wait(10).scrape(page("abcd", labels, UTIL=100, DEV_POWER_USAGE=power))
        centre.wait(10).scrape(site.federate(), "site-0:9100")
    idle = [each.job()["usage"]["idle_seconds"] for each in (site, centre)]
    assert idle == pytest.approx([4 * 800, 4 * (800 - 480)], abs=150)
