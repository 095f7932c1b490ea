"""The receiver against a real InfluxDB 1.x, and under the official clients."""

import asyncio
import gzip
import json
from datetime import UTC, datetime

import aiohttp
import influxdb
import influxdb_client
import pytest
from influxdb_client.client.write_api import SYNCHRONOUS

from federator.formats.labels import classic_label_name, classic_metric_name
from tests.support.exposition import key, samples
from tools import peers

BATCHES = {
    "plain": "{m},t=a f=1.5,g=-2i,h=1e3,k=.5",
    "booleans": "{m} a=t,b=T,c=true,d=True,e=TRUE,f=f,g=F,h=false,i=False,j=FALSE",
    "escapes": r'{m},a\ b=c\,d\=e\ f,p=C:\dir x\ y=1,s="say \"hi\" \\ \n, = "',
    "unescaped backslashes": r"{m},a=x\\,y,p=C:\\ dir,q=\\\=z f=1",
    "a tag that ends in a backslash": r"{m},a=x\\ f=1",
    "lines in a string": '{m} s="one\ntwo",f=1\n{m}_b f=2',
    "comments and blanks": "# note\n\n  {m} f=1  5 \n\n",
    "unicode": "{m},site=Zürich f=1",
    "repeated field": "{m} f=1,f=2",
    "newer wins": "{m} f=2 200\n{m} f=1,g=1 100",
    "same time": "{m} f=1 100\n{m} f=2 100",
    "limits": "{m} a=9223372036854775807i,b=-9223372036854775808i,c=1.7976931348623157e308 -5",
    "time as a field": "{m} time=1,f=2",
    "empty": "",
    "mixed": "{m} f=1\nbad\n{m}_b g=2",
    "no fields": "{m},t=1",
    "empty tag": "{m},t= f=1\n{m} g=1",
    "repeated tag": "{m},t=1,t=2 f=1",
    "time as a tag": "{m},time=1 f=1",
    "nan": "{m} f=NaN",
    "plus": "{m} f=+1",
    "overflow": "{m} f=9223372036854775808i\n{m} f=1e999",
    "word": "{m} f=yes",
    "trailing comma": "{m} f=1,",
    "bad time": "{m} f=1 soon\n{m} f=1 9223372036854775807",
    "open string": '{m} f=1\n{m}_b s="open',
}
ON_PURPOSE = {"unsigned": "{m} f=1u", "CRLF": "{m} f=1\r\n", "a field that changes type": "{m} f=1 1\n{m} f=2i 2"}


@pytest.fixture
def real_influxdb(peer, tmp_path):
    address = peers.free_address()
    (tmp_path / "influxdb.conf").write_text(f"""
reporting-enabled = false
reporting-disabled = true
bind-address = "{peers.free_address()}"
[meta]
dir = "{tmp_path}/meta"
[data]
dir = "{tmp_path}/influx"
wal-dir = "{tmp_path}/wal"
[monitor]
store-enabled = false
[http]
bind-address = "{address}"
""")
    command = [peer("influxd"), "-config", tmp_path / "influxdb.conf"]
    with peers.running(command, tmp_path / "influxd.log", ready=f"http://{address}/query?q=SHOW+DATABASES"):
        yield address


def latest(result):
    """InfluxDB's newest value of each field, named as federator names it."""
    found = {}
    for each in result.get("series", ()):
        tags = {classic_label_name(name): value for name, value in each["tags"].items()} if "tags" in each else {}
        fields = {
            name: value
            for row in each["values"]
            for name, value in zip(each["columns"], row, strict=True)
            if value is not None
        }
        del fields["time"]
        strings = {name: value for name, value in fields.items() if isinstance(value, str)}
        found |= {
            key(classic_metric_name(f"{each['name']}_{n}"), tags): float(v)
            for n, v in fields.items()
            if n not in strings
        }
        found |= {key(each["name"] + "_info", tags | strings): 1} if strings else {}
    return found


