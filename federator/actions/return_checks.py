"""Run the site's own test on each node that is about to return, a few at a time."""

import asyncio
import re
from collections.abc import Callable, Collection, Iterator

from federator.config.actions import ActionsConfig
from federator.discovery.commands import NotRunError, run_for_status
from federator.formats.text import printable
from federator.model.actions import NodeId
from federator.system.backoff import Backoff

FIRST_RETRY_SECONDS = 60.0
_LONGEST_RETRY_SECONDS = 900.0
_OUTPUT_KEPT = 1000
_PLAIN_NAME = re.compile(r"\w[\w.-]*", re.ASCII)  # no program takes it for an option, and no shell for more than a word


class ReturnChecks:
    def __init__(self, config: ActionsConfig, now: Callable[[], float]) -> None:
        self._config, self._now = config, now
        self._places = asyncio.Semaphore(config.return_checks_at_once)
        self._tasks: dict[NodeId, asyncio.Task[str]] = {}
        self._ending: set[asyncio.Task[str]] = set()
        self._retries: dict[NodeId, Backoff] = {}
        self._errors: dict[NodeId, str] = {}  # why it could not be run at all

    def want(self, due: Collection[NodeId], mended: Collection[NodeId]) -> None:
        """Start the checks that are due, and stop those of nodes that are no longer among the mended."""
        for place in self._tasks.keys() - mended:
            self._ending.add(task := self._tasks.pop(place))
            task.add_done_callback(self._forget)
            task.cancel()
        self._retries = {place: each for place, each in self._retries.items() if place in mended}
        self._errors = {place: each for place, each in self._errors.items() if place in mended}
        for place in sorted(due):
            if place not in self._tasks and not (place in self._retries and self._retries[place].left()):
                self._tasks[place] = asyncio.create_task(self._run(place.node))

    def results(self) -> Iterator[tuple[NodeId, str]]:
        """Yield each check that has ended, with how it failed. That is empty if it passed."""
        for place in [place for place, task in self._tasks.items() if task.done()]:
            self._retries.setdefault(place, Backoff(FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS, self._now)).fail()
            self._errors.pop(place, None)
            try:
                yield place, self._tasks.pop(place).result()
            except NotRunError as error:
                self._errors[place] = str(error)

    def problems(self) -> Iterator[str]:
        for place, error in self._errors.items():
            yield f"{place.node} stays out, as actions.return_check cannot be run: {error}"

    async def aclose(self) -> None:
        self.want((), ())
        await asyncio.gather(*self._ending, return_exceptions=True)

    def _forget(self, task: asyncio.Task[str]) -> None:
        self._ending.discard(task)
        if not task.cancelled():
            task.exception()  # nobody waits for it any longer

    async def _run(self, node: str) -> str:
        if not _PLAIN_NAME.fullmatch(node):
            raise NotRunError(f"{node!r} could be taken for an option or a pattern", "rename the node")
        words = [each.replace("{node}", node) for each in self._config.return_check]
        async with self._places:
            failure, said = await run_for_status(words, self._config.return_check_timeout)
        lines = " | ".join(filter(None, map(str.strip, said.splitlines())))
        return failure and printable(f"{failure}: {lines[-_OUTPUT_KEPT:]}" if lines else failure)
