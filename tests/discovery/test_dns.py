import pytest
from ruamel.yaml import YAML

from federator.discovery import dns
from tests.support.discovery import discovering
from tests.support.dns import name_server
from tests.support.service import becomes, eventually
from tests.support.shared import ROOT

NAME = "gpu.example."


@pytest.fixture
async def server(stack, tmp_path, monkeypatch):
    """Also the system's only name server."""
    server = await stack.enter_async_context(name_server({(NAME, "A"): ["127.0.0.2"]}))
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.1\nsearch other example\n")
    monkeypatch.setattr(dns, "RESOLV_CONF", str(tmp_path / "resolv.conf"))
    monkeypatch.setattr(dns, "PORT", server.port)
    return server


def job(kind="A", name=NAME, **keys):
    return {"dns_sd_configs": [{"names": [name], "type": kind, "port": 9400, "refresh_interval": "50ms", **keys}]}


@pytest.mark.parametrize(
    ("kind", "records", "address", "labels"),
    [
        ("a", ["127.0.0.2"], "127.0.0.2:9400", {}),
        ("AAAA", ["::1"], "[::1]:9400", {}),
        (
            "SRV",
            ["0 0 7 n1.example.", "0 0 0 ."],
            "n1.example:7",
            {"srv_record_target": "n1.example.", "srv_record_port": "7"},
        ),
        ("MX", ["5 n1.example."], "n1.example:9400", {"mx_record_target": "n1.example."}),
    ],
)
async def test_records_are_found_along_the_search_path(server, tmp_path, kind, records, address, labels):
    server.records[NAME, kind.upper()] = records
    async with discovering(tmp_path, job(kind, "gpu")) as discovery:
        meta = {f"__meta_dns_{name}": value for name, value in {"name": "gpu", **labels}.items()}
        assert discovery.found() == [{"__address__": address, **meta}]


async def test_the_dcgm_example_takes_an_answer_too_large_for_udp(server, tmp_path):
    (config,) = YAML(typ="safe").load(ROOT / "examples/dcgm.yml")["scrape_configs"]
    server.records["_dcgm._tcp.cluster.example.", "SRV"] = [f"0 0 9400 gpu-{n}.example." for n in range(300)]
    async with discovering(tmp_path, config) as discovery:
        assert len(discovery.addresses()) == 300


@pytest.mark.parametrize("records", [{}, {(NAME, "AAAA"): ["::1"]}])
async def test_a_name_with_no_such_record_has_no_targets(server, tmp_path, records):
    (tmp_path / "resolv.conf").unlink()
    async with discovering(tmp_path, job(nameservers=[f"127.0.0.1:{server.port}"])) as discovery:
        assert discovery.addresses() == ["127.0.0.2:9400"]
        server.records = records
        await becomes(lambda: (discovery.addresses(), discovery.failures()), ([], ""))


@pytest.mark.parametrize(("failure", "message"), [("SERVFAIL", "SERVFAIL"), ("silence", "no name server answered")])
async def test_d1_d7_a_failing_server_keeps_the_last_good_list(server, tmp_path, monkeypatch, failure, message):
    async with discovering(tmp_path, job()) as discovery:
        server.failure = failure
        monkeypatch.setattr(dns, "TIMEOUT_SECONDS", 0.3)
        await eventually(lambda: message in discovery.failures())
        await discovery.saved()
        assert discovery.addresses() == ["127.0.0.2:9400"]
    async with discovering(tmp_path, job()) as discovery:
        assert discovery.addresses() == ["127.0.0.2:9400"]
