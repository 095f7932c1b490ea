"""How the fixtures in this folder were made. They are a record of release 0.1.0, so never record over them.

    git worktree add ../release 4bcc253 && make -C ../release .venv
    ../release/.venv/bin/python -m tests.release.record stored

Run it from the root of this checkout. It starts the federator that is installed for that Python, in a temporary
directory, and talks to it only as a user would.

stored   plays the story in stored_fleet.py, stops the service, and copies its data directory byte for byte to
         stored/data. stored/answers.json is what the service last said of its hosts and events.

examples/ is a copy of the release's folder. Everything else was written by hand, and all hardware in it is invented.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.release import stored_fleet
from tests.release.harness import HERE, eventually, only


def _write(name, data):
    (HERE / name).write_text(json.dumps(data, indent=1, ensure_ascii=False) + "\n")


def stored(directory):
    served = stored_fleet.pages(stored_fleet.HEALTHY)

    def play(stage):
        pages = stored_fleet.pages(stage)
        served.update(dict.fromkeys(served) | pages)
        service.push(stored_fleet.gaudi("gaudi-01", stage))

    def spike_has_ended():
        assert only(service.findings("gpu-02", finding="power_over_limit"))["ended"]

    with stored_fleet.watching(directory, served) as service:
        play(stored_fleet.HEALTHY)
        service.push(stored_fleet.gaudi("gaudi-02", stored_fleet.HEALTHY))
        for host in stored_fleet.ADDRESSES:
            eventually(lambda host=host: service.host(host))
        play(stored_fleet.FAULTY)
        service.finding("gpu-02", "power_over_limit")
        play(stored_fleet.SETTLED)
        eventually(spike_has_ended)
        service.finding("gpu-01", "device_lost")
        service.finding("gpu-06", "device_lost")
        service.finding("gpu-04", "exporter_down")
        service.finding("gpu-05", "host_gone")
        answers = {"hosts": service.json("/api/v1/fleet", links="true")["hosts"], "events": service.events()}
    shutil.copytree(directory / "data", HERE / "stored/data")
    _write("stored/answers.json", answers)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        {"stored": stored}[sys.argv[1]](Path(temporary))
