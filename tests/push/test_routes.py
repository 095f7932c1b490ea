"""The InfluxDB routes, as Telegraf uses them."""

import asyncio
import gzip

import pytest

from federator.lab.fleet import Fleet, FleetSpec
from federator.lab.server import Lab
from federator.system.listening import Endpoint
from federator.web import influx
from tests.support.exposition import labels_of
from tests.support.service import becomes, eventually

GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture
async def running(federator):
    return await federator("influx: {body_size_limit: 1KB}")


async def post(running, data, path="/write?db=t", **options):
    async with running.request(path, "POST", data=data, **options) as reply:
        return reply.status, (await reply.json())["error"] if reply.status >= 400 else await reply.text()


@pytest.mark.parametrize("path", ["/write?db=telegraf", "/api/v2/write?bucket=b&org=o&precision=us"])
async def test_i1_create_database_then_chunked_gzip(running, path):
    async def chunks():
        body = gzip.compress(b"m,host=a f=1 1700000000000000\n")
        yield body[:7]
        yield body[7:]

    assert await post(running, {"q": 'CREATE DATABASE "telegraf"'}, "/query") == (
        200,
        '{"results":[{"statement_id":0}]}',
    )
    assert await post(running, chunks(), path, headers=GZIP) == (204, "")
    assert await running.series() == {"up{}": "1", "m_f{}": "1"}
    assert ((await running.target())["labels"]["instance"], await running.json("/sd")) == ("a", [])


async def test_i1_overload_is_503_so_that_telegraf_keeps_the_batch(running, monkeypatch):
    monkeypatch.setattr(influx, "MAX_WRITES", 1)
    gate = asyncio.Event()

    async def slowly():
        yield b"m f=1\n"
        await gate.wait()

    first = asyncio.create_task(post(running, slowly()))
    await becomes(lambda: running.status("/write?db=t", method="POST"), 503)
    gate.set()
    assert (await first)[0] == 204


async def test_i4_a_bad_line_gets_the_partial_write_400_and_the_rest_is_stored(running):
    status, error = await post(running, "m f=1\nbad\x1b\nm g=2")
    assert (status, error) == (400, "partial write: unable to parse 'bad\x1b': missing fields (line 2) dropped=0")
    assert await running.series() == {"up{}": "1", "m_f{}": "1", "m_g{}": "2"}
    assert await running.metric("federator_push_bad_lines_total") == 1


async def test_with_no_host_tag_the_parameter_and_then_the_sender_stand_in(running):
    await post(running, "m f=1", "/write?db=t&host=named")
    await post(running, "m f=1")
    assert sorted(each["host"] for each in labels_of(await running.federate(), "m_f")) == ["127.0.0.1", "named"]


@pytest.mark.parametrize(
    ("data", "options", "status", "message"),
    [
        (b"m f=1\n" * 200, {}, 413, "influx.body_size_limit of 1KB"),
        (gzip.compress(b"m f=1\n" * 10**6), {"headers": GZIP}, 413, "influx.body_size_limit of 1KB"),
        (gzip.compress(b"m f=1\nm f=85\n")[:-9], {"headers": GZIP}, 400, "not a whole gzip stream"),
        (b"m f=1", {"headers": {"Content-Encoding": "br"}}, 415, "use gzip or identity"),
        (b"m f=1", {"path": "/write"}, 400, "database is required"),
        (b"m f=1", {"path": "/write?db=t&precision=d"}, 400, "invalid precision"),
    ],
    ids=range(6),
)
async def test_a_refused_batch_says_why_and_leaves_nothing(running, data, options, status, message):
    found, error = await post(running, data, **options)
    assert (found, message in error, await running.federate()) == (status, True, ""), error


async def test_the_receiver_is_off_without_its_key(federator):
    status, error = await post(await federator("global:"), "m f=1")
    assert (status, "add the influx key" in error) == (404, True)


async def test_simulated_telegrafs_push_all_five_collectors(federator, stack, tmp_path):
    fleet = Fleet(FleetSpec(vipu=0, dcgm=0, mlu=0, gaudi=2))
    lab = await stack.enter_async_context(Lab(fleet, tmp_path, Endpoint("127.0.0.1", 0)))
    running = await federator(lab.config_path.read_text())
    pushing = asyncio.create_task(lab.run(f"http://{running.address}"))
    stack.callback(pushing.cancel)

    async def counts():
        page = await running.federate('{__name__=~"accel_.+"}')
        return [
            len(labels_of(page, "accel_" + name))
            for name in ("power_watts", "clock_hertz", "link_up", "link_errors_total")
        ]

    await becomes(counts, [16, 16, 384, 384])
    assert await running.metric("federator_push_bad_lines_total") == 0


async def test_a_quoted_line_cannot_make_telegraf_send_the_batch_again(running):
    status, error = await post(running, "database not found")
    assert (status, "unable to parse" in error, "database not found" in error) == (400, True, False)


async def test_a_batch_of_several_parts_is_kept_whole(federator):
    running = await federator("influx:")
    lines = "".join(f"m,id={n % 3} a={n},b=1,c=1,d=1,e=1 {n}\n" for n in range(40_000))
    status, error = await post(running, f"bad\n{lines}worse")
    assert (status, "(line 1)" in error, "(line 40002)" in error) == (400, True, True)
    assert await running.series("m_a") == {"m_a{id=0}": "39999", "m_a{id=1}": "39997", "m_a{id=2}": "39998"}
    assert await running.metric("federator_push_points_total") == 40_000


async def test_many_fields_that_arrive_one_by_one_stay_with_their_own_tags(federator):
    running = await federator("influx:")
    await post(running, "".join(f"m,id={id_} f{n}={n + id_}\n" for id_ in (1, 2) for n in range(300 * id_)))
    expected = {f"m_f{n}{{id={id_}}}": str(n + id_) for id_ in (1, 2) for n in range(300 * id_)}
    assert await running.series('{__name__=~"m_.+"}') == expected


async def test_a_write_whose_sender_gives_up_while_it_waits_leaves_the_time_to_others(federator):
    running = await federator("influx:")
    turn = running.service.state.receiver._turn
    async with turn:
        gone = asyncio.create_task(running.status("/write?db=t", method="POST", data="gone f=1"))
        await eventually(lambda: turn._waiters and len(turn._waiters) == 2)  # with the check for expired values
        gone.cancel()
        await asyncio.wait([gone])
        assert await running.status("/ping") == 204  # by now it has seen the other connection close
    assert await running.status("/write?db=t", method="POST", data="kept f=1") == 204
    assert await running.series("gone_f", "kept_f") == {"kept_f{}": "1"}
