"""Read a `fleet.db` of version 1 as rows of version 2.

hosts(name, vendor, record)    the record is JSON, with the host's devices, links, baselines and findings
events(id, time, host, event, message, details)
senders(name)
"""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
from xxhash import xxh3_64_hexdigest

from federator.config.check_files import builtin_checks
from federator.core.findings.journal import StoredFinding
from federator.core.inventory.hosts import host_id
from federator.core.inventory.identity import unique_names
from federator.core.inventory.records import BaselineKey, DeviceRecord, HostRecord, Peer, ShownBy
from federator.core.readings.table import Place
from federator.model.findings import Event, Finding
from federator.model.identity import ConfigDigest, HostKey, Identity, SourceId, bus
from federator.profiles.devices import Workload, real
from federator.store.rows import Row, encode
from federator.system.files import replace_file

Json = dict[str, Any]

DROP = tuple(f"DROP TABLE {table}" for table in ("hosts", "events", "senders"))


def keep_copy(path: Path) -> None:
    """So that the release before can be run again. The directory's lock keeps the file still meanwhile."""
    replace_file(path.with_name(path.name + ".v1"), path.read_bytes(), path.stat().st_mode & 0o777)


def convert(connection: sqlite3.Connection) -> Iterator[Row]:
    cards: dict[tuple[str, ...], str] = {}
    clusters: dict[tuple[str, str], str] = {}
    for (text,) in connection.execute("SELECT record FROM hosts").fetchall():
        fields = orjson.loads(text)
        host = _host(fields)
        clusters[host.key[:2]] = host.key.cluster
        cards |= {(*host.key[:2], *each.identity[:3]): each.card for each in host.devices}
        yield Row("hosts", host.id, encode(host))
        for finding in (_finding(host, each) for each in fields["findings"]):
            yield Row("findings", finding.id, encode(StoredFinding(host.id, finding)))
    for number, time, name, event, message, text in connection.execute("SELECT * FROM events ORDER BY id").fetchall():
        details = orjson.loads(text)
        identity, vendor = _identity(details), details.get("vendor", "")
        card = cards.get((name, vendor, *identity[:3]), real(identity.uuid))
        named = {key: details.get(key, "") for key in ("finding", "severity", "link", "code")}
        key = HostKey(name, vendor, clusters.get((name, vendor), ""))
        more = {"workloads": Workload.named(details.get("workload", "")), "duration": details.get("duration")}
        yield Row("events", number, encode(Event(number, time, key, event, message, card, identity, **named, **more)))
    for (name,) in connection.execute("SELECT name FROM senders").fetchall():
        yield Row("senders", name, "{}")


def _identity(labels: Json) -> Identity:
    return Identity(*(labels.get(name, "") for name in Identity._fields))


def _source(text: str) -> SourceId:
    return SourceId(*text.rsplit("\n", 2))


def _shown_by(sources: Json) -> ShownBy:
    return tuple((_source(source), ConfigDigest(*digest.split(":"))) for source, digest in sources.items())


def _host(fields: Json) -> HostRecord:
    key = HostKey(fields["name"], fields["vendor"], fields["labels"].get("cluster", ""))
    host = HostRecord(host_id(key, 0), key, fields["labels"], next_number=fields["next_number"])
    host.shown_by, host.tells_allocation = _shown_by(fields["sources"]), fields["tells_allocation"]
    host.gone_since, host.retired = fields["gone_since"], fields["retired"]
    identities = [
        Identity(
            each["index"], real(each["uuid"]), real(each["serial"]), real(each["bus_id"]), each["model"], each["driver"]
        )
        for each in fields["devices"]
    ]
    for each, identity, name in zip(fields["devices"], identities, unique_names(identities), strict=True):
        device = DeviceRecord(name or f"{host.id}/{each['number']}", each["number"], identity)
        device.shown_by, device.lost_since, device.retired = (
            _shown_by(each["sources"]),
            each["lost_since"],
            each["retired"],
        )
        device.error_code, device.error_events = each["code"], each["error_events"]
        host.devices.append(device)
    for text, link in fields["links"].items():
        place = _place(*text.split(" ", 1))
        if link["was_up"]:
            host.baselines[BaselineKey(place, "link_up", "")] = 1
        if link["peer"] or link["peer_port"]:
            host.peers[place] = Peer(link["peer"], link["peer_port"])
    buses = {each.number: bus(each.identity.bus_id) for each in host.devices}
    for text, count in fields["baselines"].items():
        about, signature, slot = text.rsplit(" ", 2)
        place = _place(*about.split(" ", 1))
        if not slot or bus(slot) == buses.get(place.number):
            # Version 1 had one counter of each kind. The signature tells which of today's it was.
            names = ("link_uncorrected_errors",) if place.part else ("ecc_uncorrectable", "ecc_uncorrectable_volatile")
            host.baselines.update({BaselineKey(place, name, signature): float(count) for name in names})
    return host


def _place(owner: str, part: str) -> Place:
    return (
        Place(device=owner.removeprefix("index:"), part=part)
        if owner.startswith("index:")
        else Place(int(owner), "", part)
    )


def _finding(host: HostRecord, fields: Json) -> Finding:
    kind, since, ended = fields["kind"], fields["since"], fields["ended"]
    check = builtin_checks().get(kind)
    card = next((each.card for each in host.devices if each.number == fields["record"]), "")
    workloads = Workload.named(", ".join(fields["workloads"]))
    return Finding(
        id=xxh3_64_hexdigest(ascii((host.id, fields)).encode())[:12],
        kind=kind,
        severity=fields["severity"],
        action=check.action if check else "inspect",
        summary=check.summary if check else "",
        evidence=fields["evidence"],
        advice=check.advice if check else "",
        host=host.key,
        since=since,
        last=since if ended is None else ended,
        card=card,
        identity=_identity(fields["device"]),
        link=fields["link"],
        code=fields["code"],
        source=_source(fields["source"]) if fields["source"] else None,
        workloads=workloads,
        first_hit=len(workloads),
        ended=ended,
        ending=None if ended is None else "stopped",
    )
