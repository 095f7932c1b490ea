"""Give a page's label sets their target's labels, and `host`, `agent_id` and `pod`."""

from functools import partial

from federator.config.profile import Profile, WorkloadJoin
from federator.formats.exposition import Page
from federator.formats.labels import Labels
from federator.relabel.samples import Attach, merge
from federator.relabel.targets import WORKLOAD_LABELS, Target, as_exporter_labels


def labeller(page: Page, target: Target, profile: Profile | None, *, honor: bool) -> Attach:
    """What runs on each label set of this page before `metric_relabel_configs`."""
    if profile and profile.accompanies:  # its raw series are labelled as those of any other page
        profile = None
    given = target.labels if profile is None or profile.relayed else as_exporter_labels(target.labels)
    hostless = {name: value for name, value in given.items() if name != "host"} if target.host_inferred else given
    if profile is not None and profile.relayed:
        return partial(merge, target=hostless, honor=honor)
    copies = profile.labels if profile else {}
    join = profile.workloads.join if profile else None
    workloads = _workloads(page, join) if join else {}

    def attach(own: Labels) -> dict[str, str]:
        labels = merge(own, hostless if own.get("host") else given, honor=honor)
        for name, source in copies.items():
            if own.get(source) and not own.get(name):
                labels[name] = own[source]
        if join and not own.get("pod"):
            labels = {**workloads.get(_place(own, join), {}), **labels}
        return labels

    return attach


def _workloads(page: Page, join: WorkloadJoin) -> dict[tuple[str, ...], Labels]:
    """The workload on each device or slice. Where several share one, none is named."""
    carriers = set(filter(join.metric.match, set(page.names)))
    found: dict[tuple[str, ...], Labels] = {}
    for name, index in zip(page.names, page.sets, strict=True):
        if name in carriers and any((place := _place(own := page.label_sets[index], join))[:-1]):
            workload = {label: own[label] for label in WORKLOAD_LABELS if own.get(label)}
            found[place] = workload if found.get(place, workload) == workload else {}
    return found


def _place(labels: Labels, join: WorkloadJoin) -> tuple[str, ...]:
    return tuple([labels.get(name, "") for name in (*join.on, "host")])
