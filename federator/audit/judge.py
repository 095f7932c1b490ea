"""Drive the core through the past, as the service drives it through the present."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from federator.audit.readings import Watcher
from federator.audit.tally import Tally
from federator.config.fleet import FleetConfig
from federator.core.step import Core
from federator.inputs.past.playback import Moment
from federator.model.changes import Failure, Key, Write
from federator.model.inputs import CatchUp, Input, Observed, Started, Stopping
from federator.steps import Steps


class Judge:
    def __init__(self, config: FleetConfig, step: float, *, keeps_writes: bool) -> None:
        """`step` is the time between two looks at the readings."""
        # A scheduler knows only the present, and the page's charts need every minute's readings.
        self.core = Core(replace(config, schedulers={}, acted_in=frozenset(), history=False), 0.0)
        self.tally = Tally()
        self.watcher = Watcher(step)
        self.failure: Failure | None = None  # the first of federator's own
        self._unsaved: dict[tuple[str, Key], Write] | None = {} if keeps_writes else None
        self._held: list[Moment] = []
        self._step(-math.inf, [Started()])

    def take(self, moments: Iterable[Moment]) -> Steps[None]:
        """Targets that go wait for a later page. So the end of the data leaves the fleet as it was last seen."""
        for moment in moments:
            self._held.append(moment)
            if any(isinstance(each, Observed) for each in moment.inputs):
                for each in self._held:
                    self._step(*each)
                self._held.clear()
                if self.core.now >= self.watcher.due:
                    self.watcher.look(self.core.view())
                yield

    def finish(self) -> None:
        self._step(self.core.now, [CatchUp(), Stopping()])
        self.watcher.draw_charts(math.inf)

    def take_writes(self) -> list[Write]:
        """What has to be saved since the last call."""
        writes = list((self._unsaved or {}).values())
        self._unsaved = None if self._unsaved is None else {}
        return writes

    def _step(self, now: float, inputs: Sequence[Input]) -> None:
        more = True
        while more:
            changes, inputs = self.core.step(now, inputs), ()
            more, self.failure = changes.more, self.failure or next(iter(changes.failures), None)
            for each in self.tally.take(changes.writes):
                self.watcher.want_chart(each)
            if self._unsaved is not None:
                self._unsaved.update({(each.table.name, each.key): each for each in changes.writes})
        self.tally.look(list(self.core.served()), self.core.now)
