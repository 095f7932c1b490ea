"""The pipeline from pages and pushes to findings, with no network and on a clock that the test turns."""

from textwrap import dedent

from federator.config.load import load_config
from federator.core.step import Core
from federator.formats.selectors import parse_selector
from federator.formats.target_lists import discovered
from federator.inputs.intake import Intake
from federator.inputs.pages import PageReader
from federator.inputs.push.batch import Batch
from federator.inputs.push.receiver import Receiver
from federator.inputs.target_state import TargetState
from federator.model.findings import Author, Maintenance, Window
from federator.model.inputs import Clear, Forget, Started, Stopping
from federator.outputs import fleet_json
from federator.outputs.accel_series import AccelSeries
from federator.relabel.targets import make_target
from federator.series.report import Report
from federator.series.view import View
from federator.steps import finish
from federator.store.database import Database
from tests.support.exposition import labels_of, series
from tests.support.pipeline import rendered
from tests.support.shared import ROOT

ADMIN = Author("root")
JOBS = "scrape_configs: [{job_name: j}, {job_name: k}]\ninflux:\n"
PLAIN = ("job", "instance", "host", "vendor", "uuid")
_REPORT = Report(True, 0, 0, 0, 0, 0, 0, 0)


class FakeClock:
    time = 1_800_000_000.0

    def now(self):
        return self.time

    system = steady = now
    jumped = 0.0


def gpus(*cards, bus=True, **fields):
    """A DCGM page. A card is a letter, which gives its UUID and, by the alphabet, its bus.

    A field is one value for all cards, or a value for some by letter. `TEMP=60` is DCGM_FI_DEV_GPU_TEMP.
    """
    short = {"TEMP": "DEV_GPU_TEMP", "UTIL": "DEV_GPU_UTIL", "XID": "DEV_XID_ERRORS", "ECC": "DEV_ECC_DBE_VOL_TOTAL"}
    lines = []
    for field, values in {"TEMP": 50, **fields}.items():
        for index, card in enumerate(cards):
            place = f',pci_bus_id="0000:{ord(card[0].lower()):x}:00.0"' if bus else ""
            value = values.get(card) if isinstance(values, dict) else values
            if value is not None:
                lines.append(f'DCGM_FI_{short.get(field, field)}{{gpu="{index}",UUID="GPU-1{card}"{place}}} {value}\n')
    return "".join(lines)


