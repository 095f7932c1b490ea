"""Everything for one receiver: it encodes rounds, queues them, and sends one batch at a time."""

import asyncio
import logging
import math
import time
from collections import deque
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from federator.client.errors import RequestError
from federator.config.remote_write import RemoteWriteConfig
from federator.formats.families import Family
from federator.outputs.remote_write.client import WriteClient
from federator.outputs.remote_write.disk import Batch
from federator.outputs.remote_write.encoder import Bounds, Encoder, metadata_requests
from federator.outputs.remote_write.health import Health
from federator.outputs.remote_write.protocol import Request, halves, raw_size, tapered
from federator.outputs.remote_write.queue import Queue
from federator.outputs.remote_write.replies import Answer, Outcome, understand
from federator.outputs.remote_write.rounds import Round
from federator.outputs.remote_write.status import Losses, Reason, ReceiverStatus
from federator.steps import Steps
from federator.system.backoff import Backoff
from federator.system.turns import pause

log = logging.getLogger(__name__)

_BATCH_BYTES = 2 * 1024 * 1024  # compressed
_SMALLEST_SPLIT = 1024  # a receiver that refuses this little refuses everything
_SMALLEST_BOUND = 16 * 1024  # that a refusal can teach, so that one huge series does not slow all others
_REASONS = {Outcome.TOO_LARGE: Reason.TOO_LARGE, Outcome.TOO_OLD: Reason.TOO_OLD}


