"""Wires the parts together and owns every task."""

import asyncio
import logging
import os
import socket
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from typing import cast

from aiohttp import web

from federator.config.jobs import Config, Job
from federator.config.load import refuse_emptied_files
from federator.config.problems import ConfigError
from federator.config.web import WebConfig
from federator.core.step import Core
from federator.discovery.manager import Discovery
from federator.inputs.intake import Intake
from federator.inputs.push.receiver import Receiver
from federator.inputs.scrape.scheduler import ScrapeScheduler
from federator.model.changes import Changes
from federator.model.inputs import Started
from federator.outputs.event_log import EventLog
from federator.outputs.file_sd import FileSdWriter
from federator.outputs.trend import SAMPLE_SECONDS
from federator.relabel.shards import Shard
from federator.schedulers.runner import SchedulerRunner
from federator.series.layout import Snapshot
from federator.series.view import View
from federator.steps import Steps
from federator.store import persister
from federator.store.database import Database
from federator.system.clock import Clock
from federator.system.config_watch import Digests, follow_files, load_settled
from federator.system.listening import open_file_limit
from federator.system.threads import in_thread
from federator.system.turns import paced, pause
from federator.web.app import make_runner
from federator.web.auth import Auth
from federator.web.connections import Connections
from federator.web.problems import unmatched_overrides
from federator.web.state import State

log = logging.getLogger(__name__)

# How long it waits for first scrapes before it serves what it has: half an interval, within these seconds.
_SHORTEST_START, _LONGEST_START = 2.0, 5.0
_SPARE_FILES = 200  # beside one socket for each target


