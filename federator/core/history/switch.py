"""Turns the history on and off as `fleet.history` says."""

from typing import TYPE_CHECKING

from federator.core.fleet import Fleet
from federator.model.findings import Event

if TYPE_CHECKING:
    from federator.core.history.recorder import Recorder


class HistorySwitch:
    def __init__(self, fleet: Fleet) -> None:
        self.recorder: Recorder | None = None
        self._fleet = fleet
        self._tell_others, fleet.journal.on_event = fleet.journal.on_event, self._on_event
        self.follow_config()

    def follow_config(self) -> None:
        if not self._fleet.config.history:
            self.recorder = self._fleet.on_filled = None
        elif self.recorder is None:
            from federator.core.history.recorder import Recorder

            self.recorder = Recorder(self._fleet)
            self._fleet.on_filled = self.recorder.record

    def _on_event(self, event: Event) -> None:
        self._tell_others(event)
        if self.recorder:
            self.recorder.note(event)
