"""Healthy hardware raises no warning: real captures, and a simulated day."""

import pytest

from federator.lab.fleet import FleetSpec
from tests.support.shared import shared
from tests.support.simulated import Simulation
from tests.support.site import gpus

CAPTURES = """
    exporters/dcgm-4.x-l4.prom exporters/dcgm-4.x-vgpu-guest-a100-10c.prom exporters/dcgm-4.x-h100x8-k8s.prom
    exporters/dcgm-2.0-readme-sentinel-empty-pod.prom exporters/dcgm-3.x-a800x8-mig-mixed.prom
    exporters/dcgm-3.x-a800x8-text-values.prom exporters/graphcore-agent-2112.prom
    exporters/graphcore-controller-2113.prom exporters/cambricon-openi-pod-exporter.prom
    exporters/cambricon-openi-cnmon-guage.prom exporters/ascend-910a-doc.prom exporters/tpu-v5p-busy.prom
    exporters/amd-mi300-doc.prom exporters/neuron-inf1.prom more-exporters/nvidia-gpu-exporter-h100.prom
    more-exporters/moneo.prom more-exporters/telegraf-nvidia-smi.lp
""".split()


def test_the_captures_are_every_page_that_is_not_a_mock_or_reconstructed():
    corpus = shared("corpus")
    pages = {str(path.relative_to(corpus)) for path in corpus.glob("*exporters/*") if path.suffix in (".prom", ".lp")}
    assert {each for each in pages if "reconstructed" not in each and "fixture" not in each} == set(CAPTURES)


@pytest.mark.parametrize("name", CAPTURES)
def test_a_real_capture_raises_no_warning(site, name):
    running, page = site(), shared(f"corpus/{name}").read_bytes()
    for _ in range(20):  # longer than any check waits
        if name.endswith(".lp"):
            running.push(b"\n".join(line.rsplit(b" ", 1)[0] for line in page.splitlines()))
        else:
            running.scrape(page)
        running.wait(60)
    assert bool(running.totals()["states"]["ok"]) != ("controller" in name)
    assert [each.message for each in running.history() if each.severity in ("warning", "critical")] == []


@pytest.mark.parametrize("node_exporter", [True, False])
def test_links_that_are_still_coming_up_after_a_reboot_are_no_fault(site, node_exporter):
    simulation = Simulation(site(), FleetSpec(vipu=0, dcgm=1, mlu=0, health=True))
    if not node_exporter:
        simulation.edit = lambda _, page: "" if "node_boot_time" in page else page
    raised = simulation.play(20).begin("reboot/gpu-01").play(400).raised()
    assert [kind for _, kind, _ in raised] == ["host_rebooted"] * node_exporter
    assert [each.link for each in simulation.begin("link_down/gpu-01/2").play(10).open()] == ["nvlink0"]


def test_a_long_reboot_raises_only_that_the_host_is_down(site):
    simulation = Simulation(site(), FleetSpec(vipu=0, dcgm=1, mlu=0, health=True)).play(20)
    simulation.begin("reboot/gpu-01+8m").play(900, 15)
    assert ([kind for _, kind, _ in simulation.raised()], simulation.open()) == (["host_down", "exporter_down"], [])


def test_stray_errors_on_a_page_that_is_seldom_scraped_are_not_counted_into_one_minute(site):
    running = site()
    for errors in (0, 50, 100):  # five a minute
        port = f'node_infiniband_symbol_error_total{{device="mlx5_0",port="1"}} {errors}\n'
        running.scrape(gpus("A")).scrape(port, "n1:9100", "k").keep(600, gpus("A"))
    assert running.events() == ["added"]
    running.scrape(port.replace("100", "1000"), "n1:9100", "k")
    assert running.findings() == ["link_errors mlx5_0/1"]


def test_a_healthy_day_raises_no_warning(site):
    """Scrapes are 10 s apart around each change, and otherwise 15 minutes."""
    spec = FleetSpec(vipu=1, dcgm=4, mlu=2, gaudi=1, all_counters=False, job_seconds=4321, health=True)
    simulation = Simulation(site(), spec).only("ipum-01", "gpu-01", "gpu-02", "gpu-04", "mlu-02", "gaudi-01")
    hosts = simulation.fleet.hosts
    cards = [(name, card) for name, host in hosts.items() for card in host.cards]
    for name, card in cards:
        card.link_errors, card.error_code = 50, 43  # from long ago
        simulation.begin(f"corrected_errors/{name}/{card.index}")
    simulation.begin(*(f"power_capped/{name}/{index}" for name in hosts for index in range(3)))
    repartitions = [f"repartition/{name}/0" for name in hosts if name.startswith("gpu")]
    changes = [
        [*((simulation.begin, each) for each in repartitions), (simulation.begin, "exporter_empty/gpu-01")],
        [(simulation.begin, f"reboot/{name}+70s") for name in hosts],
        [
            *((simulation.end, each) for each in repartitions),
            *((simulation.begin, f"reset/{name}/1") for name in hosts),
        ],
    ]
    for number in range(3):
        simulation.play(28800, 900).play(20)
        for change, fault in changes[number]:
            change(fault)
        simulation.play(40).end("exporter_empty/gpu-01").play(120)
        if number == 1:
            simulation.site.restart()
        simulation.play(120, 60)
    assert [kind for _, kind, _ in simulation.raised()] == ["host_rebooted"] * 5  # the IPU machine has no boot time
    assert simulation.site.totals()["states"]["ok"] == len(cards) == 44