class Service:
    def __init__(
        self,
        config: Config,
        data_dir: Path | None,
        load: Callable[[], Config] | None = None,
        shard: Shard | None = None,
    ) -> None:
        """`load` reads the config again; it blocks, and raises ConfigError."""
        database = Database(data_dir) if data_dir else None
        if database:
            _log_data_directory(database.path)
        stored, refusal = persister.load(database)
        view, clock, saver = View(), Clock(stored.until), persister.Persister(database, refusal)
        discovery = Discovery(config.jobs, data_dir, shard=shard)
        fleet = Core(config.fleet, clock.now(), stored, discovery.shard)
        self._event_log = EventLog()

        def deliver(changes: Changes) -> None:
            saver.add(changes.writes)
            self._event_log(changes)

        intake = Intake(view, fleet, clock, deliver)
        scheduler, receiver = ScrapeScheduler(config.jobs, intake), Receiver(intake)
        discovery.on_change(lambda: scheduler.set_targets(discovery.targets()))
        receiver.set_job(config.pushes)
        parts = (view, fleet, intake, saver, discovery, scheduler, receiver)
        self.state = State(config, *parts, self.reload, asyncio.Event())
        if config.remote_write and data_dir:
            from federator.outputs.remote_write.writer import RemoteWriter

            self.state.remote_write = RemoteWriter(config, data_dir, view, self._accel_snapshots, self.state.ready)
        self._load = load or (lambda: config)
        self._tasks = asyncio.TaskGroup()
        self._schedulers = SchedulerRunner(self._tasks, discovery, clock, intake.tell, fleet.served)
        self._writers: dict[FileSdWriter, asyncio.Task[None]] = {}
        self._reloading = asyncio.Lock()
        self._reload_wanted = asyncio.Event()
        self._watched = config.files

    async def run(self, listener: socket.socket, web_config: WebConfig | None = None) -> None:
        """Until cancelled."""
        state = self.state
        auth = state.auth = Auth(web_config or WebConfig())
        if auth.config.is_open and not ip_address(host := listener.getsockname()[0]).is_loopback:
            log.warning(
                "listening on %s with no authentication, so anyone there can read, job names too, and push; "
                "see --web-config",
                host,
            )
        connections = Connections(auth.tls())
        runner = make_runner(state, connections)
        await runner.setup()
        try:
            async with self._tasks as tasks:
                for part in (state.scheduler, state.discovery, state.receiver, state.intake, state.persister, auth):
                    tasks.create_task(part.run())
                if state.remote_write:
                    tasks.create_task(state.remote_write.run())
                tasks.create_task(self._event_log.run())
                self._set_writers(state.config)
                self._schedulers.configure(state.config)
                self._set_actions(state.config)
                tasks.create_task(self._reload_on_request())
                tasks.create_task(follow_files(lambda: self._watched, self.reload))
                for door in (auth.local, connections):
                    tasks.create_task(door.accept(listener, cast("web.Server", runner.server)))
                tasks.create_task(self._become_ready())
                tasks.create_task(self._follow_trend())
                await self._try_every_target()
        finally:
            await runner.cleanup()

    def request_reload(self) -> None:
        self._reload_wanted.set()

    async def reload(self, settled: Digests | None = None) -> str:
        """Take the config on disk into use. Returns its errors; the old one then runs on."""
        state = self.state
        async with self._reloading:
            try:
                config = await in_thread(partial(load_settled, self._load, settled or {}))
                refuse_emptied_files(state.config, config)
            except ConfigError as error:
                for problem in error.problems:
                    log.error("the config is refused, and the old one runs on: %s", problem)
                state.reload_errors = str(error)
                self._watched = {**self._watched, **error.files}
                return state.reload_errors
            for notice in set(config.notices).difference(state.config.notices):
                log.info("notice: %s", notice)
            await self._apply(_keeping_unchanged(state.config, config))
            state.reload_errors, state.reloads, self._watched = "", state.reloads + 1, config.files
            log.info("the config is reloaded")
            return ""

    async def _apply(self, config: Config) -> None:
        state = self.state
        before, state.config = state.config, config
        self._set_actions(config)
        if config.fleet != before.fleet:
            state.intake.tell(config.fleet)
            await paced(state.intake.catch_up())
            _warn_of_idle_overrides(state)
        if state.remote_write:
            state.remote_write.configure(config)
        await state.receiver.configure(config.pushes)
        if config.jobs != before.jobs:
            state.scheduler.set_jobs(config.jobs)
            state.discovery.set_jobs(config.jobs)
            await state.discovery.settled()
            state.scheduler.set_targets(state.discovery.targets())
        self._set_writers(config)
        self._schedulers.configure(config)

    def _accel_snapshots(self) -> Steps[dict[int, list[Snapshot]]]:
        return self.state.accel.snapshots(self.state.fleet.view())

    def _set_actions(self, config: Config) -> None:
        state = self.state
        if config.actions and not state.actions:
            from federator.actions.runner import Actions

            state.actions = Actions(
                state.intake,
                state.persister,
                started=state.started.is_set,
                overloaded=lambda: state.overload.active,
                discovered=self._schedulers.discovered,
            )
            self._tasks.create_task(state.actions.run())
        if state.actions:
            state.actions.configure(config)

    def _set_writers(self, config: Config) -> None:
        for writer in [writer for writer in self._writers if writer.output not in config.outputs]:
            self._writers.pop(writer).cancel()
        for output in config.outputs:
            if all(writer.output != output for writer in self._writers):
                writer = FileSdWriter(output, self.state.discovery)
                self._writers[writer] = self._tasks.create_task(writer.run())
        self.state.writers = list(self._writers)

    async def _reload_on_request(self) -> None:
        while await self._reload_wanted.wait():
            self._reload_wanted.clear()
            await self.reload()

    async def _follow_trend(self) -> None:
        while True:
            await asyncio.sleep(SAMPLE_SECONDS)
            await self.state.sample_trend()

    async def _become_ready(self) -> None:
        """A slow target or source delays only itself. Meanwhile its hosts are served with their stored findings."""
        state = self.state
        interval = min((job.targets.interval for job in state.config.jobs), default=0)
        await pause(state.started, min(max(interval / 2, _SHORTEST_START), _LONGEST_START))
        await paced(state.intake.catch_up())
        state.ready.set()

    async def _try_every_target(self) -> None:
        state = self.state
        await state.discovery.complete.wait()
        waiting = list(state.discovery.targets())
        if (limit := open_file_limit()) < (needed := len(waiting) + _SPARE_FILES):
            log.warning(
                "%d files may be open, and these targets need %d; raise LimitNOFILE or ulimit -Hn", limit, needed
            )
        while waiting:
            if state.scheduler.has_tried(waiting[-1]):
                waiting.pop()
            else:
                await asyncio.sleep(0.02)
        log.info("every target has been tried")
        await paced(state.intake.catch_up())
        while state.fleet.lag.unseen_targets:  # noqa: ASYNC110 - the intake works through them
            await asyncio.sleep(0.1)
        state.intake.tell(Started())
        await paced(state.intake.catch_up())
        state.started.set()
        state.ready.set()
        _warn_of_idle_overrides(state)
        scrapers = state.scheduler.scrapers.values()
        log.info("ready: %d of %d targets are up", sum(bool(each.up) for each in scrapers), len(scrapers))


def _log_data_directory(inventory: Path) -> None:
    """The default is a relative path, so a start from another directory would otherwise forget all in silence."""
    directory = inventory.parent.absolute()
    if os.path.lexists(inventory):
        log.info("the data directory is %s", directory)
    else:
        log.warning(
            "the data directory is %s, and the inventory is new: no earlier host, fault or maintenance is known. "
            "If federator has run before, give its directory with --data-dir",
            directory,
        )


def _warn_of_idle_overrides(state: State) -> None:
    for warning in unmatched_overrides(state):
        log.warning("%s", warning)


def _keeping_unchanged(old: Config, new: Config) -> Config:
    """The new config, holding the old objects for jobs that are the same, so that all can tell by identity."""

    def kept(job: Job) -> Job:
        return next((each for each in (*old.jobs, old.pushes) if each and each.same_as(job)), job)

    return replace(new, jobs=tuple(map(kept, new.jobs)), pushes=new.pushes and kept(new.pushes))
