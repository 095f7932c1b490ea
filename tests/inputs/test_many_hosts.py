"""A page that holds other targets' series, as Prometheus's /federate does."""

from zlib import crc32

import pytest

from federator.inputs.origins import HostNames
from tests.support.pipeline import Source


def dcgm(origin, cards=2, extra=""):
    rows = (f'{origin},gpu="{n}",UUID="GPU-{crc32(origin.encode())}a{n}"{extra}' for n in range(cards))
    return "".join(f"DCGM_FI_DEV_GPU_TEMP{{{row}}} 40\n" for row in rows)


def hosts_of(page, **options):
    found = Source(address="prometheus:9090", **options).read(page).result.cache.hosts
    return sorted((each.host, each.profile.name, len(each.devices)) for each in found)


@pytest.mark.parametrize("config", ["", "honor_labels: true"])
def test_each_host_has_its_own_name_dialect_and_node_exporter(config):
    page = (
        dcgm('job="dcgm",instance="10.0.0.1:9400",Hostname="gpu-01"')
        + dcgm('job="dcgm",instance="gpu-02.example:9400"', 3)
        + 'habanalabs_temperature_onchip{job="gaudi",instance="hl-01:41611",UUID="01P0-a",id="0"} 40\n'
        + 'node_boot_time_seconds{job="node",instance="10.0.0.1:9100"} 1700000000\n'
        + 'node_boot_time_seconds{job="node",instance="gpu-02.example:9100"} 1700000000\n'
    )
    assert hosts_of(page, config=config) == [
        ("gpu-01", "node-exporter", 0),
        ("gpu-01", "nvidia-dcgm", 2),
        ("gpu-02.example", "node-exporter", 0),
        ("gpu-02.example", "nvidia-dcgm", 3),
        ("hl-01", "intel-habana-exporter", 1),
    ]


def test_a_page_with_no_instance_is_split_only_if_it_names_several_hosts():
    assert [each[0] for each in hosts_of(dcgm('Hostname="a"') + dcgm('Hostname="b"'))] == ["a", "b"]
    assert [each[0] for each in hosts_of(dcgm('Hostname="a"'))] == ["prometheus"]


def test_a_host_label_from_the_config_stands():
    page = dcgm('job="dcgm",instance="10.0.0.1:9400",Hostname="gpu-01"')
    assert hosts_of(page, labels={"host": "mine"}) == [("mine", "nvidia-dcgm", 2)]


def test_the_exporters_own_pod_is_no_workload_whatever_its_name():
    own = 'job="gpu",instance="10.0.0.{}:9400",pod="metrics-{}",namespace="mon"'.format
    page = dcgm(own(1, "a"), 1, ',exported_pod="train-0",exported_namespace="ml"') + dcgm(own(2, "b"), 1)
    found = Source().read(page).result.cache.hosts
    assert [list(map(str, each.devices[0].workloads)) for each in found] == [["ml/train-0"], []]


@pytest.mark.parametrize(
    ("series", "names"),
    [
        ([{"instance": "10.1.0.7:9400", "Hostname": "nvidia-dcgm-exporter-x7k2p", "node": "n1"}], ["n1"]),
        ([{"instance": "n1:9400", "Hostname": "3f2a9c1d07be"}], ["n1"]),
        ([{"instance": "[fd00::1]:9400", "hostname": "localhost"}], ["fd00::1"]),
        ([{"instance": "federator:9470", "exported_instance": "n1:9400"}], ["n1"]),
        ([{"instance": "10.1.0.7:9400", "Hostname": "n1"}, {"instance": "n1.example:9100"}], ["n1", "n1"]),
        ([{"instance": "10.0.0.1:9100", "nodename": "n1"}, {"instance": "10.0.0.1:9100"}], ["n1", "n1"]),
        ([{"instance": "n1.east:9400"}, {"instance": "n1.west:9400"}], ["n1.east", "n1.west"]),
        (
            [{"instance": "gw:1", "node": "a"}, {"instance": "gw:1", "node": "b"}, {"instance": "gw:2"}],
            ["a", "b", "gw"],
        ),
    ],
)
def test_which_label_names_the_host(series, names):
    (hosts := HostNames()).learn(series)
    assert list(map(hosts.of, series)) == names


@pytest.mark.parametrize(("up", "kind"), [("0", "exporter_down"), ("1", "exporter_empty"), (None, "host_gone")])
def test_up_tells_why_a_host_has_left_the_page(site, up, kind):
    origins = [f'job="dcgm",instance="10.0.0.{n}:9400"' for n in (1, 2)]
    pages = [dcgm(f'{each},Hostname="gpu-{n}"') + f"up{{{each}}} 1\n" for n, each in enumerate(origins, 1)]
    fleet = site().scrape("".join(pages), "prometheus:9090")
    for _ in range(3):
        fleet.scrape(pages[0] + (f"up{{{origins[1]}}} {up}\n" if up else ""), "prometheus:9090").wait(70)
    (finding,) = (each for host in fleet.fleet.served() for each in host.open_findings)
    assert (finding.host.name, finding.kind, "10.0.0.2:9400" in finding.evidence) == ("gpu-2", kind, bool(up))
