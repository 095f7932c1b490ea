"""Turn a device's error codes into occurrences.

A page may show codes in four ways: a gauge that stays latched at the last one, a count for each code, a count for each
in a sliding window, and a list of those that are active. The gauge alone can hide one code behind the next.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from federator.config.error_codes import ErrorCode, ErrorCodes
from federator.config.fleet import FleetConfig
from federator.core.checks.figures import Figures
from federator.core.checks.results import CodeResult
from federator.core.readings.table import Table
from federator.core.state.host import Card, Condition, Host
from federator.formats.verdicts import Severity, needs_repair
from federator.model.findings import FindingKey
from federator.model.records import BaselineKey

KIND = "error_code"
GAUGE, COUNT, RECENT, ACTIVE = "error_code", "error_count", "error_recent", "error_active"
PER_CODE = (COUNT, RECENT, ACTIVE)
_CODES_KEPT = 1024


class _Described(NamedTuple):
    """All that follows from a code's number."""

    code: ErrorCode
    evidence: str
    summary: str
    lasting: bool
    overridden: bool  # the config has set its severity


class ErrorCodeCheck:
    def __init__(self, config: FleetConfig, table: Table) -> None:
        self._config = config
        self._table = table
        self._described: dict[tuple[int, str, int], tuple[ErrorCodes, _Described]] = {}
        table.blocks["device"].column(GAUGE)  # a healthy device may have no row for it, and must still be seen once

    def run(self, figures: Mapping[str, Figures], now: float) -> list[CodeResult]:
        changed: dict[tuple[Host, int], None] = {}
        for scope, names in (("device", (GAUGE,)), ("code", PER_CODE)):
            for name in names if scope in figures else ():
                block = figures[scope].block
                changed.update(
                    {
                        (block.owners[row], block.places[row].number): None
                        for row, _ in figures[scope].changed(name, "codes")
                    }
                )
        dialects = {host: _dialects(host) for host in {host for host, _ in changed}}
        cards = ((host, card) for host, number in changed if (card := host.card_at(number)))
        return [self._read(host, card, dialects[host][card], now) for host, card in cards if card in dialects[host]]

    def _read(self, host: Host, card: Card, codes: ErrorCodes, now: float) -> CodeResult:
        record, gone_since = card.record, card.code_gone_since
        is_judged = card.tunings[KIND].enabled
        first_sight, last = record.error_code is None, record.error_code or 0
        counts = dict(self._counts(host, card))
        before = {key: count for key, count in record.baselines if key.reading in PER_CODE}
        new: dict[int, int] = {}
        for key, count in counts.items():
            old = before.get(key, 0)
            if count > old or (count < old and key.reading == COUNT):  # the exporter restarted, and it came again
                new[int(key.part)] = max(new.get(int(key.part), 0), round(count - old * (count > old)))
        shown = self._table.blocks["device"].get(GAUGE, card.row)
        if shown and shown != last:
            new[int(shown)] = new.get(int(shown)) or 1
        still_shown = shown or any(key.reading != RECENT for key in counts)
        was_shown = last or any(key.reading != RECENT for key in before)
        if still_shown or (was_shown and gone_since is None):
            # A page may leave a row out for a moment, but a 0 is the exporter's own word.
            gone_since = None if still_shown else now - self._config.lost_after * (shown == 0)
        if first_sight or counts != before or (shown is not None and shown != last):
            others = [each for each in record.baselines if each[0].reading not in PER_CODE]
            record = replace(
                record,
                error_code=last if shown is None else shown,
                error_events=record.error_events + (0 if first_sight else sum(new.values())),
                baselines=record.baselines if counts == before else (*others, *counts.items()),
            )
        standing = {int(shown or 0), *(int(key.part) for key in counts)} - {0, *new} if record.codes_unjudged else set()
        if (is_unjudged := not is_judged and (record.codes_unjudged or bool(new))) != record.codes_unjudged:
            record = replace(record, codes_unjudged=is_unjudged)
        live = {int(key.part) for key in counts if key.reading != COUNT}
        occurrences = [
            found._replace(times=times) if times > 1 else found
            for code, times in (new | dict.fromkeys(standing, 1)).items()
            for is_old in [code in standing or (first_sight and code not in live)]
            if (found := self._occurrence(host, card, codes, code, now, old=is_old))
        ]
        return CodeResult(host, card, record, gone_since, occurrences)

    def _counts(self, host: Host, card: Card) -> Iterator[tuple[BaselineKey, float]]:
        block = self._table.block("code")
        for place, row in host.rows.by_place("code").items():
            for name in PER_CODE if place.number == card.record.number else ():
                if (value := block.get(name, row)) and (code := code_shown(name, place.part, value)) is not None:
                    part = place.part if _is_code(place.part) else str(code)
                    yield BaselineKey("", part, name), 1 if name == ACTIVE else value

    def _occurrence(
        self, host: Host, card: Card, codes: ErrorCodes, number: int, now: float, *, old: bool
    ) -> Condition | None:
        """An `old` code was there when the card was first seen. If the card shows life, it may be long repaired."""
        code, evidence, summary, lasting, overridden = self._describe(codes, host.record.key.vendor, number)
        key, entry = FindingKey(KIND, card.record.id, "", "", code.text), codes.entry(number)
        if entry and entry.defers_to and self._table.blocks["device"].get(entry.defers_to, card.row) is not None:
            code, lasting = code._replace(severity="info", action="none"), False
        known = host.findings.get(key)
        if old and (not lasting or (known and known.is_open and known.until_repaired and known.severity != "info")):
            return None
        if old and (card.is_present or code.severity != "critical"):
            evidence += "; it was there when the card was first seen, so its age is unknown"
            severity: Severity = "warning" if code.severity == "critical" else "info"
            return Condition(key, now, evidence, 0, severity, code.action, summary, True, doubt="age", overridden=True)
        if code.follows and not self._sees_every_code(host, card):
            evidence += f"; {_hidden(code)}"
        found = Condition(key, now, evidence, 0, code.severity, code.action, summary, lasting, overridden=overridden)
        return found._replace(doubt="cause") if code.follows and not needs_repair(code.action) else found

    def _describe(self, codes: ErrorCodes, vendor: str, number: int) -> _Described:
        """Kept, since in a storm thousands of cards report one code. An entry holds its table, so the id stays good."""
        if known := self._described.get(which := (id(codes), vendor, number)):
            return known[1]
        code = self._config.overridden(vendor, codes.describe(number))
        override = self._config.error_codes.get((vendor, code.text))
        evidence = f"{codes.name} {code.text}: {code.meaning or 'a code that federator does not know'}"
        # A code that nobody has described may be harmless, so it must not keep a card out of service for good.
        lasting = needs_repair(code.action) and (bool(code.meaning) or bool(override) or code.severity == "critical")
        described = _Described(code, evidence, f"reported {evidence}", lasting, bool(override and override.severity))
        if len(self._described) >= _CODES_KEPT:
            self._described.clear()
        self._described[which] = codes, described
        return described

    def _sees_every_code(self, host: Host, card: Card) -> bool:
        return any(place.number == card.record.number for place in host.rows.places.get("code", ()))


def code_shown(reading: str, part: str, value: float) -> int | None:
    """Return the code that one value of a reading shows. It is in the row's label, or is the value itself."""
    if not value:
        return None
    if reading != GAUGE and _is_code(part):
        return int(part)
    return int(value) if reading in (GAUGE, ACTIVE) else None


def _is_code(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 16


def _hidden(code: ErrorCode) -> str:
    return f"{code.text} often follows another code, which this page would not show, so look in the kernel log"


def _dialects(host: Host) -> dict[Card, ErrorCodes]:
    """For each device, that of the best target that shows it now and can read error codes."""
    found: dict[Card, ErrorCodes] = {}
    for source in sorted(host.sources, key=lambda each: each.rank):
        if source.bound and source.bound.profile.has_error_codes:
            found = dict.fromkeys((card for _, card in host.shown_by(source)), source.bound.profile.error_codes) | found
    return found
