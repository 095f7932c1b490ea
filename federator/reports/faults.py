"""Hardware faults, for each card and for each kind."""

from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean

from federator.model.findings import Finding
from federator.model.incidents import incidents
from federator.reports.catalog import Row, Tables
from federator.reports.period import Period, hours, stamp
from federator.steps import Steps


def faults(findings: Iterable[Finding], period: Period) -> Steps[Tables]:
    """Count the incidents that were open in the period. Of two findings with one id, the later one counts."""
    cards: dict[Hashable, list[Finding]] = {}
    kinds: dict[Hashable, list[Finding]] = {}
    for incident in incidents(each for each in {each.id: each for each in findings}.values() if each.needs_repair):
        each = incident.as_one()
        if each.since <= period.until and (each.ended is None or each.ended >= period.since):
            cards.setdefault((_part(each), each.kind, each.code, each.link), []).append(each)
            kinds.setdefault((each.kind, each.code, each.host.vendor, each.identity.model), []).append(each)
        yield
    tables: Tables = {"card": [], "kind": []}
    for alike in sorted(cards.values(), key=_worst_first):
        tables["card"].append(_of_card(alike))
        yield
    for alike in sorted(kinds.values(), key=_worst_first):
        hosts, parts = {each.host for each in alike}, {_part(each) for each in alike if each.card}
        tables["kind"].append({**_of_kind(alike), "hosts": len(hosts), "cards": len(parts)})
        yield
    return tables


def _part(finding: Finding) -> Hashable:
    """A card that can be told from all others keeps its faults when it moves."""
    is_unique = finding.card and (finding.identity.uuid or finding.identity.serial)
    return finding.card if is_unique else (finding.host, finding.card, finding.identity.device)


def _worst_first(alike: Sequence[Finding]) -> tuple[int, float]:
    return -len(alike), -alike[-1].since


def _of_kind(alike: Sequence[Finding]) -> Row:
    latest = alike[-1]
    repairs = [each.ended - each.since for each in alike if each.ended is not None and each.ending != "unwatched"]
    return {
        "finding": latest.kind,
        "code": latest.code,
        "vendor": latest.host.vendor,
        "model": latest.identity.model,
        "faults": len(alike),
        "open": sum(each.is_open for each in alike),
        "mean_repair_hours": hours(fmean(repairs)) if repairs else None,
    }


def _of_card(alike: Sequence[Finding]) -> Row:
    """The details are those of the latest."""
    latest = alike[-1]
    return {
        "host": latest.host.name,
        "cluster": latest.host.cluster,
        **latest.identity._asdict(),
        **_of_kind(alike),
        **{name: getattr(latest, name) for name in ("link", "severity", "action", "summary", "evidence")},
        "occurrences": sum(each.count for each in alike),
        "first": stamp(alike[0].since),
        "last": stamp(max(each.last for each in alike)),
        "workloads": ", ".join(dict.fromkeys(str(workload) for each in alike for workload in each.workloads)),
    }
