"""Real and reconstructed pages. Each figure was worked out from the page and the vendor's units."""

import pytest

from tests.support.exposition import labels_of
from tests.support.shared import corpus_page, shared

MIB = 2**20
GAUDI_S = {"temperature_celsius 3": 35, "power_watts 3": 520, "power_limit_watts 3": 600, "utilization_ratio 3": 0.88}

# page: (devices, {"family labels": value, or None where it must be absent})
EXPECTED = {
    "dcgm-2.0-readme-sentinel-empty-pod.prom": (
        1,
        {"clock_hertz 0": 139e6, "temperature_celsius 0": None, "allocated 0": 0},
    ),
    "dcgm-3.x-a800x8-mig-mixed.prom": (
        8,
        {"power_watts 0": 78.446, "power_watts 1": 55.942, "temperature_celsius 0": 33, "clock_hertz 0": 1410e6}
        | {"utilization_ratio 0": 0, "allocated 0": None, "memory_used_bytes 0": None},
    ),
    "dcgm-3.x-a800x8-text-values.prom": (8, {"power_watts 0": 78.446, "temperature_celsius 7": 29}),
    "dcgm-4.8-entities.reconstructed.prom": (1, {"temperature_celsius 0": None}),
    "dcgm-4.8-hpc-job.reconstructed.prom": (
        2,
        {"power_watts 0": 410.25, "power_watts 1": 70.1, "allocated 0": 1, "allocated 1": 0}
        | {"workload_info 0,hpc_job=1001": 1, "workload_info 0,hpc_job=1002": 1},
    ),
    "dcgm-4.8-timeslicing.reconstructed.prom": (
        1,
        {"power_watts 0": 410.25, "utilization_ratio 0": 0.9, "memory_used_bytes 0": 30000 * MIB}
        | {f"workload_info container=main,0,namespace=default,pod=workload-{n}": 1 for n in range(3)},
    ),
    "dcgm-4.9-renamed.reconstructed.prom": (
        2,
        {"clock_hertz 0": 1.98e9, "power_watts 1": 71.25, "utilization_ratio 0": 0.97, "tensor_active_ratio 0": 0.55}
        | {"memory_total_bytes 0": 85520809984, "error_code 1": 79, "link_errors_total 0,link=pcie": 0},
    ),
    "dcgm-4.x-h100x8-k8s.prom": (
        8,
        {"power_watts 0": 113.611, "temperature_celsius 2": 26, "allocated 0": 1, "allocated 7": 0},
    ),
    "dcgm-4.x-l4.prom": (
        1,
        {"temperature_celsius 0": 31, "power_watts 0": 16.365, "memory_total_bytes 0": (22563 + 470) * MIB}
        | {"error_code 0": None, "power_limit_watts 0": None, "sm_active_ratio 0": None},
    ),
    "dcgm-4.x-vgpu-guest-a100-10c.prom": (
        1,
        {"temperature_celsius 0": None, "power_watts 0": None, "memory_total_bytes 0": (9323 + 916) * MIB},
    ),
    "graphcore-agent-2112.prom": (
        4,
        {"chassis_power_watts ": 310, "chassis_temperature_celsius sensor=inlet_temp": 33.5, "clock_hertz 3": 1330e6}
        | {"chassis_temperature_celsius sensor=ps1_outlet": 51, "allocated 0": 0, "power_watts 0": None}
        | {"link_errors_total 3,link=3C": 0, "link_errors_total link=L1": 0},
    ),
    "graphcore-controller-2113.prom": (0, {}),
    "cambricon-openi-pod-exporter.prom": (
        2,
        {"temperature_celsius 1": 27, "memory_used_bytes 0": 4192 * MIB, "memory_total_bytes 0": 8192 * MIB}
        | {"memory_used_bytes 1": None, "allocated 0": 1, "allocated 1": 0},
    ),
    "cambricon-mlu-exporter-2.0.22.reconstructed.prom": (
        4,
        {"power_watts 2": 32, "power_limit_watts 1": 310, "temperature_celsius 3": 11, "utilization_ratio 1": 0.12}
        | {"sm_active_ratio 0": 0.14, "clock_hertz 1": 5e8, "memory_used_bytes 0": 20971520, "error_code 0": 3155969}
        | {"ecc_errors_total 3,kind=uncorrectable": 4, "ecc_errors_total 1,kind=correctable": 3}
        | {"link_errors_total 1,link=0": 20001, "link_errors_total 1,link=pcie": 200, "tensor_active_ratio 3": None},
    ),
    "habana-exporter-1.24.reconstructed.prom": (
        2,
        {"power_watts 0": 525, "power_limit_watts 0": 600, "temperature_celsius 1": 35, "clock_hertz 0": 1650e6}
        | {"utilization_ratio 0": 0.88, "memory_used_bytes 0": 768 * MIB, "link_up 1,link=8": 1}
        | {"ecc_errors_total 0,kind=uncorrectable": None},
    ),
    "amd-mi300-doc.prom": (3, {"clock_hertz 0": 132e6, "clock_hertz 3": None, "clock_hertz 5": None}),
    "ascend-910-fixture.prom": (
        8,
        {"utilization_ratio 7": 0, "memory_total_bytes 0": None, "link_up 0,link=network": 0},
    ),
    "ascend-910a-doc.prom": (8, {"clock_hertz 7": 1e9}),
    "tpu-v5p-busy.prom": (
        4,
        {"utilization_ratio 1000000000000000001-0": 1, "memory_used_bytes 1000000000000000001-3": 6.5e10}
        | {"tensor_active_ratio 1000000000000000001-0": 0.01, "allocated 1000000000000000001-1": 1},
    ),
    "neuron-inf1.prom": (
        1,
        {"ecc_errors_total 0,kind=uncorrectable": 0, "utilization_ratio 0": pytest.approx(0.86331019)},
    ),
    "gaudimon-s.reconstructed.lp": (
        8,
        GAUDI_S | {"memory_used_bytes 3": 94963 * MIB, "memory_total_bytes 3": 96 * 2**30},
    ),
    "gaudimon-s-hlsmi-1.21.reconstructed.lp": (
        8,
        {"power_watts 3": 525, "utilization_ratio 3": None, "power_limit_watts 3": None},
    ),
    "gaudimon-m.reconstructed.lp": (8, {"clock_hertz 3": 1650e6, "power_watts 3": None}),
    "gaudimon-via-telegraf-body.reconstructed.lp": (8, GAUDI_S | {"clock_hertz 2": 1650e6, "link_up 3,link=0": 1}),
    # Interface lines alone give links, and no device.
    "gaudimon-iis.reconstructed.lp": (0, {"link_up 3,link=0": 1, "link_errors_total 3,link=1": 0}),
    "gaudimon-iis-fieldless.reconstructed.lp": (0, {"link_up 3,link=0": 1, "link_up 7,link=0": None}),
    "gaudimon-eist.reconstructed.lp": (
        0,
        {"link_up 4,link=enp179s0d8": 0, "link_up 3,link=enp52s0d22,peer=leaf-01,peer_port=Ethernet1/21/3": 1},
    ),
    "gaudimon-eis.reconstructed.lp": (
        0,
        {"link_errors_total 3,link=enp52s0d23,peer=leaf-01,peer_port=Ethernet1/21/4": 0},
    ),
}


