"""Find the targets that may have cards and have shown none, so that a report does not pass over them in silence."""

from collections.abc import Collection

from federator.inputs.past import queries
from federator.inputs.past.series import LabelSets, Origin, Series
from federator.inputs.past.store import Store
from federator.inputs.past.survey import Survey

_LEAST_SHARE = 0.25  # of a job's targets that answer, for it to be a job of accelerators' exporters


async def never_shown(store: Store, found: Survey, shown: Collection[Origin], start: float, end: float) -> list[str]:
    """The `instance` of each such target that was being scraped between the times. `shown` are all the others."""
    sets, by_job = LabelSets(found.metrics), dict[str, dict[Origin, Series]]()
    for jobs in queries.in_parts("job", (dict(each)["job"] for each in shown)):
        ups = await store.raw(queries.selector(["up"], jobs), start, end)
        for each in sets.series(each for each in ups if found.match.takes_whole(each.labels)):
            by_job.setdefault(each.of.labels.get("job", ""), {})[each.of.origin] = each
    missing: list[Series] = []
    for targets in by_job.values():
        others = [each for origin, each in targets.items() if origin not in shown]
        ours = max(1, len(targets) - len(others))
        if ours >= _LEAST_SHARE * (ours + sum(each.values.any() for each in others)):
            missing += others
    return sorted({each.of.labels.get("instance", "") for each in missing})
