"""`federator simulate` and `federator demo`"""

import asyncio
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from federator.cli.options import bad_parameter, parsed, server_url
from federator.cli.printed_jobs import scrape_jobs
from federator.cli.run import serve
from federator.cli.runner import FILE, listen_option, until_stopped
from federator.config.load import load_config
from federator.formats.text import printable
from federator.formats.units import parse_duration
from federator.lab.faults import INCIDENTS, Fault
from federator.lab.fleet import OUTPUT_FILE, Fleet, FleetSpec
from federator.lab.server import Lab
from federator.lab.tokens import make_tokens
from federator.system.files import describe
from federator.system.listening import Endpoint, raise_open_file_limit
from federator.system.listening import listen as open_listener

_COUNT = click.IntRange(min=0)
_ANY_PORT = Endpoint("127.0.0.1", 0)
_DURATION: dict[str, Any] = {"metavar": "D", "callback": parsed(parse_duration)}


@click.command()
@click.option("--dir", "directory", type=FILE, default="lab", metavar="DIR", help="For target lists and a config.")
@click.option("--vipu", type=_COUNT, default=4, metavar="N", help="V-IPU agents, under one controller.")
@click.option("--dcgm", type=_COUNT, default=4, metavar="N", help="dcgm-exporter nodes, of several versions.")
@click.option("--mlu", type=_COUNT, default=4, metavar="N", help="MLU nodes, with both exporters.")
@click.option("--gaudi", type=_COUNT, default=4, metavar="N", help="Gaudi hosts, which push as Telegraf does.")
@click.option("--slurm", type=_COUNT, default=0, metavar="N", help="More dcgm-exporter nodes, whose jobs Slurm runs.")
@click.option("--push-to", default="http://127.0.0.1:9470", metavar="URL", help="Where the Gaudi hosts push.")
@click.option("--tokens", is_flag=True, help="Make a token for each caller in DIR/tokens, and push with Telegraf's.")
@click.option(
    "--fault", "faults", multiple=True, metavar="F", help="KIND/HOST[/DEVICE][@START][+DURATION]; repeatable."
)
@click.option(
    "--listen",
    default=str(_ANY_PORT),
    metavar="ADDR",
    callback=parsed(Endpoint.parse),
    help="The first exporter's address; the others take the next ports. Port 0 takes free ones.",
)
@click.option(
    "--control",
    metavar="ADDR",
    callback=parsed(Endpoint.parse),
    help="Where faults are set off and alerts are received. By default, the port after the last exporter's.",
)
@click.option("--push-speed", type=click.IntRange(1, 100), default=1, metavar="N", help="Push N times as often.")
@click.option("--throttling", is_flag=True, help="Turn dcgm-exporter's thermal throttle field on.")
@click.option("--health", is_flag=True, help="Turn on the fields that the checks need, and add node_exporter.")
@click.option("--bmc", is_flag=True, help="Add ipmi_exporter for the dcgm-exporter nodes.")
@click.option("--drains", is_flag=True, help="Have federator drain and return the Slurm nodes.")
@click.option("--churn", "churn_seconds", default="1m", help="An agent leaves or returns; 0: never.", **_DURATION)
@click.option("--job-length", "job_seconds", default="10m", help="Of a training job; 0: endless.", **_DURATION)
@click.option("--dcgm-collect", "collect_seconds", default="30s", help="dcgm-exporter's own interval.", **_DURATION)
def simulate(
    directory: Path,
    push_to: str,
    tokens: bool,
    faults: tuple[str, ...],
    listen: Endpoint,
    control: Endpoint | None,
    **spec: Any,
) -> None:
    """Run a simulated fleet, and write the files that let federator find it."""
    fleet = Fleet(FleetSpec(**spec))
    with bad_parameter("--fault"):
        script = list(map(Fault.parse, faults))
        for fault in script:
            fault.place(fleet.hosts)
    raise_open_file_limit()
    try:
        # Before any port opens, since the compose lab starts federator as soon as one answers.
        push_token = make_tokens(directory / "tokens")["telegraf"] if tokens else ""
        until_stopped(_simulate(fleet, directory, listen, control, server_url(push_to), push_token, script))
    except OSError as error:
        raise click.BadParameter(
            printable(f"cannot write {directory}: {describe(error)}"), param_hint="--dir"
        ) from None


async def _simulate(
    fleet: Fleet,
    directory: Path,
    first: Endpoint,
    control: Endpoint | None,
    push_to: str,
    push_token: str,
    faults: list[Fault],
) -> None:
    async with Lab(fleet, directory, first, control) as lab:
        for members in fleet.jobs.values():
            for exporter in members[:4]:
                click.echo(f"{exporter.host:12} http://{lab.addresses[exporter]}{exporter.path}")
        click.echo(f"\nSimulating {len(lab.addresses)} exporters and {len(fleet.pushers)} pushing hosts.")
        click.echo(f"Set off a fault with: curl -X PUT {lab.control}/device_lost/gpu-01/3")
        click.echo("Federate the fleet with:\n")
        click.echo(printable(f"  federator run --config {lab.config_path}"))
        await lab.run(push_to, faults, push_token)


@click.command()
@listen_option
def demo(listen: Endpoint) -> None:
    """Run federator on a simulated fleet, with nothing else installed."""
    with open_listener(listen) as listener, tempfile.TemporaryDirectory(prefix="federator-demo-") as directory:
        until_stopped(_demo(Path(directory), listener))


async def _demo(directory: Path, listener: socket.socket) -> None:
    fleet = Fleet(FleetSpec(gaudi=8, all_counters=False, health=True, bmc=True, drains=True, slurm=4))
    async with Lab(fleet, directory, _ANY_PORT) as lab, asyncio.TaskGroup() as tasks:
        config, endpoint = load_config(lab.config_path), Endpoint.reaching(listener)
        command = sys.argv[0] if sys.argv[0].endswith("federator") else "federator"
        click.echo(f"""\
federator is watching {len(fleet.hosts)} simulated hosts of four vendors. Open:

  http://{endpoint}/                                     the fleet page
  http://{endpoint}/federate?match[]=accel_power_watts   one query for every vendor
  http://{endpoint}/federate                             every series
  http://{endpoint}/api/v1/targets                       the health of each target
  http://{endpoint}/sd                                   the target list

Within a minute, things go wrong on the Gaudi hosts, and a card kills a Slurm job.
federator drains its node, and returns it after a reboot in the fifth minute. See all this with:

  {command} status --url http://{endpoint}
  {command} jobs 4711 --url http://{endpoint}

Set off a fault yourself with: curl -X PUT {lab.control}/error_code/gpu-01/3
The file_sd output is {directory / OUTPUT_FILE}. Ctrl-C stops the demo.
""")
        click.echo(scrape_jobs(config, endpoint))
        host, port = listener.getsockname()[:2]
        itself = Endpoint({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)
        tasks.create_task(lab.run(f"http://{itself}", INCIDENTS))
        await serve(config, directory / "data", listener, None)
