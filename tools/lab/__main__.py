"""`make lab`"""

import shlex
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import click

from tools.lab.stack import LabError, Stack, running
from tools.peers import MissingPeerError


@click.command()
@click.option("--free-ports", is_flag=True, help="Take any free ports, not those of the compose file.")
@click.option("--fault", "faults", multiple=True, metavar="F", help="As for `federator simulate`; repeatable.")
@click.option("--dcgm-collect", metavar="D", help="As for `federator simulate`.")
def main(free_ports: bool, faults: tuple[str, ...], dcgm_collect: str | None) -> None:
    """Run the simulated fleet, federator, Alertmanager and Prometheus, on loopback only."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    flags = [f"--fault={fault}" for fault in faults] + ([f"--dcgm-collect={dcgm_collect}"] if dcgm_collect else [])
    click.echo("Starting the lab. The first run fetches Prometheus and Alertmanager.")
    try:
        with (
            suppress(KeyboardInterrupt),
            tempfile.TemporaryDirectory(prefix="federator-lab-") as directory,
            running(Path(directory), free_ports=free_ports, fleet_flags=flags) as stack,
        ):
            _welcome(stack)
            _follow(stack)
    except MissingPeerError as error:
        raise click.ClickException(f"{error}; put it on PATH, or use docker compose") from None
    except LabError as error:
        raise click.ClickException(str(error)) from None


def _welcome(stack: Stack) -> None:
    at = stack.addresses
    click.echo(f"""
  http://{at["federator"]}/         the fleet page
  http://{at["prometheus"]}/         Prometheus
  http://{at["alertmanager"]}/         Alertmanager
  http://{at["fleet"]}/pager    the alerts that were delivered

The fleet page takes any user name. This prints its password:

  cat {shlex.quote(str(stack.directory / "fleet/tokens/people"))}

Lose a card, and its alert shows here in a minute or so:

  curl -X PUT http://{at["fleet"]}/device_lost/gpu-01/3

Configs and logs are in {stack.directory}. Ctrl-C stops the lab and deletes them.
""")


def _follow(stack: Stack) -> None:
    """The simulator's log has the faults and the alerts."""
    with stack.log("fleet").open(errors="replace") as log:
        log.read()
        while True:
            time.sleep(0.2)
            stack.check()
            click.echo(log.read(), nl=False)


main()
