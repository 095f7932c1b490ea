"""Takes line protocol, and keeps a target for each host that sends it."""

import asyncio
from collections.abc import Callable, Container, Iterable, Iterator

from federator.config.jobs import Job
from federator.inputs.intake import Intake
from federator.inputs.push.batch import Batch
from federator.inputs.push.pushing_host import PushingHost
from federator.model.findings import Author
from federator.model.inputs import Forget, Pushes
from federator.model.views import DeviceView, HostView
from federator.steps import Steps, finish
from federator.system.turns import paced

EXPIRY_CHECK_SECONDS = 0.25


class Receiver:
    def __init__(self, intake: Intake) -> None:
        self.job: Job | None = None  # None while it is off
        self.senders: dict[str, PushingHost] = {}
        self.batches = 0
        self.points = 0
        self.bad_lines = 0
        self._intake = intake
        self._started = intake.clock.steady()
        self._turn = asyncio.Lock()  # a host's points must not change while its layout is being made

    @property
    def warm(self) -> bool:
        """Pushed values are not stored, so after a start they take a round of every collector to return."""
        return self.job is None or self._intake.clock.steady() >= self._started + self.job.targets.interval / 2

    def set_job(self, job: Job | None) -> None:
        """Hosts keep their values unless the job's name changes."""
        before, self.job = self.job, job
        if job is None or before is None or before.name != job.name:
            for host in list(self.senders):
                self.senders.pop(host).withdraw()
        self._intake.tell_now()  # so that it knows of any host that was just dropped
        for host in sorted(self._intake.fleet.pushing_hosts) if job else ():
            if job and host not in self.senders:
                self._sender(job, host).resume(self._intake.clock.system())
            elif job and job is not before:
                self.senders[host].set_job(job)

    async def write(self, batch: Batch, has_left: Callable[[], bool]) -> None:
        """Store the batch, unless its writer leaves while it waits. Other writers get a turn between its parts."""
        while not batch.ended:
            is_patient = self._turn.locked() and not has_left()
            async with self._turn:
                # It has timed out, and sends the batch again. Working on both copies would starve every writer.
                if is_patient and has_left():
                    return
                await paced(self.store_part(batch))
        self.batches += 1
        self.points += batch.points
        self.bad_lines += batch.bad_count

    def store_part(self, batch: Batch) -> Steps[None]:
        clock = self._intake.clock
        hosts = yield from batch.next_part()
        now = clock.steady()
        silent = self._silent(now, but=hosts)
        for host, points in hosts.items():
            if self.job is None:
                return
            limit = self.job.config.target_limit
            if host not in self.senders and len(self.senders) == limit and (oldest := next(silent, None)) is not None:
                self._drop(oldest)
            if host not in self.senders and len(self.senders) >= limit:
                batch.refuse_host(host, points, limit)
                yield
                continue
            sender = self.senders.get(host) or self._sender(self.job, host)
            if refused := (yield from sender.take(points, now, clock.system(), anonymous=batch.anonymous)):
                batch.refuse_fields(host, refused, sender.field_limit)

    def expire(self) -> Steps[None]:
        now = self._intake.clock.steady()
        for sender in [sender for sender in self.senders.values() if sender.due <= now]:
            yield from sender.expire(now)
        if self.job and (wait := self.job.retire_after):
            wait += self.job.targets.interval
            for host in [host for host, sender in self.senders.items() if now >= sender.heard + wait]:
                self._drop(host)
                yield

    def _silent(self, now: float, but: Container[str]) -> Iterator[str]:
        """The hosts whose ttl has run out, the longest silent first."""
        latest = now - (self.job.targets.interval if self.job else 0)
        times = ((sender.heard, host) for host, sender in self.senders.items() if host not in but)
        yield from (host for _, host in sorted(each for each in times if each[0] <= latest))

    def _drop(self, host: str) -> None:
        """To the fleet, this is a host that has left discovery."""
        self._intake.tell(Pushes(host, known=False))
        if host in self.senders:
            self.senders.pop(host).withdraw()

    async def forget(self, hosts: Iterable[str]) -> None:
        async with self._turn:
            for host in hosts:
                self._drop(host)

    def speaking_for(self, hosts: Iterable[HostView]) -> list[PushingHost]:
        """Rules may have given the hosts other names than their senders have."""
        keys = {target.key for host in hosts for target in host.targets}
        return [sender for sender in self.senders.values() if sender.target.key in keys]

    async def forget_device(self, host: HostView, device: DeviceView, author: Author) -> None:
        async with self._turn:
            for sender in self.speaking_for([host]):
                finish(sender.drop_device(device.identity.device))
            self._intake.tell_now(Forget(host.id, author, device.card))

    async def configure(self, job: Job | None) -> None:
        async with self._turn:
            self.set_job(job)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(EXPIRY_CHECK_SECONDS)
            async with self._turn:
                await paced(self.expire())

    def _sender(self, job: Job, host: str) -> PushingHost:
        self._intake.tell(Pushes(host, known=True))
        sender = self.senders[host] = PushingHost(job, host, self._intake, self._intake.clock.steady())
        return sender
