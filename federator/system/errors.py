"""The one kind of error that commands show as it is, and a guard against federator's own faults."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)


class SetupError(Exception):
    """Something that the user must put right first. The message says what and how. Exit status 2."""


class Guard:
    """The service's tasks share one group, so a fault in one part's round would otherwise end them all."""

    def __init__(self) -> None:
        self._failing: dict[str, None] = {}

    @contextmanager
    def round_of(self, part: str) -> Iterator[None]:
        try:
            yield
        except Exception:
            if part not in self._failing:
                log.exception("unexpected error in %s", part)
            self._failing[part] = None
        else:
            self._failing.pop(part, None)

    def problems(self) -> Iterator[str]:
        return (f"federator fails in {part}; please report it with the log" for part in self._failing)
