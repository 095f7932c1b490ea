"""`vipu_sd_configs`: the agents of a Graphcore V-IPU controller, through `vipu-admin`.

Each agent is an origin of its own, so one that cannot be read keeps its last target and holds back no other.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from time import monotonic

from yarl import URL

from federator.config.sources import PLAIN_WORD, VipuSdConfig
from federator.config.urls import server_url
from federator.discovery.commands import CommandError, MissingProgramError, run_command
from federator.discovery.source import Publish, Update, poll
from federator.discovery.tables import read_fields, read_table
from federator.formats.target_lists import Listing, discovered

AT_ONCE = 4
# The list need not show every field, so a change may leave an agent's row as it was.
REREAD_SECONDS = 600.0

_INSTALL = "install Graphcore's V-IPU admin tools, or set command to a list such as [ssh, ctl, vipu-admin]"
_UNKNOWN = "check command, or use the controller's --prometheus-sd-config-file with file_sd_configs"

Fields = Mapping[str, str]


@dataclass(frozen=True, slots=True)
class _Agent:
    row: Fields
    fields: Fields
    read_at: float


class VipuSource:
    stored = True

    def __init__(self, config: VipuSdConfig) -> None:
        self.name = f"vipu:{config.api_host or 'default'}"
        self.settings = config
        self._agents: dict[str, _Agent] = {}
        self._turns = asyncio.Semaphore(AT_ONCE)

    async def run(self, publish: Publish) -> None:
        await poll(self._read, self.settings.refresh_interval, publish)

    async def _admin(self, *words: str) -> str:
        config = self.settings
        host = ("--api-host", config.api_host) if config.api_host else ()
        async with self._turns:
            return await run_command((*config.command, *host, *words), config.timeout)

    async def _read(self) -> Update:
        try:
            rows = read_table(await self._admin("list", "agents"), "Agent ID")
        except MissingProgramError as error:
            return Update(error=f"{error}; {_INSTALL}")
        except CommandError as error:
            return Update(error=f"list agents: {error}")
        except ValueError as error:
            return Update(error=f"cannot read the output of list agents ({error}); {_UNKNOWN}")
        left_out = {
            f"agent {name[:80]!r}": "its id, which a shell or an option parser could misread; "
            "name the agent with letters, digits and _ . : - only, and no - first"
            for name in rows
            if not PLAIN_WORD.fullmatch(name)
        }
        names = list(filter(PLAIN_WORD.fullmatch, rows))
        if rows and not names:
            return Update(error="no agent is usable: {}: refused {}".format(*next(iter(left_out.items()))))
        self._agents = {name: agent for name, agent in self._agents.items() if name in rows}
        async with asyncio.TaskGroup() as tasks:
            reads = {f"agent {name}": tasks.create_task(self._listing(name, rows[name])) for name in names}
        lists = {origin: listing for origin, read in reads.items() if (listing := read.result())}
        left_out |= {
            each: "it, as it shows no Exporter URL; turn its exporter on" for each in reads if each not in lists
        }
        return Update(lists, left_out=left_out)

    async def _listing(self, name: str, row: Fields) -> Listing | str | None:
        """The agent's target, or why it is not known. None if it has no exporter."""
        known = self._agents.get(name)
        if known and known.row == row and monotonic() < known.read_at + REREAD_SECONDS:
            return _target(known.fields)
        try:
            fields = read_fields(await self._admin("get", "agent", name))
        except CommandError as error:
            return f"get agent: {error}"
        if fields.get("agent_id") != name:
            return f"the output of get agent has no line 'Agent ID | {name}'; {_UNKNOWN}"
        if not _exporter(fields) and fields.get("status", "").lower() != "up":
            # The controller may be unable to describe an agent that it cannot reach.
            if not (known and _exporter(known.fields)):
                return "it is not up, and shows no Exporter URL; bring it up, or remove it from the controller"
            fields = {**known.fields, "status": fields.get("status", "")}
        self._agents[name] = _Agent(row, fields, monotonic())
        return _target(fields)


def _exporter(fields: Fields) -> str:
    text = fields.get("exporter") or fields.get("exporter_url", "")
    return text if ":" in text else ""  # not a placeholder such as N/A


def _target(fields: Fields) -> Listing | str | None:
    if not (text := _exporter(fields)):
        return None
    try:
        url = URL(server_url(text))
    except ValueError:
        return "its Exporter is not of the form http://host:port/path; check the agent's settings"
    labels = {f"__meta_vipu_{name}": value for name, value in fields.items() if value and name != "agent_id"}
    labels |= {"agent_id": fields["agent_id"], "__scheme__": url.scheme}
    labels |= {f"__param_{name}": value for name, value in url.query.items()}
    if url.path != "/":
        labels["__metrics_path__"] = url.path
    if (count := fields.get("num_of_ipus", "")).isascii() and count.isdigit() and count.strip("0"):
        labels["__expected_devices__"] = count
    return Listing((discovered(f"{url.host_subcomponent}:{url.port}", labels),))