class Site:
    def __init__(self, directory, config=""):
        self.directory = directory
        self.clock = FakeClock()
        self.unsaved, self.failures, self.on_changes = {}, [], lambda _: None
        self._start(config)
        self.intake.tell(Started())  # with the first step, so that a stored host's target can be added first

    def _load(self, config):
        self._text = text = dedent(config)
        (self.directory / "site.yml").write_text(text if "scrape_configs" in text else JOBS + text)
        self.config = load_config(self.directory / "site.yml")

    def _start(self, config):
        self._load(config)
        self.database = Database(self.directory / "data")
        self.view, self.fleet = View(), Core(self.config.fleet, self.clock.time, self.database.load())
        self.intake, self.accel = Intake(self.view, self.fleet, self.clock, self._deliver), AccelSeries()
        self.receiver = Receiver(self.intake)
        self.receiver.set_job(self.config.pushes)
        self.targets, self._fingerprints = {}, {}

    def _deliver(self, changes):
        self.unsaved |= {(each.table, each.key): each for each in changes.writes}
        self.failures += changes.failures
        self.on_changes(changes)

    def restart(self, config=None, *, killed=False):
        """The targets are discovered again. If it is `killed`, whatever was not saved is lost."""
        places = list(self.targets)
        if not killed:
            self.intake.tell_now(Stopping())
            self.save()
        self.unsaved = {}
        self.database.close()
        self._start(self._text if config is None else config)
        for place in places:
            self._target(*place)
        return self.tell(Started())

    def save(self):
        unsaved, self.unsaved = self.unsaved, {}
        self.database.save(unsaved.values())
        return self

    def stored(self):
        """What a restart would find."""
        self.database.close()
        return self.database.load()

    def tell(self, *inputs):
        self.intake.tell(*inputs)
        return self.wait(0)

    def reload(self, config):
        """Of the `fleet` section and the check files."""
        self._load(config)
        return self.tell(self.config.fleet)

    def _target(self, address, job, labels):
        if (address, job, labels) not in self.targets:
            (found,) = (each for each in self.config.jobs if each.name == job)
            target = make_target(discovered(address, dict(labels)), found.targets)
            self.targets[address, job, labels] = TargetState(found, target, self.intake)
        return self.targets[address, job, labels]

    def scrape(self, page, address="n1:9400", job="j", **labels):
        """A page of None fails."""
        tracked = self._target(address, job, tuple(labels.items()))
        if page is None:
            tracked.fail("it is off", _REPORT._replace(up=False), self.clock.time)
        else:
            reader = PageReader(tracked.job, tracked.cache, openmetrics=False)
            finish(reader.feed(page if isinstance(page, bytes) else page.encode()))
            before = self._fingerprints.get(tracked)
            result = finish(reader.close(tracked.target, tracked.report, self.clock.time, before))
            self._fingerprints[tracked] = result.fingerprint
            tracked.succeed(result.cache, result.snapshot, _REPORT._replace(scraped=result.cache.binding.scraped))
        self.intake.take_in([tracked.target.key])
        return self

    def keep(self, seconds, page, *arguments, **labels):
        """Scrape the same page now and every 10 s for this long."""
        self.scrape(page, *arguments, **labels)
        for _ in range(seconds // 10):
            self.wait(10).scrape(page, *arguments, **labels)
        return self.wait(seconds % 10)

    def remove(self, address="n1:9400"):
        for place in [place for place in self.targets if place[0] == address]:
            self._fingerprints.pop(tracked := self.targets.pop(place), None)
            tracked.withdraw()
        return self.wait(0)

    def push(self, lines, host="sender", anonymous=False):
        """Timestamps are seconds in text, and nanoseconds in bytes."""
        body, precision = (lines, "ns") if isinstance(lines, bytes) else (dedent(lines).encode(), "s")
        batch = Batch(body, precision, host, anonymous=anonymous)
        while not batch.ended:
            finish(self.receiver.store_part(batch))
        return self

    def wait(self, seconds):
        self.clock.time += seconds
        finish(self.receiver.expire())
        finish(self.intake.catch_up())
        return self

    def federate(self, *match):
        selectors = [parse_selector(each) for each in match]
        derived = self.accel.snapshots(self.wait(0).fleet.view(), selectors)
        return rendered(finish(self.view.cut(derived, selectors)).snapshots, match)

    def series(self, *match, without=PLAIN):
        return series(self.federate(*match), without)

    def values(self, name):
        """Of a family, as numbers, by whatever labels tell its series apart."""
        found = self.series("accel_" + name)
        return {key[key.index("{") + 1 : -1].replace("device=", ""): float(value) for key, value in found.items()}

    def states(self):
        """By the card's letter, or by index where there is no UUID."""
        found = labels_of(self.federate("accel_device_state"), "accel_device_state")
        return {each.get("uuid", "").removeprefix("GPU-1") or each["device"]: each["state"] for each in found}

    def findings(self):
        found = labels_of(self.federate("accel_finding"), "accel_finding")
        parts = (
            (each["finding"], each.get("uuid", "")[5:] or each.get("device"), each.get("link"), each.get("code"))
            for each in found
        )
        return sorted(" ".join(filter(None, each)) for each in parts)

    def history(self):
        return list(self.fleet.events())[::-1]

    def events(self):
        return [" ".join(filter(None, (each.event, each.finding))) for each in self.history()]

    def hosts(self):
        view = self.wait(0).fleet.view()
        return [fleet_json.describe_host(view, host, links=True) for host in sorted(view.hosts, key=lambda h: h.key)]

    def host(self):
        (host,) = self.hosts()
        return host

    def open(self):
        """The open findings of every host, as JSON."""
        return [each for host in self.hosts() for each in host["findings"] if not each["ended"]]

    def finding(self):
        (only,) = self.open()
        return only

    def clear(self):
        faults = (
            (host.id, {f.id for f in host.findings if f.kind != "repeat_offender"}) for host in self.fleet.served()
        )
        return self.tell(*(Clear(host, frozenset(own), ADMIN) for host, own in faults))

    def forget(self, name=""):
        """The departed host of this name, or all that are served."""
        hosts = finish(self.fleet.retired(name)) if name else self.fleet.served()
        return self.tell(*(Forget(host.id, ADMIN) for host in hosts if name in ("", host.name)))

    def plan(self, seconds, *names, reason="new fans"):
        """Put these hosts, or all, under maintenance."""
        planned = Maintenance(reason, "ana", self.clock.time, self.clock.time + seconds)
        hosts = [each for each in self.fleet.served() if each.name in names or not names]
        return self.tell(*(Window(each.key, planned) for each in hosts))

    def totals(self):
        view = self.wait(0).fleet.view()
        return finish(fleet_json.totals(view, view.hosts))


def case(name):
    """A small page that shows one thing."""
    return (ROOT / "tests/cases" / name).read_text()


def node(boot=1_700_000_000, **ports):
    """node_exporter's page. Each keyword is a field of one InfiniBand port."""
    fields = (f'node_infiniband_{name}{{device="mlx5_0",port="1"}} {value}\n' for name, value in ports.items())
    return f"node_boot_time_seconds {boot}\n" + "".join(fields)


def with_job(page, job):
    return page.replace("} ", f',hpc_job="{job}"}} ')
