"""What must hold for each part of a soak. Each verdict says what was seen, and what is wrong with it."""

import statistics
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from benchmarks.soak.receiver import FOLLOWED, Receiver
from benchmarks.soak.slurm import Slurm
from benchmarks.soak.timetable import CYCLE, OUTAGE, OUTAGES, STORM, Moment

_GROWTH_ALLOWED = 1.1
_COUNT_NOISE = 10  # tasks and files come and go with the scrapes under way
_FEWEST_CYCLES = 12  # with fewer, the second quarter is still warm-up
_DRAINED_SHARE = 0.1  # of an outage's backlog; a queue that works is seldom empty


class Usage(NamedTuple):
    megabytes: float
    tasks: float
    files: float


class Look(NamedTuple):
    """federator at one moment."""

    moment: Moment
    usage: Usage
    unfit: float  # the share of the stormy hosts that the gate turns away
    pending: float  # samples in the remote-write queue
    on_disk: float  # its bytes
    dropped: float
    slurm_failing: bool


class Verdict(NamedTuple):
    part: str
    seen: str
    faults: Sequence[str]


def _cycles(looks: Sequence[Look]) -> list[list[Look]]:
    return [list(own) for _, own in groupby(looks, lambda each: each.moment.cycle)]


def _failed(checks: dict[str, object]) -> list[str]:
    return [fault for fault, holds in checks.items() if not holds]


def storms(looks: Sequence[Look], hosts: int) -> Verdict:
    cycles, faults = _cycles(looks), []
    for number, own in enumerate(cycles, 1):
        if not any(each.unfit == 1 for each in own):
            faults.append(f"in cycle {number}, some stormy hosts were never unfit")
        elif not any(each.unfit == 0 for each in own if each.moment.step >= STORM.stop):
            faults.append(f"in cycle {number}, some hosts stayed unfit after their reset")
    return Verdict("Storms", f"{len(cycles) - len(faults)} of {len(cycles)} came and went, on {hosts} hosts", faults)


def outages(looks: Sequence[Look]) -> Verdict:
    """On a busy machine, a backlog may now and then last into the next outage."""
    cycles, waits = _cycles(looks), []
    for own in cycles:
        low = max(each.pending for each in own) * _DRAINED_SHARE
        steps = [each.moment.step for each in own if each.moment.step >= OUTAGE.stop and each.pending <= low]
        waits += [step + 1 - OUTAGE.stop for step in steps[:1]]
    samples, size, last = max(each.pending for each in looks), max(each.on_disk for each in looks), looks[-1]
    seen = (
        f"at most {samples:,.0f} samples and {size / 1e6:.0f} MB; drained after {len(waits)} of {len(cycles)} outages,"
        f" within {max(waits, default=0)} intervals"
    )
    checks = {
        "an outage put nothing on disk": all(any(e.on_disk for e in own if e.moment.outage) for own in cycles),
        "it often did not drain before the cycle ended": len(waits) >= 0.75 * len(cycles),
        f"{last.pending:,.0f} samples were left at the end": last.pending <= samples * _DRAINED_SHARE,
        f"{last.dropped:,.0f} samples were dropped": not last.dropped,
    }
    return Verdict("Queue", seen, _failed(checks))


def received(receiver: Receiver, healthy: int, scrapes: int) -> Verdict:
    """`scrapes` is how many each healthy target must have had."""
    fewest = min(receiver.scrapes.values(), default=0)
    turned_away = ", ".join(f"{kind} {receiver.turned_away[kind]}" for kind in OUTAGES)
    seen = (
        f"{receiver.samples:,} samples in {receiver.requests:,} requests; {receiver.checked:,} read whole (`up` and one"
        f" series in {FOLLOWED}); at least {fewest} scrapes of each healthy target; in outages it {turned_away}"
    )
    checks = {
        "some kind of outage met no request": len(receiver.turned_away) == len(OUTAGES),
        f"it has {len(receiver.scrapes)} of {healthy} healthy targets": len(receiver.scrapes) == healthy,
        f"it has only {fewest} of a target's {scrapes} scrapes": fewest >= scrapes,
    }
    return Verdict("Receiver", seen, [*_failed(checks), *receiver.faults])


def hangs(slurm: Slurm, looks: Sequence[Look]) -> Verdict:
    checks = {
        "no command hung": slurm.hung,
        "federator never said that Slurm fails": any(each.slurm_failing for each in looks),
        "federator still says that Slurm fails": not looks[-1].slurm_failing,
        f"{slurm.hanging} commands were left hanging": not slurm.hanging,
    }
    return Verdict("Slurm", f"{slurm.answered:,} commands were answered, and {slurm.hung} hung", _failed(checks))


def actions(slurm: Slurm, cycles: int) -> Verdict:
    """A cycle may pass with no drain, since federator holds still for a while whenever it is short of CPU."""
    seen = (
        f"{slurm.drains.total()} drains in {len(slurm.drains)} of {cycles} cycles, and {slurm.undrains} undrains;"
        f" at most {slurm.most_drained} out at once, of {slurm.cap} allowed"
    )
    checks = {
        "most cycles had no drain": 2 * len(slurm.drains) >= cycles,
        "the limit was never reached": slurm.most_drained >= slurm.cap,
        f"still drained at the end: {', '.join(slurm.drained)}": not slurm.drained,
    }
    return Verdict("Actions", seen, [*_failed(checks), *slurm.faults])


def growth(looks: Sequence[Look]) -> Verdict:
    """The second quarter against the last. Both are whole cycles, so that each has as much of every trouble."""
    cycles = [[each.usage for each in own if each.moment.step < CYCLE] for own in _cycles(looks)]
    by_cycle = " ".join(f"{_median([own]).megabytes:.0f}" for own in cycles)
    seen = f"MB in each cycle: {by_cycle}; at most {max(each.usage.megabytes for each in looks):.0f}"
    if len(cycles) < _FEWEST_CYCLES:
        return Verdict("Growth", f"{seen}; not judged, since that takes {_FEWEST_CYCLES} cycles", [])
    quarter, faults = len(cycles) // 4, []
    early, late = _median(cycles[len(cycles) // 2 - quarter :][:quarter]), _median(cycles[-quarter:])
    for name, was, now, noise in zip(Usage._fields, early, late, (0, _COUNT_NOISE, _COUNT_NOISE), strict=True):
        seen += f"; {name} from {was:.0f} to {now:.0f}"
        faults += [f"{name} grew from {was:.0f} to {now:.0f}"] if now > max(was * _GROWTH_ALLOWED, was + noise) else []
    return Verdict("Growth", seen, faults)


def _median(cycles: Sequence[Sequence[Usage]]) -> Usage:
    return Usage(*map(statistics.median, zip(*(each for own in cycles for each in own), strict=True)))
