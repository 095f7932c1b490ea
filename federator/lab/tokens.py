"""The tokens of a simulated site. They are made at its first start, so that no two labs have the same."""

import secrets
from pathlib import Path

from federator.system.files import replace_file

# In the compose lab, Prometheus runs as another user, who is given the simulator's group.
_MODES = {"nodes": 0o600, "prometheus": 0o640, "telegraf": 0o600, "people": 0o600}


def make_tokens(directory: Path) -> dict[str, str]:
    """Write the tokens that the directory lacks, and return all of them by name. Raises OSError."""
    for name, mode in _MODES.items():
        if not (directory / name).exists():
            replace_file(directory / name, secrets.token_hex(32).encode() + b"\n", mode)
    return {name: (directory / name).read_text(errors="replace").strip() for name in _MODES}
