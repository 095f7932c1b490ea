"""A few hosts of DCGM cards, what is really wrong with them, and how much of that their pages have given away.

It follows the rules of evidence and the behaviour of real A100s. It knows the core only by its verdicts.
"""

import json
import random
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from federator.model.inputs import Stopping
from tests.support.site import Site, node

TICK = 15  # between scrapes
BOOT = 45  # for which a booting host does not answer
NOTICE = 30  # for a code or a count: a second page, as a kill loses the last one
NOTICE_LOSS = 90  # for a card that is missing, or stands still beside live ones
NOTICE_STILLNESS = 330  # for a host whose cards all stand still, with no code
RECOVERY = 120  # from the sign of a repair to the host's return

HOSTS = {"n1": True, "n2": False, "n3": True, "n4": False}  # whether node_exporter runs there
SLOTS = 3
FIELDS = ("XID_ERRORS", "ECC_DBE_VOL_TOTAL", "ROW_REMAP_FAILURE", "TOTAL_ENERGY_CONSUMPTION")
XID, ECC, REMAP, ENERGY = FIELDS
CHECKS = ("error_code", "device_lost", "ecc_uncorrectable", "device_disabled")
# `burnt` is XID 79 again after every boot, in any host.
MENDED_BY = {"reset": {"xid119", "ecc"}, "reboot": {"xid119", "ecc", "xid79", "missing"}}
FAULTS = ("xid119", "ecc", "remap", "xid79", "missing", "burnt")


class WrongAnswerError(AssertionError):
    pass


class Step(NamedTuple):
    """A method of `World`, and the seconds that then pass. Any step may follow any other, so a story can be cut."""

    verb: str
    arguments: tuple
    seconds: int

    def __str__(self):
        return f"{' '.join(map(str, (self.verb, *self.arguments)))}, then {self.seconds} s"


def invent(seed, length):
    """Each story has its own favourite steps, since an even mix seldom does one rare thing right after another."""
    chance = random.Random(seed)
    hosts, liking = chance.sample(sorted(HOSTS), 2), defaultdict(lambda: chance.choice([0, 1, 1, 5]), fail=2)
    for _ in range(length):
        host, other = hosts if chance.random() < 0.8 else hosts[::-1]
        slot = chance.choice([0, 0, *range(SLOTS)])
        choices = [
            (7, "fail", (host, slot, chance.choice(FAULTS))),
            (1, "fail_all", (host, chance.choice(["xid79", "missing"]))),
            (2, "reset", (host, slot)),
            (4, "reboot", (host, chance.choice([0, 0, 60]))),
            (3, "swap", (host, slot)),
            (1, "move", (host, slot, other, chance.choice([0, 60]))),
            (1, "rename", (host,)),
            (2, "toggle_field", (host, chance.choice(FIELDS))),
            (1, "all_fields", (host,)),
            (1, "restart_exporter", (host,)),
            (1, "toggle_load", (host,)),
            (1, "check_off", (chance.choice(CHECKS),)),
            (2, "reload", ()),
            (1, "stop", ()),
            (1, "restart", ()),
            (2, "kill", ()),
            (1, "upgrade", ()),
            (1, "wipe", ()),
        ]
        ((_, verb, arguments),) = chance.choices(choices, [weight * liking[verb] for weight, verb, _ in choices])
        yield Step(verb, arguments, chance.choice([0, 15, 30, 60, 120, 120, 240, 420]))


@dataclass
class Fault:
    shown: int = 0  # for how long the pages have shown it, without a break
    known_by: set = field(default_factory=set)  # the checks that have had time to see it


@dataclass
class Card:
    name: str
    faults: dict = field(default_factory=dict)
    xid: int = 0
    ecc: int = 0
    joules: float = 9e7
    sensors: dict = field(default_factory=dict)
    failures: int = 0
    seen: int = 0  # pages that showed it alive in this host
    seen_moving: int = 0  # those of them that this release took
    joules_seen: float = 0
    repair_unseen: bool = False  # it was mended, and no page has shown a sign of that

    @property
    def is_frozen(self):
        return bool(self.faults.keys() & {"xid79", "burnt"})

    @property
    def is_alive(self):
        return not self.is_frozen and "missing" not in self.faults


@dataclass
class Host:
    name: str
    has_node: bool
    cards: list
    booted: float = 1_790_000_000
    boot_seen: float = 0
    up_at: float = 0
    node_up_at: float = 0
    hidden: set = field(default_factory=set)
    is_busy: bool = False
    failures: int = 0
    joint_failures: int = 0
    well_for: int = 0


