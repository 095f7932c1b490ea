"""From a discovered label set to a target, in the order that Prometheus follows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qs, quote, unquote, urlencode, urlsplit

from xxhash import xxh3_128_intdigest

from federator.formats.labels import CollisionError, Labels, classic_labels
from federator.formats.target_lists import Discovered
from federator.formats.units import format_duration, parse_duration
from federator.relabel.addresses import parse_address
from federator.relabel.rules import Rule, relabel

WORKLOAD_LABELS = ("pod", "namespace", "container")
_NODE_NAMES = (
    "__meta_kubernetes_pod_node_name",
    "__meta_kubernetes_endpointslice_endpoint_node_name",
    "__meta_kubernetes_endpoint_node_name",
    "__meta_kubernetes_node_name",
    "__meta_slurm_node_name",
)

Params = tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(frozen=True, slots=True)
class TargetSettings:
    """What a job contributes to each of its targets."""

    job: str
    interval: float = 60.0
    timeout: float = 10.0
    scheme: str = "http"
    path: str = "/metrics"
    params: Mapping[str, Sequence[str]] = field(default_factory=dict)
    rules: Sequence[Rule] = ()
    infer_host: bool = True


@dataclass(frozen=True, slots=True)
class Target:
    key: int  # the same for the same target in every process; also orders and spreads targets
    pool: str  # the job's name in the config, whatever relabelling made of `job`
    labels: Labels  # names as written: rules for samples see them before they are escaped
    host_inferred: bool
    scheme: str
    address: str
    path: str
    params: Params
    interval: float
    timeout: float
    expected_devices: int = 0  # as discovery says
    ended: bool = False  # its pod has ended, so its address may be another's by now

    @property
    def url(self) -> str:
        query = "?" + urlencode(self.params, doseq=True) if self.params else ""
        return f"{self.scheme}://{self.address}{quote(self.path, safe='/:@$&+,;=')}{query}"


@dataclass(frozen=True, slots=True)
class Dropped:
    """A rule dropped the target on purpose."""

    rule: int


@dataclass(frozen=True, slots=True)
class Refused:
    """The target cannot be scraped as it stands."""

    reason: str


def initial_labels(found: Discovered, settings: TargetSettings) -> dict[str, str]:
    """What the first rule sees."""
    labels = {
        "job": settings.job,
        "__scrape_interval__": format_duration(settings.interval),
        "__scrape_timeout__": format_duration(settings.timeout),
        "__metrics_path__": settings.path,
        "__scheme__": settings.scheme,
    }
    labels.update({f"__param_{name}": values[0] for name, values in settings.params.items() if any(values[:1])})
    labels.update({name: value for name, value in found if value})
    return labels


def make_target(found: Discovered, settings: TargetSettings) -> Target | Dropped | Refused:
    """Never raises. Whatever would fail later in setting up the target is refused here, where `check` sees it too."""
    try:
        labels = initial_labels(found, settings)
        written = labels.get("__address__", "")
        if (rule := relabel(labels, settings.rules)) is not None:
            return Dropped(rule)
        target = _complete(labels, written, dict(found), settings)
        _check_labels(target.labels)
        urlsplit(target.url)
    except UnicodeError:
        return Refused("a label is not valid UTF-8; mend it at its source")
    except ValueError as error:
        return Refused(str(error))
    except Exception as error:  # noqa: BLE001 - it would take the source's other targets with it
        return Refused(f"federator failed on it ({type(error).__name__}); please report this")
    return target


def _check_labels(labels: Labels) -> None:
    """They must be fit to serve both as they are, and with the exporter's own pod moved aside."""
    "".join((*labels, *labels.values())).encode()
    classic_labels(labels)
    try:
        classic_labels(as_exporter_labels(labels))
    except CollisionError as error:
        raise ValueError(f"its pod, namespace and container get the prefix exporter_, and then {error}") from None


def _complete(labels: dict[str, str], written: str, found: Labels, settings: TargetSettings) -> Target:
    if "__address__" not in labels:
        raise ValueError("the target has no address; write host:port, or set __address__ with a rule")
    address = parse_address(labels["__address__"])
    path, query = labels.get("__metrics_path__", ""), ""
    if address.rest:
        # The V-IPU guide's rules cut at the last slash, and leave the start of a longer path behind.
        rest = address.rest + path if labels["__address__"] + path == written else address.rest
        path, _, query = rest.partition("?")
        path = unquote(path)
    path = path if path.startswith("/") else "/" + path
    scheme = labels.get("__scheme__", "")
    if scheme not in ("http", "https"):
        raise ValueError(f"the scheme is {scheme!r}; use http or https")
    interval, timeout = _timing(labels)

    params = {name: tuple(values) for name, values in settings.params.items() if values}
    for name, value in labels.items():
        if name.startswith("__param_"):
            param = name.removeprefix("__param_")
            params[param] = (value, *params.get(param, ())[1:])
    params.update({name: tuple(values) for name, values in parse_qs(query, keep_blank_values=True).items()})

    labels.setdefault("instance", address.authority)
    inferred = settings.infer_host and "host" not in labels
    if inferred:
        labels["host"] = next(filter(None, map(found.get, _NODE_NAMES)), address.host)
    public = {name: value for name, value in sorted(labels.items()) if not name.startswith("__")}
    place = (scheme, address.authority, path, tuple(sorted(params.items())), interval, timeout)
    expected = labels.get("__expected_devices__", "0")
    if not re.fullmatch("[0-9]{1,6}", expected):
        raise ValueError(f"__expected_devices__ is {expected!r}; write a whole number")
    ended = found.get("__meta_kubernetes_pod_phase") in ("Failed", "Succeeded")
    key = xxh3_128_intdigest(ascii((settings.job, public, inferred, place, expected, ended)).encode())
    return Target(key, settings.job, public, inferred, *place, int(expected), ended)


def _timing(labels: Labels) -> tuple[float, float]:
    interval = parse_duration(labels.get("__scrape_interval__", ""))
    timeout = parse_duration(labels.get("__scrape_timeout__", ""))
    if not 0 < timeout <= interval:
        raise ValueError(
            f"the timeout is {format_duration(timeout)} and the interval {format_duration(interval)}; "
            "set __scrape_timeout__ above zero and no longer than __scrape_interval__"
        )
    return interval, timeout


def as_exporter_labels(labels: Labels) -> Labels:
    """Move the exporter's own pod aside, so that `pod` can mean the workload on a device."""
    if labels.keys().isdisjoint(WORKLOAD_LABELS):
        return labels
    moved = dict(labels)
    for name in WORKLOAD_LABELS:
        if name in moved:
            free, value = "exporter_" + name, moved.pop(name)
            while moved.setdefault(free, value) != value:
                free = "exporter_" + free
    return moved
