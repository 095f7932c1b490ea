"""What a step gives back: its events, and the records to store. `Stored` is how those come back after a restart."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from federator.model.accounts import Account
from federator.model.actions import Intent
from federator.model.charts import Chart
from federator.model.findings import Event, Record, StoredFinding, Window
from federator.model.jobs import JobRecord
from federator.model.records import StoredHost

T = TypeVar("T")
Key = str | int


@dataclass(frozen=True, slots=True, eq=False)
class Table(Generic[T]):
    """One kind of stored record. A row is in use, or it is history, which has a time and is read only on demand."""

    name: str
    kind: type[T]

    def put(self, key: Key, record: T | None, ended: float | None = None) -> "Write":
        """With no record, the row is deleted. With `ended`, it becomes history."""
        return Write(self, key, record, ended)


class Write(NamedTuple):
    table: Table[Any]
    key: Key
    record: object | None  # it never changes, so another thread may encode it later
    ended: float | None


class KnownToPush(Record, frozen=True):
    """That the host of this key pushes, so that it is expected again after a restart."""


class Progress(Record, frozen=True):
    """The time of the latest step that stored anything."""

    until: float


HOSTS = Table("hosts", StoredHost)
FINDINGS = Table("findings", StoredFinding)
EVENTS = Table("events", Event)
PUSHING_HOSTS = Table("senders", KnownToPush)
MAINTENANCE = Table("maintenance", Window)
INTENTS = Table("actions", Intent)
JOBS = Table("jobs", JobRecord)
CHARTS = Table("charts", Chart)
ACCOUNTS = Table("ledger", Account)
PROGRESS = Table("progress", Progress)
TABLES: tuple[Table[Any], ...] = (
    *(HOSTS, FINDINGS, EVENTS, PUSHING_HOSTS, MAINTENANCE),
    *(INTENTS, JOBS, CHARTS, ACCOUNTS, PROGRESS),
)


@dataclass(slots=True)
class Stored:
    """The rows that are in use."""

    rows: defaultdict[Table[Any], dict[Any, Any]] = field(default_factory=lambda: defaultdict(dict))
    last_event: int = 0  # the highest id in use, whether or not its event can be read

    def __getitem__(self, table: Table[T]) -> Mapping[Any, T]:
        return self.rows[table]

    @property
    def until(self) -> float:
        """The latest time that is stored."""
        progress, events = self[PROGRESS].values(), self[EVENTS].values()
        return max((*(each.until for each in progress), *(each.time for each in events)), default=0.0)


class Failure(NamedTuple):
    """A fault of federator's own. Nothing of the work in which it occurred was committed."""

    place: str
    error: Exception


@dataclass(slots=True)
class Changes:
    events: list[Event] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)  # to be saved together or not at all
    failures: list[Failure] = field(default_factory=list)
    more: bool = False  # work is waiting, so another step should follow at once
