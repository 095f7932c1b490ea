import asyncio
import json

import pytest
from click.testing import CliRunner

from federator import cli
from tests.support.service import one_job
from tests.support.site import gpus


@pytest.fixture
def on_call(exporter, federator, monkeypatch):
    """Starts a federator of three hosts, of which gpu-01 has lost a card. `ask` runs a command in this process."""
    monkeypatch.setattr(cli, "start_logging", lambda: None)

    async def start(**options):
        hosts = {"gpu-01": ("a", "]"), "gpu-02": ("x", "y"), "gpu-03.dc.example": ("p",)}
        nodes = {name: await exporter(gpus(*cards, UTIL=0)) for name, cards in hosts.items()}
        nodes["gpu-02"].page = nodes["gpu-02"].page.replace("{", '{modelName="H100",')
        groups = [
            {"targets": [node.address], "labels": {"host": name, "rack": "r7" if name < "gpu-03" else "r8"}}
            for name, node in nodes.items()
        ]
        more = "global: {external_labels: {site: east}}\nfleet: {lost_after: 0s}\n"
        service = await federator(one_job(static_configs=json.dumps(groups)) + more, **options)
        nodes["gpu-01"].page = gpus("a", UTIL=0)
        await service.scrape_again()
        await service.scrape_again()

        async def ask(*arguments, **environment):
            """(status, output, errors)"""
            environment = {"FEDERATOR_URL": service.address, **environment}
            result = await asyncio.to_thread(
                CliRunner().invoke, cli.main, arguments, env=environment, catch_exceptions=False
            )
            return result.exit_code, result.stdout, result.stderr

        service.nodes, service.ask = nodes, ask
        return service

    return start
