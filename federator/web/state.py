"""The running parts that routes read."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from aiohttp import web

from federator.config.jobs import Config
from federator.config.web import WebConfig
from federator.core.step import Core
from federator.discovery.manager import Discovery
from federator.inputs.intake import Intake
from federator.inputs.push.receiver import Receiver
from federator.inputs.scrape.scheduler import ScrapeScheduler
from federator.inputs.target_state import TargetState
from federator.outputs.accel_series import AccelSeries
from federator.outputs.file_sd import FileSdWriter
from federator.outputs.trend import Point, Trend
from federator.series.view import View
from federator.store.persister import Persister
from federator.system.clock import Clock
from federator.system.overload import Overload
from federator.system.turns import paced
from federator.web.auth import Auth
from federator.web.gate_refusals import GateRefusals

if TYPE_CHECKING:
    from federator.actions.runner import Actions
    from federator.outputs.remote_write.writer import RemoteWriter


@dataclass(slots=True)
class State:
    config: Config
    view: View
    fleet: Core
    intake: Intake
    persister: Persister
    discovery: Discovery
    scheduler: ScrapeScheduler
    receiver: Receiver
    reload: Callable[[], Awaitable[str]]  # gives the errors, if any
    ready: asyncio.Event  # it serves what it has
    started: asyncio.Event = field(default_factory=asyncio.Event)  # every target known at start has been tried
    auth: Auth = field(default_factory=lambda: Auth(WebConfig()))
    gate_refusals: GateRefusals = field(default_factory=GateRefusals)
    accel: AccelSeries = field(default_factory=AccelSeries)
    trend: Trend = field(default_factory=Trend)
    writers: Sequence[FileSdWriter] = ()
    reload_errors: str = ""
    reloads: int = 0
    remote_write: "RemoteWriter | None" = None
    actions: "Actions | None" = None

    @property
    def clock(self) -> Clock:
        return self.intake.clock

    @property
    def overload(self) -> Overload:
        return self.intake.overload

    async def sample_trend(self) -> list[Point]:
        is_kept = self.fleet.config.history and self.started.is_set()
        return await paced(self.trend.sample(self.fleet.view())) if is_kept else []

    def targets(self) -> Iterator[TargetState]:
        yield from list(self.scheduler.scrapers.values())
        yield from list(self.receiver.senders.values())


STATE = web.AppKey("state", State)


def require_ready(request: web.Request, *, warm: bool = False) -> State:
    """With `warm`, every target must also have been tried, and the hosts that push have had time to."""
    state = request.app[STATE]
    if not state.ready.is_set():
        text = "federator is not ready: it is still finding and trying its targets.\n"
        raise web.HTTPServiceUnavailable(text=text, headers={"Retry-After": "1"})
    if warm and not (state.started.is_set() and state.receiver.warm):
        raise web.HTTPServiceUnavailable(
            text="federator has just started, and some pages or pushes may be yet to come.\n"
        )
    return state
