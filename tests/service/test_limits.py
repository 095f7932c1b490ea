"""Past each limit comes a refusal that names it, and its neighbours go on as before."""

import asyncio
import gzip
import re

import pytest
from aiohttp import web

from federator.config.load import load_config
from federator.formats import document
from federator.formats.exposition import PageError
from federator.inputs.push import pushing_host
from federator.series import limits
from federator.system import files, turns
from federator.system.errors import SetupError
from federator.web import app, queries, readers
from tests.support.exposition import series
from tests.support.pipeline import Source, served
from tests.support.service import becomes, one_job

RUNAWAY = "small 1\n" + "".join(f'big:total{{a="x",path="{n}",z="{n % 2}"}} 1\n' for n in range(30))


async def reply(running, path, method="GET", **options):
    async with running.request(path, method, **options) as answer:
        return answer.status, await answer.text()


def test_the_rule_that_a_sample_limit_offers_drops_the_largest_family():
    with pytest.raises(PageError, match="family is big:total, where the label path varies most") as caught:
        served(RUNAWAY, "sample_limit: 5")
    (rule,) = re.findall(r"\{.*\}", str(caught.value))
    assert series(served(RUNAWAY, f"sample_limit: 5\nmetric_relabel_configs: [{rule}]")) == {"small{}": "1"}


def test_a_family_that_rules_already_drop_is_not_blamed():
    config = "sample_limit: 1\nmetric_relabel_configs: [{source_labels: [__name__], regex: big.*, action: drop}]"
    with pytest.raises(PageError, match=r"largest family is small\."):
        served(RUNAWAY + "small2 1\n", config)


