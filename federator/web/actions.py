"""How the actions are doing, for `/metrics`."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from federator.web.state import State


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
