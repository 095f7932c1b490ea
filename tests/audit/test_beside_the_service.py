"""An audit and the running service agree, and the one can go on from the other."""

import asyncio
import json

import numpy as np
import pytest

from federator.lab.faults import Fault
from federator.lab.fleet import Fleet, FleetSpec
from federator.lab.server import Lab
from federator.model.incidents import incidents
from federator.steps import finish
from federator.system.listening import Endpoint
from tests.support.audits import audited, run_audit, scrapes
from tests.support.service import becomes, one_job
from tools import stores
from tools.past import PastHost

FAULTS = [
    "error_code/gpu-02/3",
    "all_off_bus/gpu-04",
    "device_lost/mlu-02/1",
    "device_disabled/ipum-01/2",
    "exporter_down/gpu-03",
    "ecc_uncorrectable/hpc-01/5",
]
# Prometheus takes no path in an address, and the V-IPU controller writes one.
PATH_RULES = [
    {"source_labels": ["__address__"], "regex": "([^/]+)(/.+)", "target_label": name, "replacement": group}
    for name, group in (("__metrics_path__", "$2"), ("__address__", "$1"))
]


def critical_incidents(running):
    findings = (each for host in running.service.state.fleet.served() for each in host.findings)
    found = incidents(each for each in findings if each.severity == "critical")
    return sorted(
        (
            each.gravest.host.name,
            list(each.devices),
            sorted({one.kind for one in each.findings}),
            sorted(set(map(str, each.as_one().workloads))),
        )
        for each in found
    )


async def test_an_audit_of_prometheus_finds_what_the_service_found(stack, federator, real_prometheus, tmp_path):
    spec = FleetSpec(
        dcgm_versions=("4.8", "4.9"),
        vipu=1,
        mlu=2,
        slurm=1,
        health=True,
        job_seconds=0,
        churn_seconds=0,
        collect_seconds=0,
    )
    lab = await stack.enter_async_context(Lab(Fleet(spec), tmp_path, Endpoint("127.0.0.1", 0)))
    jobs = [
        {"job_name": name, "file_sd_configs": [{"files": [f"{tmp_path}/{name}.json"]}], "relabel_configs": PATH_RULES}
        for name in lab.fleet.jobs
    ]
    config = f"global: {{scrape_interval: 1s}}\nscrape_configs: {json.dumps(jobs)}\n"
    prometheus = real_prometheus(config)
    running = await federator(config + "fleet: {lost_after: 3s, down_after: 4s}")
    await prometheus.scraped(len(lab.addresses))
    await asyncio.sleep(3)
    for each in FAULTS:
        await lab.set_fault(Fault.parse(each))
    await becomes(lambda: len(critical_incidents(running)), len(FAULTS))
    await asyncio.sleep(6)
    options = ["--config", tmp_path / "federator.yml"]
    report = await asyncio.to_thread(audited, f"http://{prometheus.address}", *options)
    found = (each for each in report["incidents"] if each["severity"] == "critical")
    live = critical_incidents(running)
    assert (
        sorted((each["host"], each["devices"], sorted(each["findings"]), sorted(each["workloads"])) for each in found)
        == live
    )
    assert sum(bool(each[3]) for each in live) >= 3
    assert report["devices"] == sum(len(each.devices) for each in running.service.state.fleet.served())

    through = await federator(
        one_job(prometheus.address, metrics_path="/federate", params="""{'match[]': ['{job=~".+"}']}""")
    )
    served = {each.name: len(each.devices) for each in through.service.state.fleet.served()}
    assert served.keys() == {each.name for each in running.service.state.fleet.served()} - {"gpu-03"}


async def test_the_service_goes_on_from_an_audits_data_directory(peer, exporter, federator, tmp_path):
    peer("prometheus")
    past = PastHost("gpu-01", times := scrapes(20), 2)
    past.pods = 1 + np.arange(len(times)) // 500
    for start in (300, 900, 1500):
        past.fall_off_the_bus(1, start, start + 120)
    with stores.running("prometheus", tmp_path) as store:
        store.write(past.series())
        assert audited(store.url, "--data-dir", tmp_path / "data")["replace"]
        before = (tmp_path / "data/fleet.db").read_bytes()
        status, _, errors = run_audit(store.url, "--data-dir", tmp_path / "data")
    assert (status, "already has data" in errors, (tmp_path / "data/fleet.db").read_bytes()) == (2, True, before)

    def line(each):
        labels = ",".join(f'{name}="{each.labels[name]}"' for name in ("gpu", "UUID", "modelName", "pod", "namespace"))
        return f"{each.labels['__name__']}{{{labels}}} {each.values[0]}\n"

    page = "".join(line(each) for each in past.series(slice(-1, None)) if "gpu" in each.labels)
    running = await federator(one_job((await exporter(page)).address))
    (host,) = running.service.state.fleet.served()
    assert [(each.kind, each.identity.device) for each in host.open_findings] == [("repeat_offender", "1")]
    (job,) = finish(running.service.state.fleet.jobs.find(lambda each: each.end is None))
    assert (job.hosts, len(job.devices)) == (("127.0.0.1",), 2)
    faults = (await running.json("/api/v1/report/faults"))["by_kind"]
    assert {each["finding"]: each["faults"] for each in faults}["error_code"] == 3
    (usage,) = (await running.json("/api/v1/report/usage"))["by_namespace"]
    assert (usage["jobs"], usage["busy_hours"]) == (5, pytest.approx(2 * 20 - 3, abs=0.6))
