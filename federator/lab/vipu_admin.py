"""A simulated `vipu-admin`, which knows the agents in the simulated controller's list file.

    python -m federator.lab.vipu_admin --agents lab/vipu-agents.json list agents

The layout of `get agent` follows Graphcore's guide. That of `list agents` is a guess, after its sibling lists.
An entry with the label `__status__: Down` is an agent that is down.
"""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from federator.formats.text import align

_IPUS = 4
_LISTED = ("Agent ID", "Host", "Port", "Status", "Exporter")


def _table(rows: Sequence[Sequence[str]], *, header: bool) -> str:
    columns = list(zip(*rows, strict=True))
    lines = [" " + line for line in align(columns, gap=" | ")]
    rule = "-" * sum(max(map(len, cells)) + 3 for cells in columns)
    return "\n".join([rule, lines[0], *[rule] * header, *lines[1:]]) + "\n"


def read_agents(text: str) -> dict[str, dict[str, str]]:
    """Each agent's fields, by its id."""
    return {
        group["labels"]["agent_id"]: {
            "Agent ID": group["labels"]["agent_id"],
            "Host": group["labels"].get("host") or target.partition("/")[0].rpartition(":")[0],
            "Port": "8080",
            "Status": group["labels"].get("__status__", "Up"),
            "Exporter": f"http://{target}",
            "Platform": "ipum-p2",
            "Manufacturer": "Graphcore",
            "Num of IPUs": str(_IPUS),
        }
        for group in json.loads(text)
        for target in group["targets"]
    }


def list_agents(agents: Mapping[str, Mapping[str, str]]) -> str:
    return _table([_LISTED, *([agent[name] for name in _LISTED] for agent in agents.values())], header=True)


def get_agent(agent: Mapping[str, str]) -> str:
    ipus = [(str(n), f"{_IPUS - n:04}:01:00.0", str(n), "2 (ipu2)", "1472") for n in range(_IPUS)]
    columns = ("IPU", "PCI", "Device", "Architecture", "Num Tiles")
    return _table(list(agent.items()), header=False) + _table([columns, *ipus], header=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="vipu-admin", description="A simulated vipu-admin.")
    parser.add_argument("--agents", type=Path, default="lab/vipu-agents.json", help="the controller's list file")
    parser.add_argument("--api-host", help="accepted, and not used")
    parser.add_argument("words", nargs="+", metavar="COMMAND", help="'list agents' or 'get agent ID'")
    options = parser.parse_intermixed_args()
    try:
        agents = read_agents(options.agents.read_text(encoding="utf-8"))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        sys.exit(f"cannot read the agents in {options.agents}; start 'federator simulate', or set --agents")
    match options.words:
        case ["list", "agents"]:
            sys.stdout.write(list_agents(agents))
        case ["get", "agent", name] if name in agents:
            sys.stdout.write(get_agent(agents[name]))
        case ["get", "agent", name]:
            sys.exit(f"there is no agent {name!r}")
        case _:
            parser.error("only 'list agents' and 'get agent ID' are simulated")


if __name__ == "__main__":
    main()
