"""The soak's judges notice what they are there for."""

from types import SimpleNamespace

import pytest
from cramjam import snappy

from benchmarks.soak import judge
from benchmarks.soak.receiver import Receiver
from benchmarks.soak.slurm import Slurm
from benchmarks.soak.timetable import CYCLE, Moment
from tests.support.remote_write import WriteRequest


def looks(change=lambda look: look):
    """Of a good run, whose memory is a fifth higher in each storm."""
    found = []
    for moment in (Moment(cycle, step) for cycle in range(15) for step in range(CYCLE)):
        usage, queued = judge.Usage(400 + 80 * moment.storm, 50, 2000), 1000 * bool(moment.outage)
        found.append(change(judge.Look(moment, usage, moment.storm, queued, queued, 0, moment.slurm_hangs)))
    return found


def leak(look):
    return look._replace(usage=look.usage._replace(megabytes=look.usage.megabytes + 7 * look.moment.cycle))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda look: look, None),
        (leak, "megabytes grew"),
        (lambda look: look._replace(unfit=0), "never unfit"),
        (lambda look: look._replace(unfit=1), "stayed unfit"),
        (lambda look: look._replace(on_disk=0), "nothing on disk"),
        (lambda look: look._replace(pending=1000), "did not drain"),
        (lambda look: look._replace(dropped=1), "dropped"),
    ],
)
def test_the_looks_are_judged(change, fault):
    seen = looks(change)
    faults = [*judge.storms(seen, 1).faults, *judge.outages(seen).faults, *judge.growth(seen).faults]
    assert fault in faults[0] if fault else not faults


def test_the_receiver_takes_a_repeat_and_nothing_invalid_or_out_of_order():
    receiver = Receiver(SimpleNamespace(elapsed=lambda: 1))
    labels = [{"name": "__name__", "value": "up"}, {"name": "job", "value": "dcgm-exporter"}]
    for time in (2, 2, 3, 1):
        request = WriteRequest(timeseries=[{"labels": labels, "samples": [{"timestamp": time}]}])
        receiver.take(bytes(snappy.compress_raw(request.SerializeToString())))
    receiver.take(b"\x05rubbish")
    no_outage, too_few, late, invalid = judge.received(receiver, healthy=1, scrapes=3).faults
    assert ("outage" in no_outage, "2 of" in too_few, "order" in late, "not valid" in invalid) == (True,) * 4


@pytest.mark.parametrize(
    ("updates", "fault"),
    [
        ([("a", "DRAIN", 5), ("a", "UNDRAIN", 16)], None),
        ([], "no drain"),
        ([("a", "DRAIN", 5)], "still drained"),
        ([("a", "DRAIN", 5), ("a", "UNDRAIN", 8)], "not repaired"),
        ([("c", "DRAIN", 5), ("c", "UNDRAIN", 16)], "healthy"),
        ([("a", "DRAIN", 5), ("b", "DRAIN", 5), ("a", "UNDRAIN", 16), ("b", "UNDRAIN", 16)], "max_hosts is 1"),
    ],
)
def test_slurm_checks_each_update(tmp_path, updates, fault):
    timetable = SimpleNamespace()
    slurm = Slurm(timetable, ["a", "b", "c"], 2, tmp_path)
    for node, state, step in updates:
        timetable.now = lambda step=step: Moment(0, step)
        slurm.reply(["scontrol", "update", f"NodeName={node}", f"State={state}"])
    faults = judge.actions(slurm, cycles=1).faults
    assert fault in faults[0] if fault else not faults
