"""The actions on a Site, with schedulers held in memory and a kill at any chosen step."""

import json
from collections import defaultdict
from dataclasses import replace

from federator.actions.reconciler import ActionState, Reconciler
from federator.model.nodes import Outage
from federator.model.schedulers import SchedulerNode
from federator.schedulers.protocol import ActionError
from tests.support.service import one_job
from tests.support.site import gpus

LIVE = "dry_run: false, for: 30s, max_hosts: 2"


class KilledError(Exception):
    pass


def page(name, xid=0, energy=1e9, lost=False, **fields):
    """Of a host with two cards, of which the first may be sick. A lower `energy` is a reset."""
    first, second = f"a{name}", f"b{name}"
    cards = [second] if lost else [first, second]
    return gpus(*cards, XID={first: xid, second: 0}, DEV_TOTAL_ENERGY_CONSUMPTION=energy, **fields)


class FakeScheduler:
    def __init__(self, wanted, nodes, moment):
        self.wanted, self._moment = wanted, moment
        self.held = {each: SchedulerNode(each) for each in nodes}
        self.calls, self.announced = [], []
        self.error = self.refusal = ""

    def change(self, name, **fields):
        """As a person would."""
        sets = {key: frozenset(value) if key in ("ours", "barred") else value for key, value in fields.items()}
        self.held[name] = replace(self.held[name], **{"outage": None} | sets if "ours" in sets else sets)

    @property
    def out(self):
        return sorted(name for name, node in self.held.items() if node.ours)

    async def nodes(self, *, fresh):
        return None if self.error else dict(self.held)

    async def carry_out(self, step, node):
        self._moment()
        self.calls.append((step.place.node, step.mark, step.make))
        if self.refusal:
            raise ActionError(self.refusal)
        held = self.held[node.name]
        is_schedulers_own = held.outage and held.outage.cause in ("prolog", "registration")
        assert is_schedulers_own or (step.mark not in held.barred and (step.make or step.mark in held.ours))
        ours = held.ours | {step.mark} if step.make else held.ours - {step.mark}
        outage = Outage("federator", step.reason, remedy="resume") if ours - {"condition"} else None
        self.change(node.name, ours=ours, barred=held.barred - {step.mark}, outage=outage)
        self._moment()
        return True

    async def announce(self, note, node):
        self.announced.append(note.result)


class Rig:
    """Hosts n1, n2 and so on, each with a node of its name."""

    def __init__(self, site, hosts=4, scheduler=None, wanted=("drain",)):
        self.site, self.paused, self.kill_in = site, "", None
        self.pages = {f"n{number}": page(f"n{number}") for number in range(1, hosts + 1)}
        self.labels = defaultdict(dict)  # more of them, for each host's target
        self.scheduler = scheduler or FakeScheduler(wanted, self.pages, self._moment)
        self.state = ActionState()
        self.configure()
        self._scrape()

    def configure(self, config=None):
        if config:
            self.site.reload(config)
        parts = self.site.intake, self.state, self._save, lambda: self.paused
        self.reconciler = Reconciler(self.site.config.actions, {"slurm": self.scheduler}, *parts, lambda _: {})

    def set(self, *names, **state):
        self.pages |= {name: page(name, **state) for name in names}

    def kill(self):
        """What was not saved is lost."""
        self.site.restart(killed=True)
        self.state = ActionState()
        self.configure()

    async def run(self, seconds):
        """A scrape of each host and then the actions' rounds, now and every 10 s."""
        for step in range(seconds // 10 + 1):
            self.site.wait(10 if step else 0)
            self._scrape()
            try:
                for _ in range(50):
                    if not await self.reconciler.reconcile():
                        break
                else:
                    raise AssertionError("the actions never come to rest")
                await self._save()
            except KilledError:
                self.kill()
        return self.scheduler.out

    def events(self, kind=""):
        found = [each for each in self.site.history() if each.event.startswith("action_" + kind)]
        return [each.message if kind else each.event.removeprefix("action_") for each in found]

    def _scrape(self):
        for name, text in self.pages.items():
            self.site.scrape(text, f"{name}:9400", pool="dev" if name == "n4" else "train", **self.labels[name])

    async def _save(self):
        if self.site.unsaved:
            self._moment()
            self.site.save()
            self._moment()

    def _moment(self):
        if self.kill_in is not None:
            self.kill_in -= 1
            if self.kill_in < 0:
                self.kill_in = None
                raise KilledError


async def exporters_for(exporter, names):
    """An exporter for each name, and the config's text that scrapes them quickly."""
    nodes = {name: await exporter(page(name)) for name in names}
    groups = [{"targets": [each.address], "labels": {"host": name}} for name, each in nodes.items()]
    return nodes, one_job(interval="500ms", static_configs=json.dumps(groups))


async def told(service, host, event):
    """The messages of one kind of event."""
    events = (await service.json(f"/api/v1/events?host={host}"))["events"]
    return [each["message"] for each in events if each["event"] == event]