async def test_a_small_gzip_of_endless_samples_stops_at_the_limit(exporter, federator, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGE_SAMPLES", 20_000)
    body = gzip.compress(b"a 1\n" * 10_000_000, 1)

    async def bomb(_):
        return web.Response(body=body, headers={"Content-Encoding": "gzip", "Content-Type": "text/plain"})

    bad, good = await exporter(bomb), await exporter("b 2\n")
    running = await federator(one_job(bad.address, good.address))
    errors = sorted(target["lastError"] for target in await running.targets())
    assert errors[0] == ""
    assert "past the limit of 20000 samples before relabelling" in errors[1]
    assert await running.series("b") == {"b{}": "2"}


def test_a_higher_sample_limit_raises_the_limit_on_a_page(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGE_SAMPLES", 30)
    with pytest.raises(PageError, match="limit of 30 samples"):
        served(RUNAWAY)
    assert Source("sample_limit: 31").read(RUNAWAY).result.cache.binding.kept == 31


def test_labels_have_a_limit_by_default():
    page = "a{" + ",".join(f'l{n}="x"' for n in range(1000)) + "} 1\n"
    with pytest.raises(PageError, match="label_limit of 1000"):
        served(page)
    assert 'l999="x"' in served(page, "label_limit: 2000")


async def test_a_host_too_many_is_refused_until_another_is_forgotten(federator):
    running = await federator("influx: {target_limit: 1}")
    status, text = await reply(running, "/write?db=t", "POST", data="m,host=a f=1\nm,host=b g=2")
    assert status == 400
    assert "partial write: the new host 'b' is past influx.target_limit of 1" in text
    assert "dropped=1" in text
    assert await running.series() == {"up{}": "1", "m_f{}": "1"}
    await running.service.state.receiver.forget(["a"])
    assert await reply(running, "/write?db=t", "POST", data="m,host=b g=2") == (204, "")


async def test_a_full_host_keeps_its_known_fields_current(federator, monkeypatch):
    monkeypatch.setattr(pushing_host, "MAX_PUSHED_FIELDS", 2)
    running = await federator("influx:")
    lines = "m,host=a f=1,g=1 1\nx,host=a,id=1 v=1\nx,host=a,id=2 v=1\nm,host=a f=2 2\nn,host=b f=3"
    status, text = await reply(running, "/write?db=t", "POST", data=lines)
    assert status == 400
    assert "host 'a' is past the limit of 2 fields, mostly with 'x', where the tag 'id' varies most" in text
    assert await running.series('{__name__=~"[mnx]_.+"}') == {"m_f{}": "2", "m_g{}": "1", "n_f{}": "3"}


def test_expired_fields_make_room(site, monkeypatch):
    monkeypatch.setattr(pushing_host, "MAX_PUSHED_FIELDS", 2)
    fleet = site().push("m f=1,g=1").wait(100).push("m f=2").wait(100).push("m h=3,f=3").push("m i=4")
    assert fleet.series('{__name__=~"m_.+"}') == {"m_f{}": "3", "m_h{}": "3"}


@pytest.mark.parametrize(
    ("allowed", "refused", "named"),
    [
        (["a"] * 500, ["a"] * 501, "501 selectors are past the limit of 500"),
        (["{" + 'a="",' * 50 + "}"], ["{" + 'a="",' * 51 + "}"], "past the limit of 50 matchers"),
    ],
    ids=["selectors", "matchers"],
)
async def test_selectors(federator, allowed, refused, named):
    running = await federator("scrape_configs:")
    assert await running.status("/federate", params=[("match[]", each) for each in allowed]) == 200
    status, text = await reply(running, "/federate", params=[("match[]", each) for each in refused])
    assert (status, named in text) == (400, True)


@pytest.mark.parametrize(
    ("limit", "named"), [("MAX_READERS", "2 readers are"), ("MAX_READERS_AT_ONE_ADDRESS", "2 readers at your address")]
)
async def test_a_reader_too_many_is_told_to_try_again(federator, monkeypatch, limit, named):
    gate, waiting, stream = asyncio.Event(), [], app.stream

    async def slowly(*arguments):
        waiting.append(None)
        await gate.wait()
        return await stream(*arguments)

    monkeypatch.setattr(readers, limit, 2)
    monkeypatch.setattr(app, "stream", slowly)
    running = await federator("scrape_configs:")
    held = asyncio.gather(running.status("/federate"), running.status("/sd"))
    await becomes(lambda: len(waiting), 2)
    status, text = await reply(running, "/federate")
    assert (status, named in text, await running.status("/-/ready")) == (503, True, 200)
    gate.set()
    assert [*await held, await running.status("/federate")] == [200] * 3


def test_a_config_that_is_too_large(tmp_path):
    with (path := tmp_path / "big.yml").open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(SetupError, match="larger than the limit of 64MB"):
        load_config(path)


async def test_a_target_file_that_grows_too_large_keeps_its_last_list(exporter, federator, tmp_path, caplog):
    node, path = await exporter("a 1\n"), tmp_path / "t.json"
    path.write_text(f'[{{"targets": ["{node.address}"]}}]')
    running = await federator(one_job(file_sd_configs="[{files: [t.json]}]"))
    with path.open("ab") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    await becomes(lambda: "larger than the limit of 64MB" in caplog.text, True)
    assert await running.listed() == [node.address]


@pytest.mark.parametrize(
    ("path", "kind"), [("/federate", "x-www-form-urlencoded"), ("/api/v1/forget", "json"), ("/write?db=t", "json")]
)
@pytest.mark.parametrize("hangs_up", [False, True])
async def test_a_body_that_never_ends(federator, monkeypatch, caplog, path, kind, hangs_up):
    monkeypatch.setattr(queries, "BODY_SECONDS", 0.2)
    running = await federator("influx:")
    reader, writer = await asyncio.open_unix_connection(running.local_socket)
    head = f"POST {path} HTTP/1.1\r\nHost: h\r\nContent-Type: application/{kind}\r\nContent-Length: 9\r\n\r\n"
    writer.write(head.encode() + b"m f=1")
    assert hangs_up or await reader.readuntil(b"did not arrive whole")
    writer.close()
    await asyncio.sleep(0.3)
    assert (await running.federate(), "Traceback" in caplog.text) == ("", False)


async def test_a_connection_that_asks_nothing_is_closed(federator, monkeypatch):
    monkeypatch.setattr(app, "_IDLE_SECONDS", 0.2)
    reader, writer = await asyncio.open_connection(*(await federator("influx:")).address.split(":"))
    writer.write(b"GET /feder")
    assert await asyncio.wait_for(reader.read(), 30) == b""
    writer.close()


def test_yaml_values_are_counted_while_they_are_parsed(monkeypatch):
    monkeypatch.setattr(document, "MAX_VALUES", 20)
    with pytest.raises(document.DocumentError, match=r"line 3: .* YAML values"):
        document.load_yaml(b"- - - - - - - - a\n" * 5 + b"[")


async def test_a_job_past_its_target_limit_is_not_scraped_during_a_reload(exporter, federator, tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0)
    node = await exporter("a 1\n")
    addresses = [f"{node.address}/{n}" for n in range(60)]
    running = await federator(one_job(*addresses, interval="10ms", target_limit=1))
    (tmp_path / "federator.yml").write_text(one_job(*addresses, interval="10ms", target_limit=2))
    await running.service.reload()
    await becomes(lambda: running.service.state.scheduler.settled, True)
    assert node.requests == []


def test_a_job_that_scrapes_federators_has_more_room(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LABEL_SETS", 10)
    with pytest.raises(PageError, match="limit of 10 label sets before relabelling, which a sample_limit of 4000000"):
        served(RUNAWAY)
    assert Source("profile: federator").read(RUNAWAY).result.cache.binding.kept == 31
