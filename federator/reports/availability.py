"""Device hours by state, for each host and for each model."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from federator.model.accounts import Account
from federator.model.identity import HostKey
from federator.model.timeline import ByState, Spare
from federator.reports.catalog import Row, Tables
from federator.reports.period import Period, hours
from federator.steps import Steps


class _Seconds(NamedTuple):
    by_state: ByState
    spare: Spare


def _sum(parts: Sequence[_Seconds]) -> _Seconds:
    by_state, spare = (map(sum, zip(*each, strict=True)) for each in zip(*parts, strict=True))
    return _Seconds(ByState(*by_state), Spare(*spare))


def _figures(seconds: _Seconds) -> Row:
    by_state, spare = seconds
    return {
        **{f"{state}_hours": hours(each) for state, each in by_state._asdict().items()},
        "unallocated_hours": hours(spare.unallocated) if spare.known else None,
        "availability": round(by_state.healthy / by_state.total, 6),
    }


def first_record(accounts: Iterable[Account]) -> float | None:
    """When federator began to keep these."""
    return min((each.start for account in accounts for each in account.models.values()), default=None)


def availability(accounts: Iterable[Account], period: Period) -> Steps[Tables]:
    """The hosts with the most time lost come first."""
    parts: dict[tuple[HostKey, str], list[_Seconds]] = {}
    for account in accounts:
        for model, timeline in account.models.items():
            if (seconds := ByState(*timeline.seconds(*period))).total:
                spare = Spare(*account.spare[model].seconds(*period)) if model in account.spare else Spare()
                parts.setdefault((account.host, model), []).append(_Seconds(seconds, spare))
        yield
    hosts = {key: _sum(own) for key, own in parts.items()}
    by_host: list[Row] = []
    models: dict[tuple[str, str], list[_Seconds]] = {}
    for (host, model), own in sorted(hosts.items(), key=lambda item: (-item[1].by_state.host_down, item[0])):
        models.setdefault((host.vendor, model), []).append(own)
        about = {"host": host.name, "vendor": host.vendor, "cluster": host.cluster, "model": model}
        by_host.append(about | _figures(own))
        yield
    by_model = [
        {"vendor": vendor, "model": model, "hosts": len(each), **_figures(_sum(each))}
        for (vendor, model), each in sorted(models.items())
    ]
    return {"host": by_host, "model": by_model}
