"""An invented fleet with hosts for the scraped dialects, for users' own profiles and checks, and for findings.

Hosts in the racks `healthy` and `sick` settle into one state, which is recorded. Those in `changing` have faults whose
life cycle is not pinned, so the tests ask less of them.
"""

import json
import shutil
from contextlib import contextmanager

from tests.release import story_0_1
from tests.release.harness import HERE, eventually, only, running, serving

PAGES = {path.stem: path.read_text() for path in sorted((HERE / "fleet/pages").glob("*.prom"))}
NEURON = (HERE / "fleet/aws-neuron.prom").read_text()
STEADY = ['{rack=~"healthy|sick"}', '{job="pushed",host="gaudi-01"}']


def _cards(host, *cards):
    usual = {"DEV_GPU_TEMP": 50, "DEV_POWER_USAGE": 200, "DEV_ENFORCED_POWER_LIMIT": 400, "DEV_GPU_UTIL": 95}
    return "".join(
        f'DCGM_FI_{name}{{gpu="{index}",UUID="GPU-{host}-{index}",pod="train-{index}",namespace="ml"}} {value}\n'
        for index, card in enumerate(cards)
        for name, value in (usual | card).items()
    )


def _acme(host, **values):
    """The first card of the page, under another UUID and serial, with these values."""
    lines = []
    for line in PAGES["acme"].splitlines():
        if 'card="0"' in line:
            series, value = line.replace("ACME-", f"{host}-").replace("S100", host).rsplit(" ", 1)
            lines.append(f"{series} {values.get(series.partition('{')[0].removeprefix('acme_'), value)}\n")
    return "".join(lines)


def _bolt(*changes):
    """Five cards for fleet/checks.yml. Each of `changes` is a card, a metric and its value."""
    usual = {"temp": 50, "glow": 50, "glow_limit": 80, "mode": 0, "wobbles": 1}
    values = {(card, metric): value for card in range(5) for metric, value in usual.items()}
    values |= {(card, metric): value for card, metric, value in changes}
    return "bolt_humidity 0.95\n" + "".join(
        f'bolt_{metric}{{chip="{card}",guid="sick{card}",spot="die",lane="{card}",cause="RUST"}} {value}\n'
        for (card, metric), value in values.items()
    )


def _story():
    """For each rack and host, its successive pages. None is a failed scrape."""
    hot, spike = {"DEV_GPU_TEMP": 75}, {"DEV_POWER_USAGE": 900}
    starved = {"PROF_SM_ACTIVE": 0.05, "PROF_PIPE_TENSOR_ACTIVE": 0.01, "PROF_GR_ENGINE_ACTIVE": 0.95}
    odd = [(0, "glow", 96), (1, "glow", 0), (2, "mode", 4), (2, "wobbles", 2), (4, "glow", 70), (4, "glow_limit", 90)]
    odd += [(0, "noise", 9), (4, "noise", 9), (2, "fault", 0x11), (3, "watch", 1), (3, "mode", 8)]
    return {
        "healthy": {host: [page] for host, page in PAGES.items()},
        "sick": {
            "lost": [_cards("lost", {}, {}), _cards("lost", {})],
            "down": [_cards("down", {}), None],
            "empty": [_cards("empty", {}), ""],
            "frozen": [_cards("frozen", {})],
            "hot": [_cards("hot", hot, hot)],
            "starved": [_cards("starved", starved)],
            "acme-disabled": [_acme("acme-disabled", health=0).replace("acme_health{", 'acme_health{why="worn out",')],
        },
        "changing": {
            "spike": [_cards("spike", {}, {}), _cards("spike", spike, spike), _cards("spike", {}, {})],
            "neuron": [NEURON, NEURON.replace('sram_ecc_uncorrected"} 2', 'sram_ecc_uncorrected"} 3')],
            "bolt-sick": [_bolt(), _bolt(*odd, (3, "wobbles", 2)), _bolt(*odd, (3, "wobbles", 3))],
            "acme-link": [_acme("acme-link"), _acme("acme-link", port_errors_0=10)],
            "acme-ecc": [_acme("acme-ecc"), _acme("acme-ecc", ecc_fatal_dram=1)],
            **{f"acme-{code}": [_acme(f"acme-{code}"), _acme(f"acme-{code}", fault=code)] for code in (7, 12, 99)},
        },
        "spare": {"unused": [None]},
    }


def _has_shown_its_cards(service, hosts):
    assert hosts <= {host["host"] for host in service.json("/api/v1/fleet")["hosts"]}


def _spike_has_ended(service):
    assert only(service.findings("spike", finding="power_over_limit", device="0"))["ended"]


@contextmanager
def watched(directory):
    """federator, once the fleet has played its story."""
    hosts = [(rack, host, pages) for rack, hosts in _story().items() for host, pages in hosts.items()]
    targets = [
        {"targets": [f"127.0.0.1:9400/{host}"], "labels": {"host": host, "rack": rack, "instance": host}}
        for rack, host, _ in hosts
    ]
    only([each["labels"] for each in targets], host="dcgm-3")["pod"] = "dcgm-exporter-x7"
    (directory / "targets.json").write_text(json.dumps(targets))
    for path in (*(HERE / "fleet").glob("*.yaml"), HERE / "fleet/checks.yml"):
        shutil.copy(path, directory)
    shutil.copy(HERE / "stored/0.1.0/aws-neuron.yaml", directory)
    served = {}

    def play(step):
        served.update({f"http://127.0.0.1:9400/{host}": pages[: step + 1][-1] for _, host, pages in hosts})

    play(0)
    with serving(served) as proxy:
        (directory / "federator.yml").write_text((HERE / "fleet/federator.yml").read_text().replace("PROXY", proxy))
        with running(directory, "--config", "federator.yml") as service:
            service.push(story_0_1.gaudi("gaudi-01", story_0_1.HEALTHY))
            eventually(lambda: _has_shown_its_cards(service, {host for _, host, pages in hosts if pages[1:]}))
            play(1)
            service.push(story_0_1.gaudi("gaudi-01", story_0_1.FAULTY))
            service.finding("spike", "power_over_limit", device="0")
            service.finding("bolt-sick", "wobbled", device="3")
            play(2)
            eventually(lambda: _spike_has_ended(service))
            service.finding("lost", "device_lost")
            service.finding("down", "exporter_down")
            service.finding("empty", "exporter_empty")
            service.finding("frozen", "exporter_frozen")
            service.finding("hot", "overheating")
            service.finding("starved", "starved")
            yield service
