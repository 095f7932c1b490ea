"""Which of the config's overrides apply to each host and device."""

from collections.abc import Iterable, Mapping

import numpy as np

from federator.config.fleet import FleetConfig, Tuning
from federator.formats.labels import Labels

GROUP = "tuning group"  # in the table's state: each row's number in `Tunings.groups`


class Tunings:
    """Hosts and devices that the same overrides match form a group."""

    def __init__(self, config: FleetConfig) -> None:
        self.groups: list[Mapping[str, Tuning]] = [config.tunings()]
        self.overrides: list[tuple[int, ...]] = [()]  # for each group
        self._config = config

    def group(self, label_sets: Iterable[Labels]) -> int:
        matching = self._config.matching(label_sets) if self._config.overrides else ()
        if matching not in self.overrides:
            self.overrides.append(matching)
            self.groups.append(self._config.tunings(matching))
        return self.overrides.index(matching)

    def configured(self, check: str, setting: str) -> np.ndarray:
        """For each group, the value that the config gives the setting, or NaN."""
        return np.array([group[check].settings.get(setting, np.nan) for group in self.groups])