def write_as_version_2(path):
    """Put the hosts and findings into the layout of version 2, less what it had no field for, and drop all else."""

    def less(fields, *names):
        return {name: value for name, value in fields.items() if name not in names}

    def card(own):
        newer = ("vitals", "slipped_at", "beyond_reboot", "codes_unjudged", "unrepaired")
        return {"card": own["id"], **less(own, "id", "baselines", "peers", *newer)}

    def host(stored):
        own, cards = stored["host"], stored.get("cards", ())
        baselines = [
            [[[each["number"], *key[:2]], *key[2:]], value]
            for each in cards
            for key, value in each.get("baselines", ())
        ]
        parts = {"devices": list(map(card, cards)), "removed": list(map(card, own.get("removed", ())))}
        return {**less(own, "booted_at", "joint_faults"), **parts, "baselines": baselines}

    def finding(stored):
        hint = {"severity": "info"} if stored["finding"].get("doubt") == "age" else {}
        return {**stored, "finding": less(stored["finding"], "subject", "incident", "doubt") | hint}

    with closing(sqlite3.connect(path, isolation_level=None)) as file:
        if file.execute("PRAGMA user_version").fetchone() != (3,):  # it has not been saved since the last upgrade
            return
        file.executescript("DROP TABLE progress; DELETE FROM ledger; DELETE FROM jobs; DELETE FROM charts;")
        for table, convert in (("hosts", host), ("findings", finding)):
            for key, record in file.execute(f"SELECT key, record FROM {table}").fetchall():
                file.execute(
                    f"UPDATE {table} SET record = ? WHERE key = ?", (json.dumps(convert(json.loads(record))), key)
                )
        file.executescript("PRAGMA user_version = 2")


