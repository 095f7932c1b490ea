"""The cards to return to their vendor, with what the vendor will ask for."""

from collections.abc import Container, Iterable, Sequence

from federator.formats.verdicts import SEVERITIES
from federator.model.findings import REPEAT_OFFENDER, Finding
from federator.model.incidents import incidents
from federator.reports.catalog import Row, Tables
from federator.reports.period import Period, stamp
from federator.steps import Steps


def reasons_to_replace(findings: Iterable[Finding]) -> list[Finding]:
    """Return the gravest of these findings that calls for replacing each card, the earliest first."""
    own = (each for each in findings if each.action == "replace" and each.card and each.severity != "info")
    ordered = sorted(own, key=lambda each: (each.is_open, -SEVERITIES.index(each.severity), -each.since))
    return sorted({each.card: each for each in ordered}.values(), key=lambda each: each.since)


def rma(findings: Iterable[Finding], installed: Container[str], period: Period) -> Steps[Tables]:
    """List the cards that are to be replaced, and those that were taken out for it in the period.

    `installed` has the cards that are in some host now. One of them whose finding has ended was cleared, and stays.
    """
    by_card: dict[str, list[Finding]] = {}
    for each in {each.id: each for each in findings if each.card and each.since <= period.until}.values():
        by_card.setdefault(each.card, []).append(each)
        yield
    due = (
        each
        for own in by_card.values()
        for each in own
        if each.ended is None or (each.card not in installed and each.ended >= period.since and not each.cleared)
    )
    return {"card": [_row(each, by_card[each.card]) for each in reasons_to_replace(due)]}


def _row(reason: Finding, history: Sequence[Finding]) -> Row:
    faults = sorted((each for each in history if each.needs_repair), key=lambda each: each.since)
    return {
        "host": reason.host.name,
        "vendor": reason.host.vendor,
        "cluster": reason.host.cluster,
        **reason.identity._asdict(),
        "state": "installed" if reason.is_open else "removed",
        "finding": reason.kind,
        "since": stamp(reason.since),
        "removed": stamp(reason.ended),
        "incidents": len(incidents(each for each in faults if each.kind != REPEAT_OFFENDER)),
        "codes": " ".join(dict.fromkeys(code for each in faults for code in (each.code, *each.folded) if code)),
        "evidence": reason.evidence,
        "history": "; ".join(f"{stamp(each.since)} {each.evidence}" for each in faults),
    }
