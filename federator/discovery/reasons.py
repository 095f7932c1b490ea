"""Why each discovered target is kept, dropped or refused, as lines for a person. No I/O."""

from collections import Counter
from collections.abc import Iterator

from federator.discovery.catalog import Catalog, Outcome
from federator.formats.labels import format_labels
from federator.formats.target_lists import Discovered, without_secrets
from federator.relabel.rules import relabel
from federator.relabel.targets import Dropped, Refused, Target, TargetSettings, initial_labels


def explain_catalog(catalog: Catalog) -> Iterator[str]:
    counts = Counter(type(outcome) for _, outcome in catalog.entries())
    totals = f"{counts[Target]} kept, {counts[Dropped]} dropped, {counts[Refused]} refused"
    yield f"job {catalog.job.name}, source {catalog.source}: {totals}"
    for origin, why in catalog.failures.items():
        yield f"  failed: {why}" if origin == catalog.source else f"  failed: {origin}: {why}"
    for origin, why in catalog.skipped:
        if not why.startswith("target '"):  # a refused target has its own lines
            yield f"  {origin}: skipped {why}"
    for found, outcome in catalog.entries():
        yield from _entry(found, outcome, catalog.job.targets)


def _entry(found: Discovered, outcome: Outcome, settings: TargetSettings) -> Iterator[str]:
    if isinstance(outcome, Target):
        yield f"  kept {outcome.scheme}://{outcome.address}{outcome.path} as {format_labels(outcome.labels)}"
        return
    labels = without_secrets({name: value for name, value in found if value})
    address = labels.pop("__address__", "")
    if isinstance(outcome, Refused):
        yield f"  refused {address}: {outcome.reason}"
    else:
        yield f"  dropped {address} by relabel_configs[{outcome.rule}]: {_why_dropped(found, outcome, settings)}"
    if labels:
        yield f"    discovered as {format_labels(labels)}"


def _why_dropped(found: Discovered, dropped: Dropped, settings: TargetSettings) -> str:
    """What the rule saw, after the rules before it."""
    labels, rule = initial_labels(found, settings), settings.rules[dropped.rule]
    relabel(labels, settings.rules[: dropped.rule])
    labels = without_secrets(labels)
    subject = rule.separator.join(labels.get(name, "") for name in rule.source_labels)
    test = {
        "keep": f"does not match {rule.regex.pattern!r}",
        "drop": f"matches {rule.regex.pattern!r}",
        "keepequal": f"differs from {rule.target_label}, {labels.get(rule.target_label, '')!r}",
        "dropequal": f"equals {rule.target_label}",
    }[rule.action]
    return f"{rule.action}, and [{', '.join(rule.source_labels)}] is {subject!r}, which {test}"
