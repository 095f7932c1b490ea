"""Which of a store's exporters the user has chosen."""

from collections.abc import Sequence
from dataclasses import replace

from federator.formats.labels import Labels
from federator.formats.selectors import Matcher
from federator.inputs.past import queries

_OLD, _NEW = "Hostname", "hostname"  # dcgm-exporter has renamed it, and a long history has both


class Match:
    def __init__(self, matchers: Sequence[Matcher] = ()) -> None:
        self.text = ",".join(map(queries.written, matchers))
        self._labels = {each.label for each in matchers}
        self._ways = [list(matchers)]
        if self._labels & {_OLD, _NEW}:
            self._ways = [
                [
                    *(replace(each, label=name) if each.label in (_OLD, _NEW) else each for each in matchers),
                    Matcher(_NEW, "", name == _NEW),
                ]
                for name in (_OLD, _NEW)
            ]

    @property
    def written(self) -> list[list[str]]:
        """Lists of matchers. Each chosen series meets all of exactly one list."""
        return [[queries.written(each) for each in way] for way in self._ways]

    def takes(self, labels: Labels) -> bool:
        return any(all(each.matches(labels.get(each.label, "")) for each in way) for way in self._ways)

    def takes_whole(self, up: Labels) -> bool:
        """Whether all series of the target of this `up` are chosen. That can be told only from the labels on `up`."""
        return self._labels <= up.keys() and self.takes(up)
