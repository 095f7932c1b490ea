"""What 100,000 departed hosts of 8 cards cost: `python -m benchmarks.departed`.

Real hosts come and go through the core, and all that it then holds is weighed. Healthy hosts beyond the latest 5,000
cost nothing, and the cost of faulty ones grows in a straight line, so that is measured on a sample and scaled.
"""

import gc
import tempfile
import tracemalloc
from pathlib import Path
from uuid import NAMESPACE_OID, uuid5

from federator.core import events
from federator.core.departed import RECENT_HOSTS
from tests.support.site import Site

HOSTS, SAMPLE, _AT_ONCE = 100_000, 1000, 100
_FIELDS = {"GPU_TEMP": 50, "GPU_UTIL": 90, "POWER_USAGE": 500, "ECC_DBE_VOL_TOTAL": 0, "TOTAL_ENERGY_CONSUMPTION": 1e9}


def _page(host: int, xid: int) -> str:
    cards = (
        f'gpu="{n}",UUID="GPU-{uuid5(NAMESPACE_OID, str((host, n)))}",pci_bus_id="00000000:{n + 1}B:00.0",'
        'modelName="NVIDIA H100 80GB HBM3",DCGM_FI_DRIVER_VERSION="550.90.07"'
        for n in range(8)
    )
    return "".join(
        f"DCGM_FI_DEV_{name}{{{labels}}} {value}\n"
        for n, labels in enumerate(cards)
        for name, value in {**_FIELDS, "XID_ERRORS": 0 if n else xid}.items()
    )


def _bytes_a_host(directory: Path, xid: int) -> float:
    """Weigh the core after each half of the sample, so that what does not grow with the hosts cancels out."""
    site, weights = Site(directory), []
    tracemalloc.start()
    for first in range(0, 2 * SAMPLE, _AT_ONCE):
        names = {number: f"gpu-{number:06}:9400" for number in range(first, first + _AT_ONCE)}
        for code in (0, xid):
            for number, address in names.items():
                site.scrape(_page(number, code), address)
        for address in names.values():
            site.remove(address)
        site.wait(3600).wait(3600).save()
        if (first + _AT_ONCE) % SAMPLE == 0:
            gc.collect()
            weights.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    site.database.close()
    return (weights[1] - weights[0]) / SAMPLE


def main() -> None:
    events.EVENTS_KEPT = 100  # the history has a limit of its own, and must be full before the first weighing
    costs = []
    for xid in (0, 79):
        with tempfile.TemporaryDirectory() as scratch:
            costs.append(_bytes_a_host(Path(scratch), xid))
    print("a healthy host: {:.0f} bytes; one with an open fault: {:.0f} bytes".format(*costs))
    for share in (0, 0.01, 0.1, 1):
        faulty = share * HOSTS
        total = min(HOSTS - faulty, RECENT_HOSTS) * costs[0] + faulty * costs[1]
        print(f"{HOSTS:,} hosts, {share:.0%} with an open fault: {total / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
