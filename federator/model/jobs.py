"""One run of a job. These fields are the stored format of the table `jobs` in `fleet.db`. Times are Unix seconds."""

from dataclasses import dataclass, field
from typing import NamedTuple

from federator.model.findings import Finding

RUNNING, ENDED = "RUNNING", "ENDED"  # the states of a job that only labels show
STATES = (
    *(RUNNING, "SUSPENDED", "COMPLETING", ENDED, "COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL"),
    *("PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY", "REQUEUED", "UNKNOWN"),
)
FAILED_STATES = frozenset({"FAILED", "NODE_FAIL", "REQUEUED"})  # how a job ends when its card does
LATE_SECONDS = 60.0  # an exporter may show a fault this long after it has ended a job
QUICK_SECONDS = 120  # a job that fails within this time has failed at its start
LARGEST_NUMBER = 2**32  # of a job, or of its restarts. As a time, it is in the year 2106.


def are_in_range(*numbers: float | None) -> bool:
    """Whether each can be a job's time or number. None stands for one that is not known yet."""
    return all(each is None or 0 <= each < LARGEST_NUMBER for each in numbers)


class JobId(NamedTuple):
    """One run of a job. A requeue, or a job that gets the same number later, has another id."""

    issuer: str  # the scheduler's name, or "owner" for the owner of some pods
    number: int | str  # as an exporter's label gives it; for an owner, its uid
    start: int = 0  # by the scheduler's clock
    restarts: int = 0

    def __str__(self) -> str:
        """The form that is stored and served, in `JobRecord.key` and `Workload.run`."""
        return "/".join(map(str, self[:2] if self.issuer == "owner" else self))


@dataclass(frozen=True, slots=True)
class Usage:
    """Seconds are summed over the job's devices. A device that several jobs share counts in full for each."""

    allocated_seconds: float = 0.0
    busy_seconds: float = 0.0
    idle_seconds: float = 0.0
    utilization_seconds: float = 0.0  # the integral of utilisation over the busy and the idle time
    peak_memory_bytes: float | None = None  # on any one device
    energy_joules: float | None = None  # that of a shared device is divided among its jobs

    @property
    def seen_seconds(self) -> float:
        return self.busy_seconds + self.idle_seconds

    @property
    def unseen_seconds(self) -> float:
        return max(0.0, self.allocated_seconds - self.seen_seconds)

    @property
    def mean_utilization(self) -> float | None:
        return min(1.0, self.utilization_seconds / self.seen_seconds) if self.seen_seconds else None


class JobDevice(NamedTuple):
    host: str
    device: str
    card: str
    uuid: str
    assumed: bool  # the job held part of the node, and its scheduler's index was taken for the exporter's
    since: float
    until: float | None = None  # None while the job holds it


class Streak(NamedTuple):
    """A run of jobs that all failed at their start on one host."""

    host: str
    jobs: int
    taken: tuple[str, ...] = ()  # the cards that other jobs held for all of this one's time


@dataclass(frozen=True, slots=True)
class JobRecord:
    key: str  # of this run alone
    workload: str  # `Workload.run`, or else `Workload.job` within its cluster or host; a later run may share it
    id: str  # as its users write it: 4711, 4711_3, ml/train
    name: str
    kind: str  # its scheduler; the kind of its pods' owner; or, from a label alone, hpc_job, pod or container
    start: float
    end: float | None = None
    state: str = RUNNING
    user: str = ""
    account: str = ""
    namespace: str = ""
    owner: str = ""
    cluster: str = ""
    aliases: tuple[str, ...] = ()  # such as an array's number, or the names of pods
    hosts: tuple[str, ...] = ()
    devices: tuple[JobDevice, ...] = ()
    usage: Usage = field(default_factory=Usage)
    counted_until: float = 0.0  # what `usage` covers
    findings: tuple[Finding, ...] = ()  # as they were when the job was last looked at
    # What only a scheduler knows:
    device_count: int = 0
    failed_node: str = ""
    guessed: tuple[str, ...] = ()  # hosts for which it did not say for certain which cards the job held
    streak: Streak | None = None
    # What could not be seen:
    unmapped: tuple[str, ...] = ()  # hosts on which it is not known which cards the job held
    contradicted: tuple[str, ...] = ()  # hosts on which other cards were busy than the assumed ones
    blind: tuple[str, ...] = ()  # checks for critical faults that lacked their readings on one of its hosts

    @property
    def scheduler(self) -> str:
        """The name of the scheduler that lists the job. It is empty for a job that only labels show."""
        return self.kind if self.key == self.workload else ""

    @property
    def has_possible_times(self) -> bool:
        """False for a record that release 0.2 stored with a time that no date can show."""
        return are_in_range(self.start, self.end, self.counted_until)

    def is_called(self, text: str) -> bool:
        return text in (self.key, self.id, self.name, self.owner, *self.aliases) and bool(text)
