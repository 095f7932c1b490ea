"""Whose a series is, once it has passed through another scraper, as in a store or on Prometheus's `/federate` page."""

import re
from collections.abc import Iterable, Sequence

from federator.formats.labels import Labels
from federator.model.names import short_name
from federator.profiles.rows import first

# The labels that may name a host, the most trusted first. `nodename` is on node_exporter's `node_uname_info`.
NAMED_BY_SCRAPERS = ("host", "node", "kubernetes_node", "node_name")
NAMING_LABELS = (*NAMED_BY_SCRAPERS, "Hostname", "hostname", "nodename")
# An exporter in a container may give the container's name as the host's. A `node` may be a NUMA node's number.
_NO_NAME = re.compile(r"localhost|[0-9]+|[0-9a-f]{12}|.*exporter-[a-z0-9]{5}")
_PORT = re.compile(r":[0-9]+(/.*)?$")


def own_name(labels: Labels) -> tuple[int, str] | None:
    """The host that the labels name, after the rank of the label that does."""
    for rank, label in enumerate(NAMING_LABELS):
        name = first(labels, (label,))
        if name and (label == "host" or not (_NO_NAME.fullmatch(name) or name == labels.get("pod"))):
            return rank, name
    return None


def address_of(labels: Labels) -> str:
    """Where the series was scraped, with no scheme, port or path."""
    return _PORT.sub("", first(labels, ("instance",)).rpartition("://")[2]).strip("[]")


class HostNames:
    """Gives all series of one machine the same name, though its exporters know it by several."""

    def __init__(self) -> None:
        self._at: dict[str, str] = {}  # by address
        self._forms: dict[str, set[str]] = {}  # by short name

    def learn(self, label_sets: Iterable[Labels]) -> None:
        """Take in series of about one time. What they say of an address replaces what earlier ones did."""
        named: dict[str, set[tuple[int, str]]] = {}
        for address, own in {(address_of(each), own_name(each)) for each in label_sets}:
            name = own[1] if own else address
            self._forms.setdefault(short_name(name), set()).add(name)
            if own and address:
                named.setdefault(address, set()).add(own)
        for address, found in named.items():
            names = {self._shortest(name) for rank, name in found if rank == min(found)[0]}
            self._at[address] = names.pop() if len(names) == 1 else address

    def of(self, labels: Labels) -> str:
        """The host's name. It is empty if the labels have neither a name nor an address."""
        own, address = own_name(labels), address_of(labels)
        if own and NAMING_LABELS[own[0]] == "host":
            return own[1]
        return self._shortest(own[1] if own else self._at.get(address, address))

    def _shortest(self, name: str) -> str:
        """gpu-01.example is gpu-01 if both occur, unless a third name shows that it may be another machine."""
        forms = self._forms.get(short := short_name(name), ())
        return short if short in forms and len(forms) == 2 else name


def has_many_origins(label_sets: Sequence[Labels]) -> bool:
    """Whether a page holds other targets' series, or names several hosts by one label."""
    if any("instance" in each and "job" in each for each in label_sets):
        return True
    labels = set(NAMING_LABELS[1:]).intersection(label for each in label_sets for label in each)
    names = ({each.get(label) for each in label_sets} for label in labels)
    return any(sum(bool(name and not _NO_NAME.fullmatch(name)) for name in each) > 1 for each in names)
