"""A made-up past of hosts with dcgm-exporter's default fields, as arrays. For the audit's tests and its benchmark."""

from collections.abc import Iterator
from zlib import crc32

import numpy as np

from tools.stores import Series

VITALS = (
    "FB_USED",
    "FB_FREE",
    "TOTAL_ENERGY_CONSUMPTION",
    "PCIE_REPLAY_COUNTER",
    "UNCORRECTABLE_REMAPPED_ROWS",
    "ROW_REMAP_FAILURE",
)


class PastHost:
    """Each field has a row for each card and a column for each scrape. NaN leaves a sample out."""

    def __init__(self, name: str, times: np.ndarray, cards: int = 4, **labels: str) -> None:
        self.name, self.times = name, times
        self.labels = {"job": "dcgm", "instance": f"{name}:9400", **labels}
        self.own_labels = {"Hostname": name, "modelName": "NVIDIA H100 80GB HBM3", "DCGM_FI_DRIVER_VERSION": "570.86"}
        random, shape = np.random.default_rng(crc32(name.encode())), (cards, len(times))
        power = random.normal(600, 20, shape).round(3)
        self.fields = {
            "GPU_TEMP": random.integers(60, 66, shape).astype(float),
            "MEMORY_TEMP": random.integers(64, 70, shape).astype(float),
            "POWER_USAGE": power,
            "SM_CLOCK": 1980.0 - 15 * random.integers(0, 3, shape),
            "GPU_UTIL": random.integers(95, 101, shape).astype(float),
            "XID_ERRORS": np.zeros(shape),
            **{each: np.zeros(shape) for each in VITALS},
            "FB_USED": np.full(shape, 70_000.0),
            "FB_FREE": np.full(shape, 11_000.0),
            "TOTAL_ENERGY_CONSUMPTION": 1e11 + (power * 1000 * np.diff(times, prepend=times[0])).cumsum(axis=1).round(),
        }
        self.pods = np.zeros(len(times), int)  # the number of the pod on all of its cards, or 0
        self.pod_labels = ("pod", "namespace")
        self.labels_its_codes = True  # as newer exporters do
        self.up: np.ndarray | None = np.ones(len(times))
        self.boot_time = np.full(len(times), times[0] - 86400.0)

    def fall_off_the_bus(self, card: int, start: int, end: int) -> None:
        """Its sensors freeze and its vitals go, from one scrape until a reboot at another."""
        for name, values in self.fields.items():
            values[card, start:end] = np.nan if name in VITALS else 79 if name == "XID_ERRORS" else values[card, start]
        if end < len(self.times):
            energy = self.fields["TOTAL_ENERGY_CONSUMPTION"]
            energy[:, end:] -= energy[:, end, None] - 1000
            self.boot_time[end:] = self.times[end] - 10

    def fail(self, start: int, end: int, up: float = 0) -> None:
        """Its scrapes fail. With an `up` of NaN, the store has nothing of them."""
        for values in self.fields.values():
            values[:, start:end] = np.nan
        if self.up is not None:
            self.up[start:end] = up
        self.boot_time[start:end] = np.nan

    def series(self, scrapes: slice = slice(None)) -> Iterator[Series]:
        times, pods = self.times[scrapes], self.pods[scrapes]
        for labels, values, wanted in self._all(scrapes, pods):
            if (known := wanted & ~np.isnan(values)).any():
                yield Series(labels, times[known], values[known])

    def _all(self, scrapes: slice, pods: np.ndarray) -> Iterator[tuple[dict[str, str], np.ndarray, np.ndarray | bool]]:
        if self.up is not None:
            yield {"__name__": "up", **self.labels}, self.up[scrapes], True
        node = {**self.labels, "job": "node", "instance": f"{self.name}:9100"}
        yield {"__name__": "node_boot_time_seconds", **node}, self.boot_time[scrapes], True
        for pod in np.unique(pods).tolist():
            workload = dict(zip(self.pod_labels, (f"train-{self.name}-{pod}", "ml"), strict=True)) if pod else {}
            for name, values in self.fields.items():
                for card, own in enumerate(values[:, scrapes]):
                    which = {"gpu": str(card), "UUID": f"GPU-{crc32(self.name.encode()):08x}-a{card}"}
                    labels = {"__name__": f"DCGM_FI_DEV_{name}", **self.labels, **self.own_labels, **which, **workload}
                    if name == "XID_ERRORS" and self.labels_its_codes:
                        for code in np.unique(own[own == own]).tolist():
                            yield labels | {"err_code": f"{code:g}"}, own, (pods == pod) & (own == code)
                    else:
                        yield labels, own, pods == pod