class World:
    def __init__(self, directory, names):
        self.site, self.numbers, self.noise = Site(directory), count(), count()
        self.hosts = {name: Host(name, HOSTS[name], [self._new_card() for _ in range(SLOTS)]) for name in names}
        self.off, self.is_stopped, self.blind_until = set(), False, {}

    @property
    def now(self):
        return self.site.clock.time

    def play(self, step):
        """A stop lasts through the next step."""
        was_stopped = self.is_stopped
        getattr(self, step.verb)(*(self.hosts.get(each, each) for each in step.arguments))
        self.run(step.seconds)
        if was_stopped and self.is_stopped:
            self.kill()

    # What happens to the hardware

    def fail(self, host, slot, kind):
        card = host.cards[slot]
        if self.now < host.up_at or not card.is_alive or kind in card.faults:
            return
        card.faults[kind] = Fault()
        card.xid = {"xid119": 119, "xid79": 79, "burnt": 79}.get(kind, card.xid)
        card.ecc += kind == "ecc"
        card.failures += 1
        host.failures += 1
        host.joint_failures += any(each.faults for each in host.cards if each is not card)

    def fail_all(self, host, kind):
        for slot in range(SLOTS):
            self.fail(host, slot, kind)

    def reset(self, host, slot):
        """A card that is off the bus cannot be reached."""
        if host.cards[slot].is_alive:
            self._restart_driver(host.cards[slot], "reset")

    def reboot(self, host, node_lag=0, delay=0):
        host.booted, host.up_at = self.now + delay + TICK, self.now + delay + BOOT
        host.node_up_at, host.well_for = host.up_at + node_lag, 0
        for card in host.cards:
            self._restart_driver(card, "reboot")

    def swap(self, host, slot):
        host.cards[slot] = self._new_card()
        self.reboot(host)

    def move(self, host, slot, other, delay):
        """Two hosts exchange a card."""
        host.cards[slot], other.cards[slot] = other.cards[slot], host.cards[slot]
        self.reboot(host)
        self.reboot(other, delay=delay)
        for each in (host, other):
            card = each.cards[slot]
            card.seen, each.failures = 0, each.failures + bool(card.faults)
            card.failures += bool(card.faults)
            card.faults = {kind: Fault() for kind in card.faults}  # its new host's pages must show them

    def toggle_load(self, host):
        host.is_busy = not host.is_busy

    def _new_card(self):
        return Card(f"c{next(self.numbers)}", sensors={"GPU_TEMP": 35, "POWER_USAGE": 60, "GPU_UTIL": 0})

    def _restart_driver(self, card, how):
        for kind in MENDED_BY[how] & card.faults.keys():
            del card.faults[kind]
            card.repair_unseen = True
        card.xid, card.ecc, card.joules = 79 * card.is_frozen, 0, 0

    # What happens to the monitoring

    def rename(self, host):
        for port in (9400, 9100):
            self.site.remove(f"{host.name}:{port}")
        host.name += "x"

    def toggle_field(self, host, name):
        host.hidden ^= {name}

    def all_fields(self, host):
        host.hidden.clear()

    def restart_exporter(self, host):
        """It forgets each card's last XID, and mends nothing."""
        for card in host.cards:
            card.xid = 0

    def check_off(self, name):
        self.off.add(name)
        self._configure()

    def reload(self):
        """With every check on."""
        self.blind_until |= dict.fromkeys(self.off, self.now + NOTICE)
        self.off = set()
        self._configure()

    def _configure(self):
        self.site.reload(f"fleet: {{findings: {{{', '.join(f'{each}: {{enabled: false}}' for each in self.off)}}}}}")

    def stop(self):
        if not self.is_stopped:
            self.site.intake.tell_now(Stopping())
            self.site.save()
        self.is_stopped = True

    def restart(self):
        self.stop()
        self.kill()

    def kill(self):
        """All that came with the last pages is lost."""
        self.site.restart(killed=True)
        self.is_stopped = False
        for fault in (fault for host in self.hosts.values() for card in host.cards for fault in card.faults.values()):
            fault.shown = 0

    def upgrade(self):
        """From a release that did not note which readings a live card has, and let a code of unknown age go with it."""
        findings = (each for host in self.site.fleet.served() for each in host.open_findings)
        hints = {each.identity.uuid for each in findings if each.doubt == "age"}
        for host in self.hosts.values():
            gone = (
                card for card in host.cards if f"GPU-1{card.name}" in hints and (XID in host.hidden or not card.xid)
            )
            for fault in (fault for card in gone for fault in card.faults.values()):
                fault.known_by.discard("error_code")
        self.stop()
        self.site.database.close()
        write_as_version_2(self.site.database.path)
        self.kill()
        for card in (card for host in self.hosts.values() for card in host.cards):
            card.seen_moving = 0

    def wipe(self):
        """A start with an empty data directory."""
        self.site.database.close()
        shutil.rmtree(self.site.directory / "data", ignore_errors=True)
        self.kill()
        for host in self.hosts.values():
            host.failures = host.joint_failures = sum(bool(card.faults) for card in host.cards)
            host.boot_seen = 0
            for card in host.cards:
                card.faults = {kind: Fault() for kind in card.faults}
                card.seen, card.joules_seen, card.repair_unseen, card.failures = 0, 0, False, len(card.faults)

    # Time, and the pages

    def run(self, seconds):
        for left in reversed(range(seconds // TICK)):
            self.site.clock.time += TICK
            for host in self.hosts.values():
                self._work(host)
            if self.is_stopped:
                continue
            if not left:
                self.site.save()
            for host in self.hosts.values():
                self._scrape(host)
            self._judge()

    def _work(self, host):
        for card in host.cards:
            if card.is_alive and self.now >= host.up_at:
                watts = (300 if host.is_busy else 60) + next(self.noise) % 101 / 100
                card.sensors = {"GPU_TEMP": 35 + 20 * host.is_busy, "POWER_USAGE": watts, "GPU_UTIL": 97 * host.is_busy}
                card.joules += watts * TICK

    def _page(self, host):
        """A dead card repeats its sensors, and its memory use, energy and error counters go."""
        lines = {}
        for slot, card in enumerate(host.cards):
            fields = {**card.sensors, "SM_CLOCK": 1410, XID: card.xid}
            if card.is_alive:
                fields |= {"FB_USED": 30000 * host.is_busy, "PCIE_REPLAY_COUNTER": 0, ENERGY: round(card.joules * 1000)}
                fields |= {ECC: card.ecc, REMAP: int("remap" in card.faults)}
            labels = f'gpu="{slot}",UUID="GPU-1{card.name}",pci_bus_id="0000:1{slot}:00.0",modelName="NVIDIA A100"'
            for name in fields if "missing" not in card.faults else ():
                if name not in host.hidden:
                    lines.setdefault(name, []).append(f"DCGM_FI_DEV_{name}{{{labels}}} {fields[name]}\n")
        return "".join(line for family in lines.values() for line in family)

    def _scrape(self, host):
        is_up, node_is_up = self.now >= host.up_at, self.now >= host.node_up_at
        self.site.scrape(self._page(host) if is_up else None, f"{host.name}:9400")
        if host.has_node:
            self.site.scrape(node(host.booted) if node_is_up else None, f"{host.name}:9100", "k")
        is_new_boot = host.has_node and node_is_up and 0 < host.boot_seen < host.booted
        if host.has_node and node_is_up:
            host.boot_seen = host.booted
        for card in host.cards:
            card.repair_unseen &= not is_new_boot
            if is_up:
                self._witness(host, card)
        is_well = is_up and not any(card.faults or card.repair_unseen for card in host.cards)
        host.well_for = host.well_for + TICK if is_well and (node_is_up or not host.has_node) else 0

    # What could be known

    def _witness(self, host, card):
        if card.is_alive:
            card.seen, card.seen_moving = card.seen + 1, card.seen_moving + 1
            if ENERGY not in host.hidden:
                # A fall shows a reset only if the count is still under half of what it was two pages later.
                card.repair_unseen &= card.joules + 2 * TICK * card.sensors["POWER_USAGE"] >= card.joules_seen / 2
                card.joules_seen = card.joules
        for kind, fault in card.faults.items():
            signs = {check: wait for check, wait in self._signs(host, card, kind) if check not in self.off}
            fault.shown = fault.shown + TICK if signs else 0
            fault.known_by |= {check for check, wait in signs.items() if fault.shown > wait}
            # With no count and no boot time on offer, a code that leaves the page is all that a reset would show.
            if (XID in host.hidden or not card.xid) and ENERGY in host.hidden and not host.has_node:
                fault.known_by.discard("error_code")

    def _signs(self, host, card, kind):
        """The checks to which this page gives the fault away, each with the time that it may take."""
        code = card.xid if XID not in host.hidden and "missing" not in card.faults else 0
        if (kind, code) in (("xid119", 119), ("xid79", 79), ("burnt", 79)):
            yield "error_code", NOTICE
        if kind == "ecc" and card.is_alive and ECC not in host.hidden:
            yield "ecc_uncorrectable", NOTICE
        if kind == "remap" and card.is_alive and REMAP not in host.hidden:
            yield "device_disabled", NOTICE
        if kind == "missing" and card.seen > 1:
            yield "device_lost", NOTICE_LOSS
        if kind in ("xid79", "burnt"):
            if any(each.is_alive for each in host.cards):
                yield "device_lost", NOTICE_LOSS
            elif min(card.seen, card.seen_moving) > 2:
                yield "device_lost", NOTICE_STILLNESS

    # The invariants

    def _judge(self):
        view = self.site.wait(0).fleet.view()
        if self.site.failures:
            raise WrongAnswerError(f"the core raised: {self.site.failures}")
        watching = {each for each in CHECKS if each not in self.off and self.now > self.blind_until.get(each, 0)}
        for host in self.hosts.values():
            views = [each for each in view.hosts if each.name == host.name and each.key.vendor]
            for seen in views:
                free = {each.identity.uuid for each, yes in zip(seen.devices, view.free(seen), strict=True) if yes}
                for card in host.cards:
                    known = [kind for kind, fault in card.faults.items() if fault.known_by & watching]
                    if known and (seen.fitness.answer == "fit" or f"GPU-1{card.name}" in free):
                        what = "fit" if seen.fitness.answer == "fit" else "free"
                        raise WrongAnswerError(f"{what} with {known[0]}: {card.name} in {host.name}")
                if host.well_for > RECOVERY and seen.fitness.answer == "unfit":
                    self._judge_unfit(host, seen)
                if host.well_for > RECOVERY and seen.fitness.answer == "unknown":
                    raise WrongAnswerError(f"healthy and unknown: {host.name}, {seen.fitness}")
            if not views and host.well_for > RECOVERY:
                raise WrongAnswerError(f"not listed: {host.name}")

    def _judge_unfit(self, host, seen):
        """Only a repeat offender may stay out, and only one that has really failed so often."""
        cards = {f"GPU-1{card.name}": card for card in host.cards}
        for each in (each for each in seen.open_findings if each.is_hardware_fault and not each.doubt):
            card = cards.get(each.identity.uuid)
            has_offended = (
                card.failures >= 3 if card else not each.card and (host.failures >= 5 or host.joint_failures > 1)
            )
            if each.kind != "repeat_offender" or not has_offended:
                raise WrongAnswerError(f"healthy and unfit for {each.kind}: {host.name}, {each.evidence}")
