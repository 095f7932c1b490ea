"""What `federator monitoring` writes for the lab, each file at its place in the checkout, and the reference."""

from io import StringIO

from ruamel.yaml import YAML

from federator.config.fleet import FleetConfig
from federator.monitoring.files import ALERTMANAGER, COUNTERS, RUNBOOK, Site, generate
from tools.generated import commands, keys, reference

_NOTE = "Written by `make monitoring` from {}. Make changes there."


def generated() -> dict[str, str]:
    """By path in the checkout."""
    config = FleetConfig()
    files = {name: text for name, text in generate(Site(), config).items() if not name.startswith(COUNTERS)}
    pages = {
        RUNBOOK: (files.pop(RUNBOOK), "federator/core/checks/builtin.yaml and federator/monitoring"),
        "reference/findings.md": (reference.findings(config), "federator/core/checks/builtin.yaml"),
        "reference/error-codes.md": (reference.error_codes(config), "federator/profiles/dialects"),
        "reference/readings.md": (reference.readings(config), "federator/formats/readings.py"),
        "reference/simulated-faults.md": (reference.simulated_faults(), "federator/lab/kinds.py"),
        "reference/commands.md": (commands.commands(), "federator/cli and tools/generated/commands.py"),
        "reference/config-keys.md": (keys.config(), "federator/config"),
        "reference/web-config-keys.md": (keys.web_config(), "federator/config/web.py"),
        "reference/check-keys.md": (keys.check_file(), "federator/config/check.py"),
        "reference/profile-keys.md": (keys.profile_file(), "federator/config/profile.py"),
    }
    files[ALERTMANAGER] = _for_the_lab(files[ALERTMANAGER])
    return {
        **{f"deploy/{name}": text for name, text in files.items()},
        **{f"docs/{name}": f"{text}\n<!-- {_NOTE.format(source)} -->\n" for name, (text, source) in pages.items()},
    }


def _for_the_lab(alertmanager: str) -> str:
    """The real routes, with waits short enough to watch. The simulator logs what the receivers get."""
    yaml, text = YAML(typ="safe"), StringIO()
    config = yaml.load(alertmanager)
    config["route"] |= {"group_wait": "5s", "group_interval": "15s"}
    config["receivers"][1:] = [
        {"name": each["name"], "webhook_configs": [{"url": "http://fleet:9499/pager"}]}
        for each in config["receivers"][1:]
    ]
    yaml.default_flow_style = False
    yaml.dump(config, text)
    note = _NOTE.format("federator/monitoring/alertmanager.yml")
    return f"# {note}\n# This is the lab's. `federator monitoring` writes one for a real fleet.\n{text.getvalue()}"
