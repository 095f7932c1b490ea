"""The reports, their tables and their columns. It imports little, to keep the command quick."""

from typing import Any, NamedTuple

Row = dict[str, Any]
Tables = dict[str, list[Row]]  # by what each has a row for


class Columns(NamedTuple):
    shown: str  # in a terminal
    more: str = ""  # in CSV and JSON too
    last: str = ""  # in a terminal too. They come last, since scripts may count on the places of the others.

    @property
    def names(self) -> list[str]:
        return f"{self.shown} {self.more} {self.last}".split()


_HOURS = "healthy_hours faulty_hours maintenance_hours unseen_hours availability host_down_hours"
_LOSSES = "out_of_use_hours lost_to_faults_hours unallocated_hours"
_USE = "allocated_hours busy_hours idle_hours unseen_hours mean_utilization energy_kwh"
_REPAIRS = "faults open mean_repair_hours"

# The first table of each report is the one that CSV gives by default.
REPORTS: dict[str, dict[str, Columns]] = {
    "assets": {
        "card": Columns("host device state model serial uuid bus_id driver first_seen last_seen", "vendor cluster"),
    },
    "faults": {
        "card": Columns(
            f"host device serial finding code link action {_REPAIRS} last",
            "first occurrences severity vendor cluster model uuid bus_id driver summary evidence workloads",
        ),
        "kind": Columns(f"finding code vendor model hosts cards {_REPAIRS}"),
    },
    "rma": {
        "card": Columns(
            "host device state model serial uuid since incidents codes",
            "finding removed vendor cluster bus_id driver history",
            "evidence",
        ),
    },
    "availability": {
        "host": Columns(f"host model {_HOURS}", "vendor cluster", _LOSSES),
        "model": Columns(f"vendor model hosts {_HOURS}", "", _LOSSES),
    },
    "usage": {
        **{
            owner: Columns(f"{owner} jobs {_USE}", "", "killed_by_hardware killed_hours")
            for owner in ("user", "account", "namespace")
        },
        "job": Columns(f"job name user namespace state {_USE}", "account cluster start end"),
    },
}