class WriteSender:
    def __init__(self, config: RemoteWriteConfig, root: Path) -> None:
        self.name = config.title
        self._losses = Losses(self.name)
        directory = root / xxh3_64_hexdigest(self.name.encode())
        self.queue = Queue(directory, self.name, config.queue_config.max_disk_size, self._losses)
        self.patience = 0.0  # for how many seconds of samples it may refuse all, and still count as up
        self._health = Health()
        self._failure: int | None = None  # the HTTP status that was last logged as a failure; 0 for no reply
        self._refusal: Answer | None = None  # the last one in the batch that is being sent
        self._sent_samples = self._sent_bytes = self._retries = 0
        self._metadata_refused = False
        self._wait = 0.0  # that the receiver asked for
        self._reconfigured = asyncio.Event()
        self._outdated: list[WriteClient] = []
        self._take(config)

    def configure(self, config: RemoteWriteConfig) -> None:
        """The queue stays, and is sent under the new settings."""
        if config != self.config:
            self._outdated.append(self._client)
            self._take(config)
            self._reconfigured.set()

    def _take(self, config: RemoteWriteConfig) -> None:
        self.config = config
        self.queue.limit = config.queue_config.max_disk_size
        self._client = WriteClient(config)
        self._encoder = Encoder([entry.rule() for entry in config.write_relabel_configs])
        self._bounds = Bounds(config.queue_config.max_samples_per_send, config.queue_config.max_bytes_per_send)
        self._metadata_due = 0.0

    def add(self, round_: Round) -> Steps[None]:
        newest = max([0, *(each.time for each in round_.readings), *(each.time for each in round_.stale)])
        requests: list[Request] = []
        size, most = 0, min(_BATCH_BYTES, self.queue.limit // 8)

        def emit(request: Request) -> None:
            nonlocal requests, size
            if requests and size + len(request.body) > most:
                self.queue.put(Batch(requests, newest))
                requests, size = [], 0
            requests.append(request)
            size += len(request.body)

        self._losses.drop(Reason.RELABELLING, (yield from self._encoder.encode(round_, self._bounds, emit)))
        if requests:
            self.queue.put(Batch(requests, newest))

    def keeps(self, name: str) -> bool:
        """Whether its rules may let a metric of this name through."""
        return self._encoder.keeps(name)

    @property
    def wants_metadata(self) -> bool:
        """Not during an outage, when it would only fill the queue."""
        return self.config.metadata_config.send and not self._health.error and time.monotonic() >= self._metadata_due

    def add_metadata(self, families: set[Family], now: int) -> None:
        settings = self.config.metadata_config
        if requests := metadata_requests(families, self._bounds._replace(samples=settings.max_samples_per_send)):
            self._metadata_due = time.monotonic() + settings.send_interval
            self.queue.put(Batch(requests, now))

    def status(self) -> ReceiverStatus:
        backlog = self.queue.backlog
        return ReceiverStatus(
            name=self.name,
            error=self._health.error,
            disk_error=self.queue.error,
            lag_seconds=max(0, time.time() - backlog.oldest / 1000) if backlog.oldest else 0,
            pending_samples=backlog.samples,
            disk_bytes=backlog.size,
            disk_limit=self.queue.limit,
            sent_samples=self._sent_samples,
            sent_bytes=self._sent_bytes,
            retries=self._retries,
            dropped=dict(self._losses.dropped),
            damaged_bytes=self._losses.damaged_bytes,
            recent_losses=tuple(self._losses.recent()),
        )

    async def run(self) -> None:
        """Until cancelled. The queue must be open."""
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self.queue.keep_spilling())
                tasks.create_task(self._keep_sending())
        finally:
            for client in (*self._outdated, self._client):
                await client.close()

    async def _keep_sending(self) -> None:
        batch, backoff, sent_before = None, Backoff(0, 0), 0
        unsent: deque[Request] = deque()
        while True:
            if (first := await self.queue.first()) is not batch:  # the last may have been dropped at the cap
                batch, unsent = first, self._requests(first)
                self._refusal, sent_before = None, self._sent_samples
            while self._outdated:
                await self._outdated.pop().close()
            self._reconfigured.clear()
            settings = self.config.queue_config
            if 0 < settings.sample_age_limit < time.time() - first.time / 1000:
                self._losses.drop(Reason.TOO_OLD, sum(each.samples for each in unsent))
            elif not await self._send_all(unsent, backoff.failures):
                backoff.first, backoff.longest = settings.min_backoff, settings.max_backoff  # a reload may change them
                self._retries, seconds = self._retries + 1, backoff.fail()
                await pause(self._reconfigured, self._wait or seconds)
                continue
            else:
                self._judge(first, taken=self._sent_samples > sent_before)
            backoff.reset()
            await self.queue.remove(first)

    def _requests(self, batch: Batch) -> deque[Request]:
        """After a refusal, one request goes in parts, so that a store that refuses only odd samples accepts some.

        The refused request itself would tell as much, but the specification forbids sending it again.
        """
        requests = deque(batch.requests)
        if self._health.in_doubt and batch.samples:
            requests.extend(tapered(requests.pop()))
        return requests

    async def _send_all(self, unsent: deque[Request], attempt: int) -> bool:
        """False if some must be tried again. They are then left in `unsent`."""
        failed: list[Request] = []
        self._wait = 0

        async def work(most: float) -> None:
            while unsent and not failed and most > 0:
                request, most = unsent.popleft(), most - 1
                if not await self._send(request, unsent, attempt):
                    failed.append(request)

        if attempt:  # a receiver that is in trouble gets one request, until it takes that
            await work(1)
        async with asyncio.TaskGroup() as tasks:
            for _ in range(0 if failed else min(self.config.queue_config.max_shards, len(unsent))):
                tasks.create_task(work(math.inf))
        unsent.extendleft(failed)
        return not failed

    async def _send(self, request: Request, unsent: deque[Request], attempt: int) -> bool:
        """False if it must be tried again."""
        try:
            reply = await self._client.post(request.body, attempt)
        except RequestError as error:
            self._fail(str(error), 0)
            return False
        answer = understand(reply, request.samples, retry_on_429=self.config.queue_config.retry_on_http_429)
        if answer.outcome is Outcome.ACCEPTED:
            self._sent_samples += request.samples
            self._sent_bytes += len(request.body)
        elif answer.outcome is Outcome.TRY_AGAIN:
            self._wait = max(self._wait, reply.retry_after)
            self._fail(answer.cause, reply.status)
            return False
        elif (
            answer.outcome is Outcome.TOO_LARGE
            and (size := raw_size(request)) > _SMALLEST_SPLIT
            and (parts := halves(request))
        ):
            self._bounds = self._bounds._replace(size=min(self._bounds.size, max(size // 2, _SMALLEST_BOUND)))
            unsent.extendleft(parts)
        elif request.samples:
            self._refusal = answer
            self._sent_samples += answer.stored
            reason = _REASONS.get(answer.outcome, Reason.REFUSED)
            self._losses.drop(reason, request.samples - answer.stored, answer.cause, reply.status)
        elif not self._metadata_refused:
            self._metadata_refused = True
            log.warning("remote write to %s: metadata is refused: %s", self.name, answer.cause)
        return True

    def _judge(self, batch: Batch, *, taken: bool) -> None:
        """Call it once every request of the batch has its last answer."""
        health, was_up = self._health, not self._health.error
        if taken:
            health.took_samples()
        elif self._refusal:
            health.refused_batch(self._refusal, batch.time / 1000, time.time(), self.patience)
        else:
            health.answered()
        if was_up and health.error:
            log.warning("remote write to %s is failing: it takes no samples, and they are dropped", self.name)
        elif not was_up and not health.error:
            log.info("remote write to %s works again", self.name)
        self._failure = None

    def _fail(self, error: str, status: int) -> None:
        if status != self._failure:
            log.warning("remote write to %s is failing, and samples are queued: %s", self.name, error)
        self._failure = status
        self._health.failed(error)
