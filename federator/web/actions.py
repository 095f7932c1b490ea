"""How the actions are doing, for `status` and `/metrics`."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from federator.web.choosing import unknown_label
from federator.web.state import State


def action_problems(state: State) -> Iterator[str]:
    if not (reconciler := state.actions and state.actions.reconciler):
        return
    yield from reconciler.problems()
    selectors, external = reconciler.config.match, state.config.external_labels
    hosts = list(state.fleet.served()) if selectors else []
    if hosts and (misspelt := unknown_label(selectors, hosts, [external])):
        yield f"check actions.match: {misspelt}"
    elif hosts and not any(host.matches(selectors, external) for host in hosts):
        yield "actions.match matches no host, so none will be taken out; check its labels"


def action_metrics(state: State) -> Iterator[Metric]:
    if not (state.actions and (reconciler := state.actions.reconciler)):
        return
    about = "1 while max_hosts keeps a host with a hardware fault in service."
    yield GaugeMetricFamily("federator_actions_capped", about, value=bool(reconciler.plan.held_back))
    about = "Hosts that a federator has taken out of service. A dry run takes none."
    yield GaugeMetricFamily("federator_hosts_out_of_service", about, value=reconciler.plan.out)
    about = "1 while the scheduler cannot be read, or a call to it fails."
    failing = GaugeMetricFamily("federator_actions_failing", about, labels=["scheduler"])
    for name in reconciler.schedulers:
        failing.add_metric([name], reconciler.is_failing(name))
    yield failing
    about = "Actions, dry runs, refusals and failed calls."
    totals = CounterMetricFamily("federator_actions", about, labels=["scheduler", "result"])
    for labels, count in state.actions.totals().items():
        totals.add_metric(labels, count)
    yield totals
