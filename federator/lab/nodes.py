"""What all simulated exporters share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

from federator.lab.cards import Card, Model, Schedule, Workload
from federator.lab.kinds import KINDS, REPAIRS, mended_by
from federator.lab.ports import Port

GO_CLIENT = "text/plain; version=0.0.4; charset=utf-8"
SNIFFED = "text/plain; charset=utf-8"  # what Go sends when a handler sets no type

# What any exporter that has a card's usual sensors, and its links, can show.
CARD_FAULTS = frozenset(
    "device_lost device_disabled ecc_uncorrectable power_over_limit overheating link_down link_flapping link_errors "
    "config_drift".split()
)
EXPORTER_FAULTS = frozenset(
    "exporter_down exporter_empty exporter_flaky exporter_frozen exporter_ambiguous host_gone".split()
)
REBOOT_SECONDS = 20.0


class Exporter(ABC):
    path = "/metrics"
    content_type = GO_CLIENT
    compresses = True
    faults_possible = frozenset({"exporter_down", "host_gone"})
    quiet_faults: frozenset[str] = frozenset()  # they raise no finding

    def __init__(self, host: str) -> None:
        self.host = host
        self.faults: set[str] = set()
        self._frozen = ""
        self._asked = 0

    @property
    def listed(self) -> bool:
        """Whether discovery shows it."""
        return "host_gone" not in self.faults

    def answers(self, now: float) -> bool:
        """Whether this scrape succeeds. A flaky exporter answers one in three."""
        self._asked += 1
        return "exporter_down" not in self.faults and ("exporter_flaky" not in self.faults or self._asked % 3 == 0)

    def reply(self, now: float) -> str:
        """The page, as the exporter's own faults leave it."""
        if "exporter_empty" in self.faults:
            return ""
        frozen = "exporter_frozen" in self.faults
        page = (frozen and self._frozen) or self.page(now)
        self._frozen = page if frozen else ""
        return page

    @abstractmethod
    def page(self, now: float) -> str:
        """The page at `now` seconds after the fleet started. Time never runs backwards."""


class Node(Exporter):
    """A machine with cards, of which the first `in_use` take its jobs."""

    quiet_faults = frozenset({"job_stalled", "power_capped", "corrected_errors", *REPAIRS})

    def __init__(self, host: str, model: Model, cards: int, in_use: int, job_seconds: float) -> None:
        super().__init__(host)
        self.cards = [Card(host, index, model) for index in range(cards)]
        self.ports: list[Port] = []
        self.up_since = -math.inf  # when its last reboot was over, or will be
        # Where Slurm runs the node: by card, its job and when that started.
        self.allocations: Mapping[int, tuple[Workload | None, float]] | None = None
        self._in_use = in_use
        self._schedule = Schedule(host, job_seconds)

    @property
    def present(self) -> list[Card]:
        return [card for card in self.cards if "device_lost" not in card.faults]

    def latch(self, kind: str, device: int) -> None:
        """A fault has begun. Leave on the cards what will outlast it."""
        if kind == "all_off_bus":
            for card in self.cards:
                card.latch("error_code")
        elif KINDS[kind].strikes == "card":
            self.cards[device].latch(kind)

    def reboot(self, now: float, seconds: float) -> None:
        self.up_since = now + seconds
        self.faults -= mended_by("reboot")
        for card in self.cards:
            card.repair("reboot")
        for port in self.ports:
            port.reset_counters()

    def is_up(self, now: float) -> bool:
        return now >= self.up_since and "host_down" not in self.faults

    def answers(self, now: float) -> bool:
        return self.is_up(now) and super().answers(now)

    def reply(self, now: float) -> str:
        if "exporter_ambiguous" in self.faults:  # as behind a Service: every other reply is another machine's
            for card in self.cards:
                card.serial = card.serial[::-1]
        return super().reply(now)

    def advance(self, now: float) -> None:
        workload, age = self._schedule.at(now)
        is_hung = any("stalled" in card.faults for card in self.cards)
        for card in self.cards:
            card.waits = is_hung and "stalled" not in card.faults
            if "fabric_stuck" in self.faults:  # no job can start
                card.advance(now, None, 0)
            elif self.allocations is None:
                card.advance(now, workload if card.index < self._in_use else None, age)
            else:
                job, start = self.allocations.get(card.index, (None, now))
                card.advance(now, job, now - start)


def family(name: str, kind: str, about: str, samples: Iterable[tuple[str, object]]) -> str:
    """A family's lines. Each sample is its labels, with no braces, and its value."""
    lines = "".join([f"{name}{{{labels}}} {value}\n" if labels else f"{name} {value}\n" for labels, value in samples])
    return f"# HELP {name} {about}\n# TYPE {name} {kind}\n{lines}" if lines else ""


def go_float(value: float) -> str:
    """As Go's client prints a value: the shortest form, with an exponent from a million up."""
    if abs(value) < 1e6:
        return f"{value:g}"
    mantissa, exponent = f"{value:.15e}".split("e")
    return f"{mantissa.rstrip('0').rstrip('.')}e{exponent}"
