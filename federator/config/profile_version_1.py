"""Turn a profile file of version 1 into one of version 2. The two differ only in how they judge error codes."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from federator.config.fields import Section
from federator.config.problems import ConfigFile
from federator.formats.readings import READINGS

_NEWER = "version 1 does not have it; write version: 2"
_JUDGING_KEYS = ("like", "format", "codes", "unlisted")  # they would contradict the converted codes


class _ErrorCodes(Section):
    name: str | None = None
    absent_when_healthy: bool = False
    from_applications: frozenset[int] = frozenset()
    meanings: Mapping[int, str] = Field(default_factory=dict)


def as_version_2(file: ConfigFile) -> Any:
    """The file's keys. In version 1, every code is critical unless applications cause it."""
    data = file.document.data
    if not isinstance(data, dict) or data.get("version") != "1":
        return data
    if data.get("like"):
        file.report(("like",), _NEWER)
    if isinstance(section := data.get("error_codes"), dict):
        for key in _JUDGING_KEYS:
            if section.get(key) is not None:
                file.report(("error_codes", key), _NEWER)
        section = {key: value for key, value in section.items() if key not in _JUDGING_KEYS}
    old = file.section(_ErrorCodes, section, ("error_codes",)) or _ErrorCodes()
    possible = READINGS["error_code"]
    codes = {
        str(code): {
            "meaning": old.meanings.get(code, ""),
            "severity": "warning" if code in old.from_applications else "critical",
            "action": "restart_workload" if code in old.from_applications else "inspect",
        }
        for code in old.meanings.keys() | old.from_applications
        if possible.low <= code <= possible.high  # version 1 takes any number, though no other is ever read
    }
    kept = old.model_dump(include={"name", "absent_when_healthy"})
    return {**data, "version": "2", "error_codes": {**kept, "codes": codes, "unlisted": "critical"}}
