"""`federator report`, and its route."""

import asyncio
import csv
import json

import pytest
from click.testing import CliRunner

from federator.cli.report import report
from federator.reports.catalog import REPORTS, Columns
from federator.reports.text import csv_lines
from tests.support.commands import run
from tests.support.service import eventually, one_job, running
from tests.support.site import gpus

MODEL = '=HYPERLINK(\\"x\\")\x1b[2J'


def page(**fields):
    return gpus("a", "b", **fields).replace("UUID=", f'modelName="{MODEL}",UUID=')


@pytest.fixture
async def service(exporter, federator):
    node = await exporter(page(XID=0))
    service = await federator(one_job(node.address))
    node.page = page(XID={"a": 79, "b": 0})
    await service.scrape_again()

    async def has_faulty_time():
        return any(row["faulty_hours"] for row in (await service.json("/api/v1/report/availability"))["by_host"])

    await eventually(has_faulty_time)
    return service


async def test_each_report_comes_in_each_format(service, monkeypatch):
    monkeypatch.setenv("FEDERATOR_URL", service.address)

    async def output(*arguments):
        result = await asyncio.to_thread(CliRunner().invoke, report, arguments)
        assert result.exit_code == 0, result.output
        return result.output

    for name in ("assets", "faults", "availability"):
        reply = json.loads(await output(name, "--json", "--since", "1h"))
        assert reply["since"] < reply["until"]
        for by, columns in REPORTS[name].items():
            assert reply[f"by_{by}"][0].keys() == set(columns.names)
            routed = await service.text(f"/api/v1/report/{name}?format=csv&by={by}")
            for text in (routed, await output(name, "--format", "csv", "--by", by)):
                rows = list(csv.DictReader(text.splitlines()))
                assert (len(rows), rows[0]["model"]) == (len(reply[f"by_{by}"]), '\'=HYPERLINK("x")\\x1b[2J')
        assert '=HYPERLINK("x")\\x1b[2J' in await output(name)
    status, table, _ = await asyncio.to_thread(run, "report", "faults", "--by", "card")
    assert (status, table.splitlines()[4].split()[1:7]) == (0, ["0", "error_code", "79", "reboot_host", "1", "1"])


async def test_usage_has_the_jobs_that_pages_name(exporter, federator):
    node = await exporter(gpus("a", "b", UTIL=0).replace("UUID=", 'namespace="ml",pod="p",UUID='))
    service = await federator(one_job(node.address, interval="1s"))

    async def reply():
        found = await service.json("/api/v1/report/usage?since=1h")
        return found["by_job"] and found

    found = await eventually(reply)
    assert (found["by_namespace"][0]["namespace"], found["by_job"][0]["job"]) == ("ml", "ml/p")
    for by, columns in REPORTS["usage"].items():
        assert found[f"by_{by}"][0].keys() == set(columns.names)


async def test_the_ledger_is_stored_when_the_service_stops(exporter, tmp_path):
    node = await exporter(page())
    async with running(tmp_path, one_job(node.address)) as first:
        await eventually(lambda: first.service.state.fleet.accounts)
        before = (await first.json("/api/v1/report/assets"))["by_card"]
    async with running(tmp_path, one_job("127.0.0.1:1")) as second:
        after = (await second.json("/api/v1/report/assets"))["by_card"]
    assert [(each["uuid"], each["first_seen"]) for each in after] == [(e["uuid"], e["first_seen"]) for e in before]
    assert [each["state"] for each in after] == ["unknown"] * 2


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("asset", 404, "did you mean 'assets'?"),
        ("assets?since=yesterday", 400, "write a duration ago"),
        ("assets?since=", 400, "is not a time"),
        ("assets?since=0s", 400, "must be before now"),
        ("assets?since=9999-01-01", 400, "must be before now"),
        ("assets?since=0001-01-01", 200, '"since":"1970-01-01T00:00:00Z"'),
        ("assets?format=xml", 400, "use one of: csv, json"),
        ("availability?by=hosts", 400, "did you mean 'host'?"),
    ],
)
async def test_a_bad_request_says_what_to_write(federator, path, status, message):
    async with (await federator("influx:")).request(f"/api/v1/report/{path}") as reply:
        assert (reply.status, message in await reply.text()) == (status, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["assets", "--since", ""], "it is empty"),
        (["assets", "--since", "1.5h"], "write a duration ago"),
        (["assets", "--json", "--format", "csv"], "contradict"),
        (["faults", "--by", "kinds"], "did you mean 'kind'?"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_asked(arguments, message):
    result = CliRunner().invoke(report, [*arguments, "--url", "127.0.0.1:1"])
    assert (result.exit_code, message in result.output) == (2, True)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "  =1", "\t=1", "\r=1", "\n=1", "\uff1d1", "a;=1"])
def test_no_csv_cell_is_a_formula(text):
    _, line = csv_lines(Columns("text number"), [{"text": text, "number": -1.5}])
    ((cell, number),) = csv.reader([line])
    assert (cell[0] in "'\\a", cell[-1], number, line[0]) == (True, text[-1], "-1.5", '"')
