"""The labels after each relabel rule, as lines for a person."""

from collections.abc import Iterator, Sequence

from federator.config.jobs import Job
from federator.config.profile import Profile
from federator.formats.exposition import Page
from federator.formats.labels import Labels, format_labels
from federator.formats.target_lists import Discovered, without_secrets
from federator.profiles.labelling import labeller
from federator.relabel.rules import Rule, trace
from federator.relabel.targets import Refused, Target, initial_labels, make_target


def explain_target(found: Discovered, job: Job) -> Iterator[str]:
    labels = initial_labels(found, job.targets)
    yield f"target {format_labels(without_secrets(labels))}"
    yield from _steps("relabel_configs", labels, job.targets.rules)
    outcome = make_target(found, job.targets)
    if isinstance(outcome, Target):
        yield f"  scraped at {outcome.url} as {format_labels(outcome.labels)}"
    elif isinstance(outcome, Refused):
        yield f"  refused: {outcome.reason}"


def explain_samples(page: Page, target: Target, job: Job, profile: Profile | None) -> Iterator[str]:
    attach = labeller(page, target, profile, honor=job.config.honor_labels)
    for name, index in zip(page.names, page.sets, strict=True):
        labels = {**attach(page.label_sets[index]), "__name__": name}
        yield f"sample {name}{format_labels(page.label_sets[index])}"
        yield f"  with target and profile labels: {_series(labels)}"
        yield from _steps("metric_relabel_configs", labels, job.series.rules.written)


def _series(labels: Labels) -> str:
    shown = without_secrets(labels)
    return shown.pop("__name__", "") + format_labels(shown)


def _steps(key: str, labels: Labels, rules: Sequence[Rule]) -> Iterator[str]:
    before: Labels | None = labels
    for index, (rule, after) in enumerate(trace(labels, rules)):
        result = "dropped" if after is None else "no change" if after == before else _series(after)
        yield f"  {key}[{index}] {rule.action}: {result}"
        before = after
