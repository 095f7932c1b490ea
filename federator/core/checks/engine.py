"""Run every check's conditions over the rows that were just filled.

Each condition is a few array operations. Python runs for a row only when a condition starts, stops or gets worse
there, or when a counter that is watched for steps has changed.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from federator.config.check import Case, Check, Test
from federator.config.fleet import FleetConfig
from federator.core.checks import evidence, peers
from federator.core.checks.figures import Figures, Flags, rate_key, usual_key
from federator.core.checks.results import CheckResults, NewBaselines
from federator.core.checks.tuning import Tunings
from federator.core.readings.filling import Batch
from federator.core.readings.table import NO_DEVICE, Block, Place, Table, as_rows
from federator.core.state.host import Condition, ConditionAt, Host
from federator.formats.readings import DEVICE_FACTS
from federator.model.findings import FindingKey

_STEPS_KEPT = 64


class Rule(NamedTuple):
    """One case of one check."""

    name: str
    check: Check
    case: Case
    scope: str
    readings: tuple[str, ...]


def rules_of(config: FleetConfig) -> list[Rule]:
    def scope(name: str) -> str:
        return "device" if name in DEVICE_FACTS else config.readings[name].scope

    cases = ((name, check, case) for name, check in config.checks.items() for case in check.all_cases())
    return [Rule(name, check, case, scope(case.when[0].reading), case.readings()) for name, check, case in cases]


class Engine:
    def __init__(self, config: FleetConfig, table: Table, tunings: Tunings) -> None:
        self.rules = rules_of(config)
        self.order = {rule.case: number for number, rule in enumerate(self.rules)}
        self._config = config
        self._table = table
        self._tunings = tunings
        self._levels = [rule for rule in self.rules if not rule.case.is_step]
        self._steps: dict[str, list[Rule]] = {}
        for rule in self.rules:
            if rule.case.is_step:
                self._steps.setdefault(rule.readings[0], []).append(rule)

    def figures(self, batch: Batch, baselines: NewBaselines) -> dict[str, Figures]:
        blocks = self._table.blocks
        return {scope: Figures(blocks[scope], rows, self._tunings, baselines) for scope, rows in batch.items()}

    def run(self, figures: Mapping[str, Figures], baselines: NewBaselines, now: float) -> CheckResults:
        results = CheckResults(baselines)
        with np.errstate(all="ignore"):
            for rule in self._levels:
                if (own := figures.get(rule.scope)) and all(map(own.has, rule.readings)):
                    results.conditions += self._compare(rule, own, now)
        for name, rules in self._steps.items():
            if own := figures.get(rules[0].scope):
                for row, value in own.changed(name):
                    if value is not None:
                        self._step(rules, own.block, row, value, now, results)
        return results

    def compare_peers(self) -> None:
        """Work out what each row is compared with. Only devices that meet a case's other conditions count."""
        figures: dict[str, Figures] = {}
        for rule in self._levels:
            block = self._table.block(rule.scope)
            if not all(name in block.columns or name in DEVICE_FACTS for name in rule.readings):
                continue
            for test in (each for each in rule.case.when if each.compares):
                if rule.scope not in figures:
                    figures[rule.scope] = Figures(block, None, self._tunings, NewBaselines())
                own = figures[rule.scope]
                values = np.where(own.reading("link_optional") > 0, np.nan, own.reading(test.reading))
                with np.errstate(all="ignore"):
                    for other in (each for each in rule.case.when if not (each.compares or each.per or each.own)):
                        values = np.where(own.holds(rule.name, rule.check, other), values, np.nan)
                is_empty = np.isnan(values).all()
                block.state(usual_key(test))[:] = np.nan if is_empty else peers.compared_with(test, values, own)

    def can_check(self, host: Host, key: FindingKey) -> bool | None:
        """Whether the figures are there that would show this finding's condition. None if even its readings are not."""
        seen = [
            not any(_warming_up(block, row, test) for test in rule.case.when)
            for rule, block, row in self._rows_read(host, key)
        ]
        if seen:
            return all(seen)
        if not (key.code and any(each.name == key.kind and each.scope == "watch" for each in self._levels)):
            return None
        # A code's row leaves the page with its cause, while the rows of what is healthy stay.
        numbers = {
            each.record.number for name, each in host.cards.items() if each.is_present and key.card in ("", name)
        }
        return True if any(each.number in numbers for each in host.rows.places.get("watch", ())) else None

    def dormant(self, host: Host, key: FindingKey) -> Iterator[Test]:
        """The cases' first conditions that still hold, as for a slow PCIe link whose card has only gone idle."""
        for rule, block, row in self._rows_read(host, key):
            first, *others = rule.case.when
            if others and not first.per:
                figures = Figures(block, as_rows([row]), self._tunings, NewBaselines())
                with np.errstate(all="ignore"):
                    holds = figures.holds(rule.name, rule.check, first).all()
                if holds:
                    yield first

    def _rows_read(self, host: Host, key: FindingKey) -> Iterator[tuple[Rule, Block, int]]:
        """The cases that could raise this finding and have their readings, each with its row."""
        card = host.cards.get(key.card)
        number = card.record.number if card else NO_DEVICE
        for rule in self._levels:
            if rule.name != key.kind or (rule.scope == "device" and rule.case.link != key.link):
                continue
            part = "" if rule.scope in ("device", "host") else key.link or key.code
            block, rows = self._table.block(rule.scope), host.rows.by_place(rule.scope)
            own = [rows.get(Place(number, key.device, part), 0)]
            if (rule.case.shared and not key.card) or (rule.scope == "link" and not part):  # it stands for many
                own = [row for place, row in rows.items() if not card or place.number == number]
            for row in filter(None, own):
                if all(name in DEVICE_FACTS or block.get(name, row) is not None for name in rule.readings):
                    yield rule, block, row

    def _compare(
        self, rule: Rule, figures: Figures, now: float
    ) -> Iterator[tuple[Host, ConditionAt, Condition | None]]:
        name, check, case = rule[:3]
        block, first = figures.block, case.when[0]
        holds: Flags = figures.holds(name, check, first)
        for test in case.when[1:]:
            if holds.any() or test.per or test.over:  # these two must see every value
                holds &= figures.holds(name, check, test)
        if case.unless_ever:
            holds &= ~figures.excused(first.reading, holds, figures.holds(name, check, case.unless_ever))
        if not block.has_state(case) and not holds.any():
            return
        values = figures.figure(first) if first.per else figures.reading(first.reading)
        scores, worst = -values if first.below is not None else values, block.state(case)
        before = worst[figures.rows]
        for at in np.flatnonzero(np.where(holds, ~(scores <= before), ~np.isnan(before))).tolist():
            row = int(figures.rows[at])
            host: Host = block.owners[row]
            where = ConditionAt(case, block.scope, block.places[row])
            worst[row] = scores[at] if holds[at] else np.nan
            condition = None
            if holds[at] and (not case.only_links or case.only_links.match(where.place.part)):
                words = self._words(rule, figures, at) | {"value": float(values[at])}
                condition = self._condition(rule, block, row, words, now)
            yield host, where, condition

    def _words(self, rule: Rule, figures: Figures, at: int) -> dict[str, float | str]:
        first, words = rule.case.when[0], {}
        for setting in rule.check.settings:
            bound = figures.bound(rule.name, rule.check, setting)
            words[setting] = float(bound if isinstance(bound, float) else bound[at])
        if first.over or first.compares:
            words["usual"] = float(figures.reference(first)[at])
        return {**words}

    def _condition(
        self, rule: Rule, block: Block, row: int, words: dict[str, float | str], now: float
    ) -> Condition | None:
        name, check, case = rule[:3]
        host, key = evidence.key_of(name, case, block, row)
        first, summary, severity, action = case.when[0], case.summary, case.severity, case.action
        origin, wait, is_shared = self._table.origin(block, first.reading, row), case.for_, case.shared
        if block.scope == "watch" and origin and (cause := origin.profile.health_causes.get(key.code)):
            if cause.action == "none":
                return None
            words["cause"] = f"{cause.meaning} ({key.code})"
            summary, severity, action = f"reports that {cause.meaning}", cause.severity, cause.action
            wait, is_shared = cause.for_ or wait, cause.shared
        if block.scope == "component":
            summary = f"{summary or check.summary} ({key.code})"
        waits = (host.tuning(key).wait, wait, check.for_, 0.0)
        value = None if first.reading in DEVICE_FACTS else float(words["value"])
        return Condition(
            key,
            now,
            evidence.fill_in(check, case, self._table, block, row, words),
            next(wait for wait in waits if wait is not None),
            severity,
            action,
            summary,
            None if case.until is None else case.until == "repaired",
            value,
            now,
            lower_is_worse=first.below is not None,
            shared=is_shared,
        )

    def _step(self, rules: list[Rule], block: Block, row: int, value: float, now: float, results: CheckResults) -> None:
        """A first count is a baseline, and a lower one is a reset. A count that restarts with the driver began at 0."""
        name, host, place = rules[0].readings[0], block.owners[row], block.places[row]
        signature = origin.signature if (origin := self._table.origin(block, name, row)) else ""
        last = results.baselines.of(host, place, name, signature)
        if value == last:
            return
        # While its checks are off, such a count keeps no baseline, so that it counts in full once they are on again.
        tunings = (host.tuning(evidence.key_of(each.name, each.case, block, row)[1]) for each in rules)
        if self._config.readings[name].restarts and value > (last or 0) and not any(each.enabled for each in tunings):
            return
        results.baselines.set(host, place, name, signature, value)
        if self._config.readings[name].restarts and (last is None or value < last):
            last = 0
        if last is None:
            return
        for rule in rules:
            test, only = rule.case.when[0], rule.case.only_links
            if (value > last if test.rises else value < last) and (not only or only.match(place.part)):
                self._occurrence(rule, block, row, (last, value), now, results)

    def _occurrence(
        self, rule: Rule, block: Block, row: int, step: tuple[float, float], now: float, results: CheckResults
    ) -> None:
        host, key = evidence.key_of(rule.name, rule.case, block, row)
        (last, value), test, tuning, lasts = step, rule.case.when[0], host.tuning(key), None
        finding = host.findings.get(key)
        # The evidence gives the whole rise, not only its last step.
        if finding and finding.ending != "repaired" and finding.baseline is not None and (finding.worst or 0) == last:
            last = finding.baseline
        words: dict[str, float | str] = {name: tuning.number(rule.check, name) for name in rule.check.settings}
        if test.times is not None and test.within is not None:
            lasts = tuning.number(rule.check, test.within)
            where = ConditionAt(rule.case, block.scope, block.places[row])
            times = [time for time in host.steps.get(where, ()) if time > now - lasts]
            times = (times + [now] * min(_STEPS_KEPT, max(1, round(abs(value - step[0])))))[-_STEPS_KEPT:]
            results.steps.append((host, where, times))
            if len(times) < tuning.number(rule.check, test.times):
                return
            value = len(times)
        if condition := self._condition(rule, block, row, words | {"from": last, "value": value}, now):
            results.occurrences.setdefault((host, key), condition._replace(baseline=last, lasts=lasts))


def _warming_up(block: Block, row: int, test: Test) -> bool:
    if test.per:
        return bool(np.isnan(block.state((rate_key(test), "last"))[row]))
    # A link is also compared with its own past, which needs no peers.
    return bool(test.compares and block.scope == "device" and np.isnan(block.state(usual_key(test))[row]))
