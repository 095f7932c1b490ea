"""Read a row of a `fleet.db` of version 2 as one of version 3. The tables have the same columns."""

from collections.abc import Callable, Mapping
from typing import Any

import orjson

from federator.formats.verdicts import needs_repair
from federator.model.identity import HostKey, relayed_id
from federator.store.rows import Row, encode

Json = dict[str, Any]

# Whose fault a finding was, by the rules of the releases that wrote versions 1 and 2.
_ABOUT_MONITORING = ("exporter_", "host_gone")
_NVIDIA_SUBJECTS = {"94": "hardware", "DCGM_FR_CONTAINED_ERROR": "hardware", "43": "application", "45": "application"}


def convert(row: Row) -> Row:
    """A row that cannot be read is left as it is."""
    if row.table == "ledger" and row.key == "running":
        return Row("progress", "until", row.record)
    if row.table not in _CONVERTERS:
        return row
    try:
        fields = _CONVERTERS[row.table](orjson.loads(row.record or ""))
        is_relayed = row.table == "ledger" and row.time is None and str(row.key).startswith("HostKey(")
        key = relayed_id(HostKey(*fields["host"])) if is_relayed else row.key
    except (ValueError, LookupError, TypeError, AttributeError):
        return row
    return Row(row.table, key, encode(fields), None if row.table == "hosts" else row.time)


def _finding(fields: Json) -> Json:
    kind, action, (_, vendor, *_) = fields["kind"], fields["action"], fields["host"]
    subject = "application" if action == "restart_workload" or kind == "starved" else "hardware"
    if vendor == "nvidia" and not needs_repair(action):
        subject = _NVIDIA_SUBJECTS.get(fields.get("code", ""), subject)
    incident = fields.get("follows") or fields["id"]
    is_hint = kind == "error_code" and fields["severity"] == "info" and fields.get("until_repaired")
    fields = {"incident": incident, "doubt": "age" if is_hint else "", **fields}
    return {"subject": "monitoring" if kind.startswith(_ABOUT_MONITORING) else subject, **fields}


def _host(fields: Json) -> Json:
    """Baselines and peers were all the host's, under each card's number."""
    baselines, peers = fields.pop("baselines", ()), fields.pop("peers", ())

    def owned(number: int) -> Json:
        return {
            "baselines": [[[*at[1:], *key], value] for (at, *key), value in baselines if at[0] == number],
            "peers": [[at[1:], peer] for at, peer in peers if at[0] == number],
        }

    def card(own: Json) -> Json:
        found = {"id": own.pop("card"), **own, **owned(own["number"])}
        if own.get("faults"):
            return found
        # What was on its page at an upgrade from version 1 raised nothing. So it is judged as on a first start.
        judged = [each for each in found["baselines"] if each[0][2] != "ecc_uncorrectable_volatile"]
        return {**found, "codes_unjudged": True, "baselines": judged}

    cards, removed = (list(map(card, fields.pop(name, ()))) for name in ("devices", "removed"))
    kept = {name: value for name, value in fields.items() if name not in ("clues", "due")}
    return {"host": {**kept, **owned(-1), "removed": removed}, "cards": cards}


def _window(fields: Json) -> Json:
    """Its author was whatever name the client gave."""
    planned = fields["maintenance"]
    return {**fields, "maintenance": {**planned, "claimed_author": planned["author"]}}


def _account(fields: Json) -> Json:
    """Its timelines had five totals. Nothing was known to be out of use, and only faulty devices count as lost."""

    def widened(totals: list[int]) -> list[int]:
        return [*totals, 0, totals[-4]]

    def timeline(points: list[int], devices: list[int]) -> Json:
        whole = [number for at in range(0, len(points), 6) for number in widened(points[at : at + 6])]
        return {"points": whole, "devices": widened(devices)}

    return {**fields, "models": {model: timeline(**each) for model, each in fields.get("models", {}).items()}}


_CONVERTERS: Mapping[str, Callable[[Json], Json]] = {
    "hosts": _host,
    "findings": lambda fields: {**fields, "finding": _finding(fields["finding"])},
    "jobs": lambda fields: {**fields, "findings": list(map(_finding, fields.get("findings", ())))},
    "maintenance": _window,
    "ledger": _account,
}
CHANGED_TABLES = tuple(_CONVERTERS)
