"""federator's own troubles, which may make its picture of the fleet incomplete."""

from collections.abc import Iterator
from itertools import islice
from time import monotonic

from federator.formats.units import format_duration
from federator.model import maintenance
from federator.system.overload import NOTICE
from federator.web.choosing import unknown_label
from federator.web.state import State

NO_TARGET_SECONDS = 300.0
_WARNINGS_LISTED = 10
_HOSTS_LISTED = 5
_CLOCK_LEAD_SHOWN = 60.0
_LAG_SHOWN = 5.0


def problems(state: State) -> list[str]:
    reload = state.reload_errors and "the config was refused, and the old one runs on: " + state.reload_errors
    starting = "" if state.started.is_set() else "it is still starting, and has not tried every target yet"
    own = (
        starting,
        NOTICE * state.overload.active,
        _lag(state),
        state.persister.error,
        reload,
        _clock(state),
        state.auth.error and "the web config was refused, and the old one stays: " + state.auth.error,
        state.auth.local.error,
        *(writer.error for writer in state.writers),
    )
    sending = state.remote_write.status().problems if state.remote_write else ()
    warnings = dict.fromkeys(warning for host in state.fleet.served() for warning in host.warnings)
    more = [f"and {len(warnings) - _WARNINGS_LISTED} more such warnings"] if len(warnings) > _WARNINGS_LISTED else []
    listed = islice(warnings, _WARNINGS_LISTED)
    return [
        *filter(None, own),
        *_maintenance(state),
        *state.gate_refusals.problems(monotonic()),
        *state.fleet.problems(),
        *sending,
        *_actions(state),
        *_discovery(state),
        *_without_targets(state),
        *state.fleet.jobs.problems(state.clock.now()),
        *_nothing_answers(state),
        *unmatched_overrides(state),
        *listed,
        *more,
    ]


def _lag(state: State) -> str:
    if (lag := state.fleet.lag).seconds < _LAG_SHOWN:
        return ""
    return (
        f"federator cannot judge every page in time, so findings and accel_* are up to {lag.seconds:.0f} s behind for "
        f"{lag.targets} targets; raw series and new critical faults are not delayed"
    )


def _clock(state: State) -> str:
    if (ahead := state.clock.ahead()) < _CLOCK_LEAD_SHOWN:
        return ""
    return (
        f"the system's clock is {format_duration(ahead // 60 * 60)} behind a time that federator has recorded, so "
        "federator's own times are ahead of it until it catches up; check the machine's time service"
    )


def _maintenance(state: State) -> Iterator[str]:
    remedy = "'federator maintenance list' says who started it"
    for each in maintenance.broad(state.fleet.served()):
        place = f"the cluster {each.cluster}" if each.cluster else "the fleet"
        yield f"maintenance covers {each.covered} of {each.total} hosts of {place}, which raise no alert; {remedy}"
    if names := sorted(each.host.name for each in maintenance.long(state.fleet.maintenance)):
        more = f" and {len(names) - _HOSTS_LISTED} more" if len(names) > _HOSTS_LISTED else ""
        yield f"maintenance lasts more than a week on {', '.join(names[:_HOSTS_LISTED])}{more}; {remedy}"


def _actions(state: State) -> Iterator[str]:
    if not (reconciler := state.actions and state.actions.reconciler):
        return
    yield from reconciler.problems()
    selectors, external = reconciler.config.match, state.config.external_labels
    hosts = list(state.fleet.served()) if selectors else []
    if hosts and (misspelt := unknown_label(selectors, hosts, [external])):
        yield f"check actions.match: {misspelt}"
    elif hosts and not any(host.matches(selectors, external) for host in hosts):
        yield "actions.match matches no host, so none will be taken out; check its labels"


def _discovery(state: State) -> Iterator[str]:
    for catalog in state.discovery.catalogs:
        for origin, why in catalog.failures.items():
            yield f"discovery for job {catalog.job.name} fails: {origin}: {why}"


def _without_targets(state: State) -> Iterator[str]:
    for name, pool in state.scheduler.pools.items():
        if pool.empty_since is not None and (seconds := monotonic() - pool.empty_since) >= NO_TARGET_SECONDS:
            yield (
                f"job {name} has found no target for {format_duration(seconds // 60 * 60)}; "
                "'federator targets --explain' shows what it finds and drops"
            )


def _nothing_answers(state: State) -> Iterator[str]:
    """Targets that have never shown a device raise no finding, which must not pass for a healthy fleet."""
    scrapers = state.scheduler.scrapers.values()
    if scrapers and all(each.up is False for each in scrapers):
        first = next(iter(scrapers))
        yield f"every target is down, such as {first}: {first.error}"


def unmatched_overrides(state: State) -> Iterator[str]:
    for number in state.fleet.unmatched_overrides():
        selectors = " or ".join(each.text for each in state.fleet.config.overrides[number].match)
        yield f"fleet.overrides[{number}] has no effect: {selectors} matches no host or device; check its labels"
