"""Debian's ipmi_exporter, with stand-ins for the FreeIPMI commands that it runs."""

from functools import partial

from tests.support.actions import page
from tests.support.service import becomes
from tools import peers

SENSORS = """\
12,FAN1,Fan,Nominal,6100.00,RPM,'OK'
13,FAN2,Fan,{fan},0.00,RPM,'At or Below (<=) Lower Critical Threshold'
14,FAN3,Fan,N/A,N/A,RPM,N/A
20,Status,Power Supply,Nominal,N/A,N/A,'Presence detected'
21,Status,Power Supply,{supply},N/A,N/A,'Power Supply input lost (AC/DC)'
30,Inlet Temp,Temperature,Nominal,21.00,C,'OK'
"""


async def test_its_page_gives_failed_parts_and_a_host_that_is_off(peer, exporter, federator, tmp_path):
    def bmc(fan="Nominal", supply="Nominal", power="on"):
        (tmp_path / "sensors").write_text(SENSORS.format(fan=fan, supply=supply))
        (tmp_path / "chassis").write_text(f"System Power                        : {power}\n")

    for command, output in (("ipmimonitoring", "sensors"), ("ipmi-chassis", "chassis")):
        # The exporter writes its config into a named pipe, which the command must read.
        reads_config = 'while [ $# -gt 0 ] && [ "$1" != --config-file ]; do shift; done; cat "$2" >/dev/null'
        (tmp_path / command).write_text(f"#!/bin/sh\n{reads_config}\ncat {tmp_path / output}\n")
        (tmp_path / command).chmod(0o755)
    (tmp_path / "ipmi.yml").write_text("modules: {default: {collectors: [ipmi, chassis]}}\n")
    bmc()
    address, cards = peers.free_address(), await exporter(page("n1"))
    flags = [f"--web.listen-address={address}", f"--freeipmi.path={tmp_path}", f"--config.file={tmp_path}/ipmi.yml"]
    with peers.running([peer("prometheus-ipmi-exporter"), *flags], tmp_path / "log", ready=f"http://{address}/"):
        service = await federator(f"""
            global: {{scrape_interval: 500ms}}
            fleet: {{down_after: 2s, findings: {{host_hardware: {{for: 0s}}}}}}
            scrape_configs:
              - {{job_name: gpus, static_configs: [{{targets: ['{cards.address}'], labels: {{host: n1}}}}]}}
              - {{job_name: bmcs, static_configs: [{{targets: ['{address}'], labels: {{host: n1}}}}]}}
        """)

        async def found(field):
            (host,) = (await service.json("/api/v1/fleet"))["hosts"]
            return sorted(each[field] for each in host["findings"] if not each["ended"])

        bmc(fan="Critical", supply="Critical")
        await becomes(
            partial(found, "summary"), ["has a failing fan (FAN2)", "has a failing power supply (Status #21)"]
        )
        assert "is fit" in await service.text("/api/v1/gate?host=n1")
        bmc(power="off")
        cards.page = None
        await becomes(partial(found, "finding"), ["exporter_down", "host_down"])
