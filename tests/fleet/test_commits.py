"""A step is committed whole or not at all, whatever fails or is killed meanwhile."""

import asyncio
import threading

import pytest

from federator.core.evaluation import HostEvaluator
from federator.core.findings.lifecycle import Lifecycle
from federator.core.inventory.hosts import Hosts
from federator.model.changes import FINDINGS, HOSTS
from federator.model.inputs import Observation, Observed
from federator.store.persister import Persister
from tests.support.site import gpus, with_job


def counted(*codes):
    rows = (f'DCGM_EXP_XID_ERRORS_TOTAL{{gpu="0",UUID="GPU-1a",xid="{code}"}} 1\n' for code in codes)
    return with_job(gpus("a", XID=0) + "".join(rows), "7")


def test_a_fatal_code_among_many_of_a_jobs_own_makes_the_host_unfit(site):
    site = site().scrape(counted()).wait(10).scrape(counted(13, 31, 32, 69, 95))
    assert "error_code a 95" in site.findings()
    assert next(site.fleet.served()).fitness.answer == "unfit"


@pytest.mark.parametrize(
    ("owner", "stage"), [(Lifecycle, "record_occurrence"), (Lifecycle, "settle"), (HostEvaluator, "evaluate")]
)
@pytest.mark.parametrize(("fields", "finding"), [({"ECC": 1}, "ecc_uncorrectable a"), ({"XID": 79}, "error_code a 79")])
def test_a_stage_that_fails_commits_nothing_and_the_next_page_finds_the_fault(
    site, monkeypatch, owner, stage, fields, finding
):
    well, real = {"ECC": 0, "XID": 0}, getattr(owner, stage)
    site = site().scrape(gpus("a", **well)).scrape(gpus("b", **well), "n2:9400").wait(0).save()
    before = site.stored()[HOSTS], site.events()

    def failing(self, host, *rest, **options):
        result = real(self, host, *rest, **options)
        return 1 / 0 if host.record.key.name == "n1" else result

    with monkeypatch.context() as patch:
        patch.setattr(owner, stage, failing)
        site.scrape(gpus("a", **well | fields))
    assert ((site.save().stored()[HOSTS], site.events()), site.stored()[FINDINGS]) == (before, {})
    assert (site.states(), [each.place for each in site.failures]) == ({"a": "unknown", "b": "ok"}, ["n1"])
    site.failures.clear()
    assert site.scrape(gpus("a", **well | fields)).findings() == [finding]


def test_a_failure_on_one_host_of_a_batch_loses_no_other_hosts_fault(site, monkeypatch):
    site, real = site().scrape(gpus("a", ECC=0)).scrape(gpus("b", ECC=0), "n2:9400"), HostEvaluator.evaluate

    def failing(self, host, *rest, **options):
        return 1 / 0 if host.record.key.name == "n2" else real(self, host, *rest, **options)

    monkeypatch.setattr(HostEvaluator, "evaluate", failing)
    with monkeypatch.context() as together:
        together.setattr(site.intake, "take_in", lambda _: None)
        site.scrape(gpus("a", ECC=1)).scrape(gpus("b", ECC=1), "n2:9400")
    assert (site.findings(), site.events().count("opened ecc_uncorrectable")) == (["ecc_uncorrectable a"], 1)
    assert [each.place for each in site.failures] == ["n2"]
    site.failures.clear()


def test_a_failure_while_a_card_is_replaced_leaves_the_old_card_and_its_fault(site, monkeypatch):
    site, real = site().scrape(gpus("a", "b", XID=0)).scrape(gpus("a", "b", XID={"a": 79, "b": 0})), Hosts.match
    with monkeypatch.context() as patch:
        patch.setattr(Hosts, "match", lambda *given: real(*given) or 1 / 0)
        site.scrape(gpus("A", "b", XID=0))
    assert (site.findings(), site.states()) == (["error_code a 79"], {"a": "unknown", "b": "unknown"})
    site.failures.clear()
    assert (site.scrape(gpus("A", "b", XID=0)).findings(), site.events().count("replaced")) == ([], 1)


async def test_a_count_that_rises_during_a_save_is_stored_with_its_finding_or_not_at_all(site, monkeypatch):
    site = site()
    saver, writing, risen = Persister(site.database, ""), threading.Event(), threading.Event()
    site.on_changes = lambda changes: saver.add(changes.writes)
    site.scrape(gpus("a", ECC=0))

    def slow_save(writes, real=site.database.save):
        writing.set()
        risen.wait(30)
        real(writes)

    monkeypatch.setattr(site.database, "save", slow_save)
    saving = asyncio.create_task(saver.save())
    await asyncio.to_thread(writing.wait, 30)
    site.scrape(gpus("a", ECC=1))
    risen.set()
    await saving
    assert site.restart(killed=True).findings() == []
    assert site.scrape(gpus("a", ECC=1)).findings() == ["ecc_uncorrectable a"]


def test_a_failure_outside_any_host_is_reported_and_the_step_goes_on(site, monkeypatch):
    site = site().scrape(gpus("a", XID=0))
    with monkeypatch.context() as patch:
        patch.setattr("federator.core.stages.Stages.compare_peers", None)
        site.wait(10).scrape(gpus("a", XID=79)).tell(Observed(-1, Observation()))
    assert {each.place for each in site.failures} == {"letting time pass", "taking in a page"}
    site.failures.clear()
    assert site.findings() == ["error_code a 79"]
