"""Slurm's jobs, from one reply to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from sys import intern

from federator.model.jobs import JobId
from federator.model.schedulers import Allocation, ScheduledJob
from federator.schedulers.slurm.gres import Installed, read_asked, read_held
from federator.schedulers.slurm.hostlists import expand_hostlist
from federator.schedulers.slurm.model import SlurmJobs, SlurmNode
from federator.schedulers.slurm.replies import JobEntry, SlurmReply, number_of, words_of
from federator.steps import Steps

# How long a run stays among the ended after its end, if Slurm no longer lists it.
ENDED_SECONDS = 600
MAX_ALLOCATIONS = 1_000_000  # of all jobs together

_FINAL = frozenset("COMPLETED CANCELLED FAILED TIMEOUT NODE_FAIL PREEMPTED BOOT_FAIL DEADLINE OUT_OF_MEMORY".split())
# A job that is CONFIGURING waits for its nodes to boot, and gets a new start time when they have.
_WAITING = frozenset("PENDING CONFIGURING REQUEUED REQUEUE_FED REQUEUE_HOLD SPECIAL_EXIT RESV_DEL_HOLD REVOKED".split())
# Before 23.11 a state is one word, and these hide whether the job has failed, has finished or is being requeued.
_ENDING = frozenset({"COMPLETING", "STAGE_OUT"})


def job_reply() -> SlurmReply[JobEntry]:
    """It drops the jobs that have never run, which are most of a long queue."""
    return SlurmReply("jobs", JobEntry, lambda record: bool(record.nodes or record.restart_cnt))


def _state(record: JobEntry) -> str:
    words = set(words_of(record.job_state))
    if final := words & _FINAL:
        return intern(min(final))
    if words & _WAITING:
        return "PENDING"
    return "COMPLETING" if words & _ENDING else "SUSPENDED" if "SUSPENDED" in words else "RUNNING"


def _written_id(record: JobEntry) -> str:
    """Return 4711, or 4711_3 for an array's task, or 4711+1 for a part of a heterogeneous job."""
    array, task = number_of(record.array_job_id), number_of(record.array_task_id)
    if array and task is not None:
        return f"{array}_{task}"
    if leader := number_of(record.het_job_id):
        return f"{leader}+{number_of(record.het_job_offset) or 0}"
    return str(record.job_id)


class JobReader:
    """Only the jobs whose records have changed are made again."""

    def __init__(self) -> None:
        self._made: dict[JobEntry, ScheduledJob] = {}
        self._installed: dict[str, Installed] = {}

    def read(
        self, reply: SlurmReply[JobEntry], nodes: Mapping[str, SlurmNode], last: SlurmJobs, now: float
    ) -> Steps[SlurmJobs]:
        """A job that cannot be read stays as it last was. Raises ValueError."""
        installed = {name: Installed(node.gpus, node.mig) for name, node in nodes.items()}
        if installed != self._installed:
            self._made, self._installed = {}, installed
        faults = {each.job_id: each.cause for each in reply.unreadable}
        ran = {int(key.number): job for key, job in last.running.items()}
        made: dict[JobEntry, ScheduledJob] = {}
        allocations = 0
        for record in reply.records:
            try:
                if job := self._made.get(record) or (yield from self._job(record, last, ran.get(record.job_id))):
                    made[record] = job
                    allocations += len(job.allocations)
            except ValueError as error:
                faults[record.job_id] = str(error)
            if allocations > MAX_ALLOCATIONS:
                raise ValueError(f"its jobs hold more than the limit of {MAX_ALLOCATIONS:,} nodes in all")
            yield
        if 0 in faults:  # no one can say which job it is
            raise ValueError(faults[0])
        self._made = made
        running = {job.key: job for job in made.values() if job.end is None}
        running |= {ran[number].key: ran[number] for number in faults.keys() & ran.keys()}
        ended = {key: job for key, job in last.ended.items() if now < (job.end or 0) + ENDED_SECONDS}
        ended |= {job.key: job for job in made.values() if job.end is not None}
        yield
        restarts = {record.job_id: record.restart_cnt or 0 for record in reply.records}
        for key in last.running.keys() - running.keys() - ended.keys():
            state = "REQUEUED" if restarts.get(int(key.number), 0) > key.restarts else "UNKNOWN"
            ended[key] = replace(last.running[key], state=state, end=int(now))
            yield
        ended = {key: job for key, job in ended.items() if key not in running}
        return SlurmJobs(running, ended, tuple(f"job {number}: {why}" for number, why in list(faults.items())[:20]))

    def _job(self, record: JobEntry, last: SlurmJobs, ran: ScheduledJob | None) -> Steps[ScheduledJob | None]:
        """`ran` is the run of this number that was going on at the last reply."""
        state = _state(record)
        if state == "PENDING" or not record.nodes:
            return None
        if state == "COMPLETING":  # its times, nodes and count of restarts may already be those of the next run
            return ran and (ran if ran.state == state else replace(ran, state=state))
        key = JobId("slurm", record.job_id, number_of(record.start_time) or 0, record.restart_cnt or 0)
        known = last.running.get(key) or last.ended.get(key)
        end = (number_of(record.end_time) or key.start) if state in _FINAL else None
        if state == "CANCELLED" and end == key.start and not known:  # while it waited after a requeue
            return None
        job = ScheduledJob(
            key=key,
            id=(written := _written_id(record)),
            name=record.name or "",
            user=intern(record.user_name or ("" if record.user_id is None else str(record.user_id))),
            account=intern(record.account or ""),
            state=state,
            # Slurm may drop the detail of a job that has ended.
            allocations=known.allocations if known and end is not None else (yield from self._allocations(record)),
            end=end,
            failed_node=record.failed_node or "",  # given from Slurm 23.02 on
            group=written.replace("+", "_").partition("_")[0],  # the number that sbatch printed
        )
        return known if known == job else job

    def _allocations(self, record: JobEntry) -> Steps[tuple[Allocation, ...]]:
        names, details = expand_hostlist(record.nodes or ""), record.gres_detail
        if details and len(details) != len(names):
            raise ValueError(f"it has {len(names)} nodes and gres_detail for {len(details)}, so they cannot be paired")
        if not details:
            return self._as_asked(record, names)
        allocations = []
        for name, detail in zip(names, details, strict=True):
            held, installed = read_held(detail or ""), self._installed.get(name, Installed())
            whole = not held.shared and 0 < installed.gpus == held.device_count
            devices = () if installed.mig else held.devices
            allocations.append(Allocation(intern(name), devices, held.device_count, held.shared, whole))
            yield
        return tuple(allocations)

    def _as_asked(self, record: JobEntry, names: Sequence[str]) -> tuple[Allocation, ...]:
        """Go by what the job asked for. Slurm gives no detail once a job has ended, and 23.02.0 to 23.02.2 never do."""
        totals = [read_asked(each or "") for each in (record.tres_alloc_str, record.tres_per_job)]
        parts = [
            read_asked(each or "") for each in (record.tres_per_node, record.tres_per_socket, record.tres_per_task)
        ]
        total, on_each = (max(each.device_count for each in some) for some in (totals, parts))
        shared = any(each.shared for each in (*totals, *parts))
        installed = [self._installed.get(name, Installed()).gpus for name in names]
        if total and total == sum(installed):
            counts = installed
        else:  # how a total is spread is not known
            counts = [max(on_each, (total + at) // len(names)) for at in range(len(names))]
        return tuple(
            Allocation(
                intern(name),
                (),
                count,
                shared,
                not shared and 0 < has == count and (on_each == has or counts is installed),
            )
            for name, count, has in zip(names, counts, installed, strict=True)
        )
