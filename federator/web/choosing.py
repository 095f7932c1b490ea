"""Which hosts a request means, and what to say when it means none."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from federator.formats.labels import Labels
from federator.formats.selectors import Selector
from federator.formats.text import suggestion
from federator.model.identity import HostKey
from federator.model.names import UnknownHostError, resolve
from federator.model.views import HostView
from federator.steps import Steps
from federator.web import queries
from federator.web.state import State


class Cluster(NamedTuple):
    """The cluster to which a request is narrowed, if any."""

    asked: str | None
    external: str  # the external label, by which alerts name the hosts that have no cluster of their own

    @classmethod
    def named(cls, asked: str | None, state: State) -> "Cluster":
        return cls(asked, state.config.external_labels.get("cluster", ""))

    @classmethod
    def of_query(cls, given: queries.Parameters, state: State) -> "Cluster":
        if len(asked := given.get("cluster", [])) > 1:
            raise queries.bad_request("cluster is given more than once; give one")
        return cls.named(asked[0] if asked else None, state)

    def has(self, own: str) -> bool:
        """Whether a host or a job with this `cluster` label is in it."""
        return self.asked in (None, own, own or self.external)

    def unknown(self, keys: Iterable[HostKey]) -> str:
        """What to say if none of these hosts is in it."""
        if self.asked is None or any(map(self.has, clusters := {key.cluster for key in keys})):
            return ""
        names = {each or self.external for each in clusters} - {""}
        remedy = suggestion(self.asked, names) if names else "no host has a cluster label, so leave the cluster out"
        return f"no host is in the cluster {self.asked!r}; {remedy}"

    def refuse_if_unknown(self, state: State) -> None:
        """For an empty answer, which a misspelt cluster would also get."""
        if message := self.unknown(host.key for host in state.fleet.served()):
            raise queries.bad_request(message)


def one_machine(asked: str, keys: Collection[HostKey], cluster: Cluster) -> tuple[str, str]:
    """The name and cluster of the machine that is meant. Raises UnknownHostError, or a 400 if several fit."""
    if message := cluster.unknown(keys):
        raise UnknownHostError(message)
    inside = [key for key in keys if cluster.has(key.cluster)]
    try:
        name = resolve(asked, {key.name for key in inside})
    except UnknownHostError as error:
        where = "" if cluster.asked is None else f"in the cluster {cluster.asked!r}, "
        raise UnknownHostError(f"{where}{error}") from None
    clusters = sorted({key.cluster for key in inside if key.name == name})
    if cluster.asked is None and len(clusters) > 1:
        choices = " or ".join(map(repr, clusters))
        raise queries.bad_request(f"{name} is ambiguous, as it is in several clusters; give --cluster {choices}")
    return name, clusters[-1]  # its own label sorts after the empty one, for which the external label stands in


def judged_here(hosts: Sequence[HostView]) -> list[HostView]:
    """Leave out the views that other federators give. Raises a 400 for a machine that has only those."""
    own = [host for host in hosts if not host.via]
    machines = {host.key.machine for host in own}
    if relayed := next((host for host in hosts if host.key.machine not in machines), None):
        raise queries.bad_request(f"{relayed.name} is judged by the federator at {relayed.via}; ask that one")
    return own


def resolve_all(asked: Sequence[str], names: Collection[str]) -> Steps[tuple[list[str], list[str]]]:
    """The names that are meant, and a message for each that is not known."""
    found, unknown = [], []
    for each in dict.fromkeys(asked):
        try:
            found.append(resolve(each, names))
        except UnknownHostError as error:
            unknown.append(str(error))
        yield
    return found, unknown


def _label_sets(hosts: Iterable[HostView]) -> Iterator[Labels]:
    """All that `HostView.matches` looks at, but for the external labels."""
    for host in hosts:
        yield from (host.labels, {"vendor": host.key.vendor}, *(target.labels for target in host.targets))
        yield from ({"model": model} for model in {device.identity.model for device in host.devices})


def unknown_label(selectors: Sequence[Selector], hosts: Iterable[HostView], more: Iterable[Labels]) -> str:
    """A misspelt label in `{rak!="r7"}` would match every host."""
    lenient = [each.label for selector in selectors for each in selector.labels if each.matches("")]
    names = {"vendor", "model"}.union(*more, *_label_sets(hosts)) if lenient else set()
    return next((f"no host has the label {n!r}; {suggestion(n, names)}" for n in lenient if n not in names), "")


def refuse_unknown_labels(selectors: Sequence[Selector], hosts: Iterable[HostView], more: Iterable[Labels]) -> None:
    if message := unknown_label(selectors, hosts, more):
        raise queries.bad_request(message)


def why_no_match(selectors: Sequence[Selector], hosts: Iterable[HostView], external: Labels) -> str:
    """With the nearest label or value."""
    sets, nothing = [external, *_label_sets(hosts)], f"no host matches {' or '.join(e.text for e in selectors)}"
    for matcher in (each for selector in selectors for each in selector.labels if not each.matches("")):
        values = {labels[matcher.label] for labels in sets if matcher.label in labels}
        if not values and len(sets) > 1:
            return f"{nothing}: none has the label {matcher.label!r}; {suggestion(matcher.label, set().union(*sets))}"
        if not any(map(matcher.matches, values)) and (close := get_close_matches(matcher.value, values, 1, 0.4)):
            return f"{nothing}; did you mean {matcher.label}={close[0]!r}?"
    return nothing