async def test_statuses_and_what_is_kept_are_influxdbs(federator, real_influxdb):
    running = await federator("influx:")
    async with aiohttp.ClientSession() as session:

        async def both(path, method="POST", **options):
            replies = []
            for address in (running.address, real_influxdb):
                async with session.request(method, f"http://{address}{path}", **options) as reply:
                    replies.append((reply.status, await reply.text()))
            return replies

        ours, theirs = await both("/query", data={"q": "CREATE DATABASE d"})
        assert (ours[0], ours[1].strip()) == (theirs[0], theirs[1].strip())
        for path in ("/ping", "/query", "/query?q=nonsense", "/query?q=SHOW+DATABASES"):
            ours, theirs = await both(path, "GET")
            assert ours[0] == theirs[0], path
            assert ours[0] != 200 or ours[1] == theirs[1].strip()
        for number, (name, batch) in enumerate(BATCHES.items()):
            body = gzip.compress(batch.format(m=f"m{number}").encode())
            ours, theirs = await both("/write?db=d", data=body, headers={"Content-Encoding": "gzip"})
            assert ours[0] == theirs[0], (name, ours, theirs)
            if name != "time as a tag":
                assert ("partial write" in ours[1]) == ("partial write" in theirs[1]), (name, ours, theirs)
        # One at a time, since a query over several leaves out fields whose types differ among them.
        queries = ";".join(f"SELECT * FROM /^m{number}(_b)?$/ GROUP BY *" for number in range(len(BATCHES)))
        stored = (await both("/query", "GET", params={"db": "d", "q": queries}))[1][1]
        served = {
            key(name, {k: v for k, v in labels.items() if k not in ("host", "instance", "job")}): float(value)
            for name, labels, value, _ in samples(await running.federate('{__name__=~"m.+"}'))
        }
        assert served == {
            key: value for result in json.loads(stored)["results"] for key, value in latest(result).items()
        }
        assert len(served) > 30
        for name, batch in ON_PURPOSE.items():
            ours, theirs = await both("/write?db=d", data=batch.format(m="other"))
            assert (ours[0], theirs[0]) == (204, 400), name
        assert [status for status, _ in await both("/write?db=unknown", data="other f=1")] == [204, 404]


@pytest.mark.parametrize("zipped", [False, True])
async def test_the_version_1_client_writes_unchanged(federator, zipped):
    running = await federator("influx:")

    def write():
        client = influxdb.InfluxDBClient(*running.address.split(":"), database="d", gzip=zipped)
        client.create_database("d")
        point = {"measurement": "m", "tags": {"host": "a", "t": "x y"}, "fields": {"f": 1.5, "n": 2, "s": "z"}}
        assert client.write_points([point | {"time": "2026-01-01T00:00:00Z"}], time_precision="ms")
        assert (client.ping(), client.get_list_database()) == ("1.8.10", [{"name": "d"}])
        client.close()

    await asyncio.to_thread(write)
    assert await running.series() == {"up{}": "1", "m_f{t=x y}": "1.5", "m_n{t=x y}": "2", "m_info{s=z,t=x y}": "1"}


@pytest.mark.parametrize("zipped", [False, True])
async def test_the_version_2_client_writes_unchanged(federator, zipped):
    running = await federator("influx:")

    def write():
        with influxdb_client.InfluxDBClient(
            f"http://{running.address}", token="t", org="o", enable_gzip=zipped
        ) as client:
            point = influxdb_client.Point("m").tag("host", "a").field("on", True).time(datetime.now(UTC), "us")
            client.write_api(SYNCHRONOUS).write("bucket", record=point)
            assert client.ping()
            with pytest.raises(influxdb_client.rest.ApiException, match="missing fields"):
                client.write_api(SYNCHRONOUS).write("bucket", record="bad")

    await asyncio.to_thread(write)
    assert await running.series() == {"up{}": "1", "m_on{}": "1"}
