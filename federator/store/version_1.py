"""Read a `fleet.db` of version 1 as rows of version 3.

hosts(name, vendor, record)    the record is JSON, with the host's devices, links, baselines and findings
events(id, time, host, event, message, details)
senders(name)
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from federator.config.check_files import builtin_checks
from federator.model.findings import Event, Finding, StoredFinding
from federator.model.identity import ConfigDigest, HostKey, Identity, SourceId, bus, finding_id, id_of, unique_names
from federator.model.records import BaselineKey, CardRecord, HostRecord, Peer, ShownBy, StoredHost
from federator.profiles.devices import Workload, real
from federator.store.rows import Row, encode

Json = dict[str, Any]

DROP = tuple(f"DROP TABLE {table}" for table in ("hosts", "events", "senders"))


def convert(connection: sqlite3.Connection) -> Iterator[Row]:
    cards: dict[tuple[str, ...], str] = {}
    clusters: dict[tuple[str, str], str] = {}
    for (text,) in connection.execute("SELECT record FROM hosts").fetchall():
        fields = orjson.loads(text)
        host = (stored := _host(fields)).host
        clusters[host.key[:2]] = host.key.cluster
        cards |= {(*host.key[:2], *each.identity[:3]): each.id for each in stored.cards}
        yield Row("hosts", host.id, encode(stored))
        for finding in (_finding(stored, each) for each in fields["findings"]):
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


def _host(fields: Json) -> StoredHost:
    key = HostKey(fields["name"], fields["vendor"], fields["labels"].get("cluster", ""))
    number = id_of(*key, 0)
    baselines, peers = _baselines(fields), defaultdict[int, list[tuple[tuple[str, str], Peer]]](list)
    for text, link in fields["links"].items():
        if any(peer := Peer(link["peer"], link["peer_port"])):
            owner, device, part = _place(*text.split(" ", 1))
            peers[owner].append(((device, part), peer))
    identities = [
        Identity(
            each["index"], real(each["uuid"]), real(each["serial"]), real(each["bus_id"]), each["model"], each["driver"]
        )
        for each in fields["devices"]
    ]
    cards = tuple(
        CardRecord(
            name or f"{number}/{each['number']}",
            each["number"],
            identity,
            shown_by=_shown_by(each["sources"]),
            baselines=tuple(baselines[each["number"]].items()),
            peers=tuple(peers[each["number"]]),
            error_code=each["code"],
            codes_unjudged=True,
            **{same: each[same] for same in ("lost_since", "retired", "error_events")},
        )
        for each, identity, name in zip(fields["devices"], identities, unique_names(identities), strict=True)
    )
    same = {name: fields[name] for name in ("labels", "next_number", "tells_allocation", "gone_since", "retired")}
    own: Json = {"baselines": tuple(baselines[-1].items()), "peers": tuple(peers[-1])}
    return StoredHost(HostRecord(number, key, shown_by=_shown_by(fields["sources"]), **own, **same), cards)


def _baselines(fields: Json) -> Mapping[int, dict[BaselineKey, float]]:
    """By the number of their card, which is -1 for the host's own."""
    found: defaultdict[int, dict[BaselineKey, float]] = defaultdict(dict)
    for text, link in fields["links"].items():
        if link["was_up"]:
            owner, device, part = _place(*text.split(" ", 1))
            found[owner][BaselineKey(device, part, "link_up")] = 1.0
    buses = {each["number"]: bus(real(each["bus_id"])) for each in fields["devices"]}
    for text, count in fields["baselines"].items():
        about, signature, slot = text.rsplit(" ", 2)
        owner, device, part = _place(*about.split(" ", 1))
        if not slot or bus(slot) == buses.get(owner):
            # A count that restarts with the driver gets no baseline, so it is judged as on a first start.
            name = "link_uncorrected_errors" if part else "ecc_uncorrectable"
            found[owner][BaselineKey(device, part, name, signature)] = float(count)
    return found


def _place(owner: str, part: str) -> tuple[int, str, str]:
    return (-1, owner.removeprefix("index:"), part) if owner.startswith("index:") else (int(owner), "", part)


def _finding(stored: StoredHost, fields: Json) -> Finding:
    host, kind, since, ended = stored.host, fields["kind"], fields["since"], fields["ended"]
    check = builtin_checks().get(kind)
    card = next((each.id for each in stored.cards if each.number == fields["record"]), "")
    workloads = Workload.named(", ".join(fields["workloads"]))
    # Version 1 ended these after a while, though nobody had seen a repair.
    is_unrepaired = bool(check and check.until == "repaired" and fields["severity"] == "critical")
    last, ended = since if ended is None else ended, None if is_unrepaired else ended
    return Finding(
        id=finding_id(host.id, fields),
        kind=kind,
        severity=fields["severity"],
        action=check.action if check else "inspect",
        summary=check.summary if check else "",
        evidence=fields["evidence"],
        advice=check.advice if check else "",
        host=host.key,
        since=since,
        last=last,
        until_repaired=is_unrepaired,
        subject=(check and check.subject) or "hardware",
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