def test_every_page_has_its_expectation():
    names = {path.name for path in shared("corpus/exporters").iterdir() if path.suffix in (".prom", ".lp")}
    assert names - EXPECTED.keys() == {"cambricon-openi-cnmon-guage.prom"}


@pytest.mark.parametrize("name", EXPECTED)
def test_devices_and_readings(site, name):
    devices, readings = EXPECTED[name]
    fleet = site()
    (fleet.push if name.endswith(".lp") else fleet.scrape)(corpus_page(name))
    assert len(labels_of(fleet.federate(), "accel_device_info")) == devices
    found = {key: fleet.values(key.split(" ")[0]).get(key.split(" ")[1]) for key in readings}
    assert found == readings


def test_mlu_exporter_gives_the_same_with_no_prefix(site):
    page = corpus_page("cambricon-mlu-exporter-2.0.22.reconstructed.prom")
    pages = (page, page.replace(b"\nmlu_", b"\n").replace(b" mlu_", b" "))
    with_prefix, without = (site().scrape(each).series('{__name__=~"accel_.+"}') for each in pages)
    assert with_prefix == without
    assert "accel_device_info{bus_id=0000:1b:00.0,device=1,driver=v2.2.2,model=MLU590,serial=sn2}" in without
    assert "accel_device_state{device=1,state=disabled}" in without
