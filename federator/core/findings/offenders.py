"""Count incidents against cards and hosts, and name those that keep failing."""

from collections.abc import Sequence

from federator.config.check import Check
from federator.core.state.host import NEVER, Condition, Host, Review
from federator.formats.units import format_duration
from federator.model.findings import REPEAT_OFFENDER, Finding, FindingKey

_KEPT = 16
_BOARD_ADVICE = "New cards will not mend it. Have the GPU board, its power supply and its PCIe connections inspected."


def count(host: Host, finding: Finding, time: float) -> None:
    """Count a card's fault. One that joins an open incident is no further fault, as nobody has tried a repair."""
    others = [each for each in host.open_findings() if each.card and each.joins_incidents and each.id != finding.id]
    fellows = [each for each in others if each.incident == finding.incident]
    if host.maintenance or not (card := host.cards.get(finding.card)):
        return
    if time > finding.since or not fellows:
        card.update(faults=(*card.record.faults, time)[-_KEPT:])
        if len(others) == len(fellows):
            host.update(faults=(*host.record.faults, time)[-_KEPT:])
    elif len(cards := {each.card for each in fellows}) == 1 and finding.card not in cards:
        # Cards that fail together are the host's fault, so the first of them is let off.
        host.update(joint_faults=(*host.record.joint_faults, time)[-_KEPT:])
        if first := host.cards.get(fellows[0].card):
            first.update(faults=tuple(each for each in first.record.faults if each not in {f.since for f in fellows}))


def let_off(host: Host, finding: Finding) -> None:
    """Take back the count of a fault that has turned out to be widespread."""

    def without(times: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(each for each in times if each != finding.since)

    host.update(faults=without(host.record.faults), joint_faults=without(host.record.joint_faults))
    if card := host.cards.get(finding.card):
        card.update(faults=without(card.record.faults))


def conditions(host: Host, check: Check, now: float) -> tuple[Sequence[Condition], Review]:
    """The cards that keep failing, or else the host, and when the first of those counts runs out."""
    if not host.record.faults and not any(each.record.faults for each in host.cards.values()):
        return (), NEVER
    found, expiry, whole = list[Condition](), NEVER, FindingKey(REPEAT_OFFENDER)
    histories = [
        *((whole._replace(card=card), each.record.faults, "faults", "within") for card, each in host.cards.items()),
        (whole, host.record.joint_faults, "joint_faults", "joint_within"),
        (whole, host.record.faults, "host_faults", "within"),
    ]
    for key, faults, setting, period in (each for each in histories if len(each[1]) > 1):
        tuning, is_joint = host.tuning(key), setting == "joint_faults"
        within, least = tuning.number(check, period), max(2, round(tuning.number(check, setting)))
        recent = [time for time in faults if time > now - within]
        if len(recent) < least or (found and not key.card and not is_joint):  # one bad card does not make a bad host
            continue
        what = "times that its cards failed together" if is_joint else "hardware faults"
        evidence = f"{len(recent)} {what} within {format_duration(within)}, each after a repair"
        condition = Condition(key, recent[least - 1], evidence, value=len(recent), value_at=recent[-1])
        if is_joint:
            condition = condition._replace(action="inspect", advice=_BOARD_ADVICE)
        found.append(condition._replace(until_repaired=bool(key.card)))
        expiry |= Review(recent[-least] + within)
    return found, expiry
