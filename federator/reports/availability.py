"""Device hours by state, for each host and for each model."""

from collections.abc import Iterable

from federator.model.accounts import Account
from federator.model.identity import HostKey
from federator.model.timeline import ByState
from federator.reports.catalog import Row, Tables
from federator.reports.period import Period, hours
from federator.steps import Steps


def _sum(parts: Iterable[ByState]) -> ByState:
    return ByState(*map(sum, zip(*parts, strict=True)))


def _figures(seconds: ByState) -> Row:
    total = seconds.all_unseen().unseen
    by_state = {f"{state}_hours": hours(each) for state, each in seconds._asdict().items()}
    return {**by_state, "availability": round(seconds.healthy / total, 6)}


def availability(accounts: Iterable[Account], period: Period) -> Steps[Tables]:
    """The hosts with the most time lost come first."""
    hosts: dict[tuple[HostKey, str], ByState] = {}
    for account in accounts:
        for model, timeline in account.models.items():
            if (seconds := timeline.seconds(period.since, round(period.now))).all_unseen().unseen:
                hosts[account.host, model] = _sum([seconds, hosts.get((account.host, model), ByState())])
        yield
    by_host: list[Row] = []
    models: dict[tuple[str, str], list[ByState]] = {}
    for (host, model), seconds in sorted(hosts.items(), key=lambda item: (-item[1].host_down, item[0])):
        models.setdefault((host.vendor, model), []).append(seconds)
        about = {"host": host.name, "vendor": host.vendor, "cluster": host.cluster, "model": model}
        by_host.append(about | _figures(seconds))
        yield
    by_model = [
        {"vendor": vendor, "model": model, "hosts": len(each), **_figures(_sum(each))}
        for (vendor, model), each in sorted(models.items())
    ]
    return {"host": by_host, "model": by_model}
