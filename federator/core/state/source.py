"""One target, as a source of one host's devices and readings."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from federator.config.profile import Profile
from federator.formats.labels import Labels
from federator.formats.readings import FIRST_READINGS
from federator.model.identity import ConfigDigest, SourceId
from federator.model.inputs import Observation, Silence, TargetInfo
from federator.profiles.bound import BoundProfile
from federator.profiles.columns import Values
from federator.profiles.extraction import Plan

# `empty`: it answers with no device. `swapped`: it shows another machine's, and is not believed yet.
Status = Literal["pending", "good", "failing", "empty", "swapped"]
RECENT_SCRAPES = 12


@lru_cache(maxsize=256)
def _richness(profile: Profile) -> int:
    return len(profile.readings.keys() & FIRST_READINGS)


@dataclass(slots=True, eq=False)
class HostSource:
    target: TargetInfo
    id: SourceId
    # False while only its job suggests that it is this host's exporter, at a new port.
    confirmed: bool
    status: Status = "pending"
    since: float = 0.0  # of the status
    bound: BoundProfile | None = None  # of its last good page
    plan: Plan | None = None
    numbers: tuple[int, ...] = ()  # of the card that each device of that page is
    outdated: bool = False  # one of those cards has gone, so its next page must be matched afresh
    # From its latest observation:
    values: Values = ()
    time: float = 0.0
    error: str = ""
    silence: Silence | None = None
    excused: bool = False
    blank: bool = False
    filling: bool = False
    unrecognised: bool = False
    filtered: bool = False
    anonymous: bool = False
    # Over time:
    good_pages: int = 0
    heard: tuple[float, float] = (0.0, 0.0)  # when the last two of them came, the latest last
    failed_at: float = 0.0  # when its scrapes last began to fail
    scrapes: int = 0
    failures: int = 0  # a bit for each recent scrape, the latest lowest
    still_since: float = 0.0  # when its readings last changed
    judged_still: float = 0.0  # when they were last found to stand still
    has_moved: bool = False  # they have been seen to, since federator started
    was_moving: bool = False  # they were, up to the last change of its layout
    good_from_page: int = 0  # its count of good pages before the present run of them
    frozen: bool = False
    # When the address began to show another machine's devices, and what it showed before.
    believed_from: float = 0.0
    swaps: tuple[float, ...] = ()
    earlier_cards: frozenset[str] = frozenset()
    ambiguous_since: float | None = None

    @property
    def rank(self) -> tuple[int, int, int]:
        """The lowest supplies a reading. Replicas agree on it, and a push with no credential hides nothing."""
        return self.anonymous, -_richness(self.bound.profile) if self.bound else 0, self.target.key

    @property
    def accompanies(self) -> bool:
        """Whether it is the likes of node_exporter, which says nothing of the devices."""
        return self.bound is not None and self.bound.profile.accompanies

    @property
    def is_flaky(self) -> bool:
        """Whether most recent scrapes failed, and not in one outage."""
        outages = (self.failures & ~(self.failures >> 1)).bit_count()
        return self.failures.bit_count() > RECENT_SCRAPES // 2 and outages > 2

    def gives(self, reading: str) -> bool:
        """Whether its last good page had the reading."""
        return self.bound is not None and reading in self.bound.columns

    def labels_for(self, host: str) -> Labels:
        """The samples may give the host another name than its target does."""
        labels = self.target.labels
        return labels if labels.get("host") == host else {**labels, "host": host}

    def take_details(self, observation: Observation) -> None:
        self.error, self.excused, self.blank = observation.error, observation.excused, observation.blank
        self.unrecognised, self.filtered = observation.unrecognised, observation.filtered
        self.anonymous = observation.anonymous

    def sees_as(self, config: ConfigDigest | None) -> bool:
        """Whether it shows every device that it would have shown under that config."""
        own = self.target.config
        return config == own or (config is not None and not self.filtered and config.rest == own.rest)

    def __str__(self) -> str:
        own, origin = self.target.labels.get("instance", ""), self.bound.origin if self.bound else None
        if origin and origin.instance:
            return f"{origin.instance} of job {origin.job} (through {own})"
        return f"{own} of job {self.target.job}"
