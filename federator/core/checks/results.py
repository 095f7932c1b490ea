"""What the checks return. They change no host: `findings/` applies this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from federator.core.readings.table import Place
from federator.core.state.host import Card, Condition, ConditionAt, Host
from federator.model.findings import FindingKey
from federator.model.records import BaselineKey, CardRecord, shared


class NewBaselines(dict[tuple[Host, Card | Host], dict[BaselineKey, float]]):
    """All the baselines of each card or host of which one has changed."""

    def __init__(self) -> None:
        self._read: dict[Card | Host, dict[BaselineKey, float]] = {}

    def of(self, host: Host, place: Place, reading: str, signature: str = "") -> float | None:
        return self._all(host.owner_of(place)).get(BaselineKey(place.device, place.part, reading, signature))

    def set(self, host: Host, place: Place, reading: str, signature: str, value: float) -> None:
        owner = host.owner_of(place)
        own = self[host, owner] = self._all(owner)
        own[shared(BaselineKey(place.device, place.part, reading, signature))] = value or 0.0

    def _all(self, owner: Card | Host) -> dict[BaselineKey, float]:
        if owner not in self._read:
            self._read[owner] = dict(owner.record.baselines)
        return self._read[owner]


@dataclass(slots=True)
class CheckResults:
    baselines: NewBaselines
    conditions: list[tuple[Host, ConditionAt, Condition | None]] = field(default_factory=list)  # None: it has stopped
    occurrences: dict[tuple[Host, FindingKey], Condition] = field(default_factory=dict)  # several readings may show one
    steps: list[tuple[Host, ConditionAt, list[float]]] = field(default_factory=list)  # where a check counts them


class CodeResult(NamedTuple):
    """What a card's page says of its error codes."""

    host: Host
    card: Card
    record: CardRecord  # with the last code and the counts
    gone_since: float | None  # when its latched code left the page
    occurrences: Sequence[Condition]


@dataclass(slots=True)
class ResetSigns:
    boot_times: list[tuple[Host, float]] = field(default_factory=list)  # later than the known ones
    falls: list[tuple[Host, Card, str, float]] = field(default_factory=list)  # the reading, and its value before
