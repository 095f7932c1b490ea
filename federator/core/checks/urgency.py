"""Which pages cannot wait: those that may show a critical fault that the next page would not.

This errs towards urgent. It runs no check, and asks only whether a reading has changed from which a critical finding
opens at once, on a card that does not have that finding yet. A reboot may end a finding, so one that comes back
after that counts as new.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from federator.config.fleet import FleetConfig, Tuning
from federator.config.profile import Profile
from federator.core.checks import error_codes
from federator.core.checks.engine import Rule
from federator.core.state.host import Host
from federator.core.state.source import HostSource
from federator.model.inputs import Observation
from federator.profiles.bound import BoundProfile
from federator.profiles.columns import Column
from federator.profiles.extraction import Extractor, Output, Plan, extract, plan_for

_CODES = error_codes.GAUGE, *error_codes.PER_CODE
_BOOT_TIME = "boot_time"
# Gives the host that a target's page shows under a name, with the target as its source, once it has been judged.
FindSource = Callable[[int, BoundProfile], tuple[Host, HostSource] | None]


class Succession(NamedTuple):
    target: int
    before: Observation | None
    page: Observation


class _Part(NamedTuple):
    """One host of a page, in which some reading that matters may have changed."""

    number: int  # of the succession
    bound: BoundProfile
    plan: Plan


class Urgency:
    def __init__(self, config: FleetConfig, rules: Sequence[Rule], find_source: FindSource) -> None:
        self._config = config
        self._find_source = find_source
        tunings = [config.tunings(), *(config.tunings([number]) for number in range(len(config.overrides)))]
        self._kinds: dict[str, set[str]] = {name: set() for name in (*_CODES, _BOOT_TIME)}
        for rule in (each for each in rules if _opens_critical_at_once(each, tunings)):
            for name in rule.readings:
                self._kinds.setdefault(name, set()).add(rule.name)
        self._all_codes_count = any(each[error_codes.KIND].severity == "critical" for each in tunings)
        self._watched = lru_cache(maxsize=256)(self._find_watched)
        self._critical_code = lru_cache(maxsize=4096)(self._find_critical_code)

    def find(self, successions: Sequence[Succession]) -> list[bool]:
        """Return whether each page is urgent. A target's first page is not, since it is never skipped."""
        urgent = [each.before is not None and not _is_alike(each.before, each.page) for each in successions]
        parts: dict[Extractor, list[_Part]] = {}
        for number, (_, before, page) in enumerate(successions):
            for bound in page.hosts if before and not urgent[number] else ():
                columns, families = self._watched(tuple(bound.columns.values()))
                if before and any(before.values[each] != page.values[each] for each in families):
                    plan = plan_for(bound.profile, columns, page.values)
                    parts.setdefault(plan.extractor, []).append(_Part(number, bound, plan))
        for extractor, alike in parts.items():
            for part, output, value in _changes(extractor, alike, successions):
                if not urgent[part.number]:
                    urgent[part.number] = self._is_new(successions[part.number].target, part.bound, output, value)
        return urgent

    def _find_watched(self, columns: tuple[Column, ...]) -> tuple[tuple[Column, ...], frozenset[int]]:
        watched = tuple(each for each in columns if each.name in self._kinds)
        return watched, frozenset().union(*(each.families for each in watched))

    def _is_new(self, target: int, bound: BoundProfile, output: Output, value: float) -> bool:
        """Whether the value may open a critical finding that is not open yet, or shows the reboot of a faulty host."""
        if output.name == _BOOT_TIME:
            found = self._find_source(target, bound)
            return bool(found and any(each.is_open and each.awaits_repair for each in found[0].findings.values()))
        position, part = output.slot.device, output.slot.part
        possible = {(kind, part) for kind in self._kinds[output.name]}
        number = error_codes.code_shown(output.name, part, value) if output.name in _CODES else None
        if number and (code := self._critical_code(bound.profile, number)):
            possible.add((error_codes.KIND, code))
        if not possible or not (found := self._find_source(target, bound)) or position >= len(found[1].numbers):
            return bool(possible)
        host, source = found
        card = host.card_at(source.numbers[position]) if position >= 0 else None
        for each in () if card and card.record.rebooted else host.findings.values():
            if each.card == (card.record.id if card else "") and each.ended is None and each.severity == "critical":
                possible -= {(each.kind, name) for name in (each.code or each.link, *each.folded)}
        return bool(possible)

    def _find_critical_code(self, profile: Profile, number: int) -> str:
        """Return the code's text if it is critical, and otherwise the empty string."""
        code = self._config.overridden(profile.vendor or "", profile.error_codes.describe(number))
        return code.text if code.severity == "critical" or self._all_codes_count else ""


def _opens_critical_at_once(rule: Rule, tunings: Sequence[Mapping[str, Tuning]]) -> bool:
    """Whether it does so on any host. The cause that a health watch names may be graver than the check."""
    own = [each[rule.name] for each in tunings]
    severities = {rule.case.severity or rule.check.severity, *(each.severity for each in own)}
    wait = rule.check.for_ if rule.case.for_ is None else rule.case.for_
    is_quick = rule.case.is_step or not wait or any(each.wait == 0 for each in own)
    return rule.scope == "watch" or ("critical" in severities and is_quick)


def _is_alike(before: Observation, page: Observation) -> bool:
    """Whether the two differ only in their values. If a change of workload waited, the wrong job could be blamed."""
    others = before._replace(hosts=page.hosts, values=page.values, time=page.time)
    if page.relayed or others != page or len(before.hosts) != len(page.hosts):
        return False
    pairs = zip(before.hosts, page.hosts, strict=True)
    return all(one is other or (one.devices == other.devices and one.shows_same_devices(other)) for one, other in pairs)


def _changes(
    extractor: Extractor, parts: Sequence[_Part], successions: Sequence[Succession]
) -> Iterator[tuple[_Part, Output, float]]:
    """Yield each reading that has a value now, and had another or none before."""
    pairs = [(each.plan, successions[each.number]) for each in parts]
    old = extract([(plan, each.before.values) for plan, each in pairs if each.before])
    new = extract([(plan, each.page.values) for plan, each in pairs])
    pages, outputs = np.nonzero((old != new) & ~np.isnan(new))
    for page, output, value in zip(pages.tolist(), outputs.tolist(), new[pages, outputs].tolist(), strict=True):
        yield parts[page], extractor.outputs[output], value
