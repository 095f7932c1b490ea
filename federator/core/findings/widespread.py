"""Notice when most hosts of a cluster have one fault. A wrong check or a bad driver is then more likely."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from federator.core.state.host import Condition, Host
from federator.model.findings import WIDESPREAD, Finding, FindingKey

LEAST_HOSTS = 10


class _Fault(NamedTuple):
    cluster: str
    kind: str
    code: str


class Widespread:
    def __init__(self, hosts: Iterable[Host]) -> None:
        self._noted: dict[Host, tuple[str, frozenset[_Fault]]] = {}
        self._hosts: Counter[str] = Counter()  # by cluster
        self._faulty: Counter[_Fault] = Counter()
        self._found: set[_Fault] = set()
        self._has_news = False
        for host in hosts:
            self.note(host, is_served=not host.record.retired)
        self.update()

    def note(self, host: Host, *, is_served: bool) -> None:
        """Count a host as it is now."""
        faults = frozenset(fault for each in _faults(host) for fault in _counted_as(each))
        new = (host.record.key.cluster, faults) if is_served and host.record.key.vendor else None
        if new == (old := self._noted.get(host)):
            return
        self._has_news = True
        if old:
            del self._noted[host]
            self._hosts[old[0]] -= 1
            self._faulty -= Counter(old[1])
        if new:
            self._noted[host] = new
            self._hosts[new[0]] += 1
            self._faulty.update(faults)

    def update(self) -> list[Host]:
        """Decide which faults are widespread, and return the hosts for which that has changed."""
        if not self._has_news:
            return []
        found = {f for f, hosts in self._faulty.items() if hosts >= LEAST_HOSTS and 2 * hosts > self._hosts[f.cluster]}
        found -= {each._replace(code="") for each in found if each.code}  # or it would take in every other code
        changed, self._found, self._has_news = found ^ self._found, found, False
        return [host for host, (_, faults) in self._noted.items() if faults & changed] if changed else []

    def of(self, host: Host) -> list[Finding]:
        """The host's faults that are widespread."""
        is_watched = self._found and not host.record.retired and host.tunings[WIDESPREAD].enabled
        return [each for each in _faults(host) if self._found & _counted_as(each)] if is_watched else []

    def condition(self, host: Host, now: float) -> Condition:
        """For a host that has such faults. The words are the same for a whole cluster, so that it pages once."""
        own = sorted(each for each in self._found if each.cluster == host.record.key.cluster)
        names = [f"{each.kind} {each.code}".strip() for each in own]
        return Condition(FindingKey(WIDESPREAD), now, f"over half of the hosts have {' and '.join(names)}")


def _faults(host: Host) -> Iterator[Finding]:
    return (each for each in host.open_findings() if each.is_hardware_fault)


def _counted_as(finding: Finding) -> set[_Fault]:
    """With its code and without, since one bad driver may give several."""
    return {_Fault(finding.host.cluster, finding.kind, code) for code in (finding.code, "")}
