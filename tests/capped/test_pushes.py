import asyncio
import gzip
import io

import pytest

MB = 1024 * 1024
GZIP = {"Content-Encoding": "gzip"}


async def write(running, data, **options):
    async with running.request("/write?db=t", "POST", data=io.BytesIO(data), **options) as reply:
        return reply.status, await reply.text()


def lines(template, number):
    return "".join(template.format(n) + "\n" for n in range(number)).encode()


CASES = {
    "size": (lambda: b"m f=1\n" * 5 * MB, {}, 413, "influx.body_size_limit of 25MB"),
    "inflated size": (lambda: gzip.compress(b"m f=1\n" * MB) * 1000, GZIP, 413, "influx.body_size_limit of 25MB"),
    "line": (lambda: b"m " + b"f=1," * 5 * MB + b"f=1", {}, 400, "line limit of 1048576 bytes"),
    "line with a string": (lambda: b'm s="\n",' + b"f=1," * 5 * MB + b"f=1", {}, 400, "line limit of 1048576 bytes"),
    "hosts": (lambda: lines("m,host=h{} f=1", 100_000), {}, 400, "'h10000' is past influx.target_limit of 10000"),
    "tag values": (
        lambda: lines("m,id={} f=1", 300_000),
        {},
        400,
        "200000 fields, mostly with 'm', where the tag 'id'",
    ),
    "field names": (lambda: lines("m f{}=1", 300_000), {}, 400, "past the limit of 200000 fields"),
}


@pytest.mark.parametrize("name", CASES)
async def test_a_batch_past_a_limit_is_refused_alone(capped, name):
    body, headers, status, message = CASES[name]
    async with capped(rest="influx:", megabytes=700 if name == "tag values" else 400, seconds=60) as running:
        assert await write(running, b"good,host=h0 f=1") == (204, "")
        found, text = await write(running, body(), headers=headers)
        assert (found, message in text) == (status, True), text
        assert await write(running, b"good,host=h0 f=2") == (204, "")
        assert await running.series("good_f") == {"good_f{}": "2"}


async def unfinished(running, stack, size):
    """A write whose body stops just short of its end."""
    reader, writer = await asyncio.open_connection(*running.address.split(":"))
    stack.callback(writer.close)
    writer.write(b"POST /write?db=t HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n\r\n" % (size + 1))
    for _ in range(size // MB):
        writer.write(b"\n" * MB)
        await writer.drain()
    return asyncio.create_task(reader.read(1000))


async def test_large_writes_at_once_leave_room_for_a_small_one(capped, stack):
    async with capped(rest="influx:", megabytes=400) as running:
        replies = [await unfinished(running, stack, 24 * MB) for _ in range(20)]
        assert b"past the limit of 125MB" in await replies[-1]
        assert await write(running, b"m f=1") == (204, "")


async def test_writes_at_once(capped, stack):
    async with capped(rest="influx:") as running:
        replies = [await unfinished(running, stack, 0) for _ in range(129)]
        assert b"128 writes are under way, which is the limit" in await next(asyncio.as_completed(replies))
