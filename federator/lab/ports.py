"""An InfiniBand port of a simulated host."""

from federator.lab.cards import flap_is_down

_BYTES_A_SECOND = 50_000_000_000  # 400 Gb/s
_STRAY_ERROR_SECONDS = 600


class Port:
    def __init__(self, name: str, *, cabled: bool = True) -> None:
        self.name = name
        self.faults: set[str] = set()
        self._cabled = cabled
        self.reset_counters()

    def reset_counters(self) -> None:
        self.up = False
        self.downs = 0
        self.symbol_errors = 0.0
        self._time: float | None = None

    @property
    def rate(self) -> int:
        """A port that is down gives the lowest rate there is."""
        return _BYTES_A_SECOND // (40 if not self.up else 4 if "port_slow" in self.faults else 1)

    def advance(self, now: float, *, trained: bool) -> None:
        down = "port_down" in self.faults or ("port_flapping" in self.faults and flap_is_down(now))
        up = self._cabled and trained and not down
        self.downs += self.up and not up
        if up and self._time is not None:
            self.symbol_errors += (now - self._time) * (8 if "port_errors" in self.faults else 1 / _STRAY_ERROR_SECONDS)
        self.up, self._time = up, now
