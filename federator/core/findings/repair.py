"""When a hardware fault counts as repaired: on evidence that is newer than the fault, and strong enough for its action.

- `replace` takes a new card, or `clear`.
- `reboot_host` takes a new boot time, where the host shows one. Otherwise it is as the others.
- The others take a new boot time, or a count that restarts with the driver and stays down on the next page.

Only where neither is on offer does it count that an error code has left the page, since a restart of the exporter
alone also clears it. The card must then read healthy too.
"""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from federator.config.fleet import FleetConfig
from federator.core.checks import error_codes
from federator.core.checks.figures import Memory
from federator.core.checks.resets import BOOT_DRIFT_SECONDS, ENERGY, VOLATILE, last_energy
from federator.core.checks.results import ResetSigns
from federator.core.findings import host_failures
from federator.core.findings.lifecycle import Lifecycle
from federator.core.readings.table import Table
from federator.core.state.draft import Draft
from federator.core.state.host import NEVER, NEXT_PAGE, Card, Fall, Host, Review
from federator.model.findings import HOST_HARDWARE, REPEAT_OFFENDER, Finding, FindingKey
from federator.model.inputs import Clear

_ENERGY_SAVE_SECONDS = 600.0


class Repairs:
    def __init__(self, config: FleetConfig, table: Table, lifecycle: Lifecycle, draft: Draft) -> None:
        self._config = config
        self._table = table
        self._lifecycle = lifecycle
        self._draft = draft
        self._restarting = {name for name, each in config.readings.items() if each.restarts}

    def apply(self, signs: ResetSigns, now: float) -> None:
        """Take in the signs of resets. This comes before the checks, so that an error right after one is new."""
        for host, booted in signs.boot_times:
            self._take_boot_time(host, booted, now)
        for host, card, reading, before in signs.falls:
            host.restarted = now if reading == ENERGY else host.restarted
            card.fall = card.fall or Fall(reading, before, now, host.good_pages, _occurrences(host, card))
            self._draft.edit(host)

    def look_at_page(self, host: Host, now: float, *, started: bool) -> None:
        """Confirm the signs that waited for a card's next page."""
        for card in (each for each in host.cards.values() if each.is_present):
            if card.record.rebooted and host.good_pages > card.reboot_page:
                older = [each for each in _own(host, card.record.id) if each.last <= (host.record.booted_at or now)]
                self._restart_driver(host, card, older, is_reboot=True)
            if card.fall and host.good_pages > card.fall.page:
                self._confirm(host, card, card.fall, now, started=started)

    def _confirm(self, host: Host, card: Card, fall: Fall, now: float, *, started: bool) -> None:
        value = self._table.blocks["device"].get(fall.reading, card.row)
        # An exporter that fails to read the energy may say 0, and repeats that for its collection interval.
        if not value and (value is None or fall.reading == ENERGY) and now <= fall.time + self._config.lost_after:
            return
        card.fall = None
        self._draft.edit(host)
        if value is not None and value < fall.before:
            older = [each for each in _own(host, card.record.id) if (each.id, each.count) in fall.findings]
            is_reboot = fall.is_power_cycle or not _shows_boots(host, started=started)
            self._restart_driver(host, card, older, is_reboot=is_reboot)

    def review(self, host: Host, holding: Collection[FindingKey], unhealthy: Collection[str], now: float) -> Review:
        """End the faults that are repaired, and say when to look again. `holding` are the conditions seen now."""
        review, block = NEVER, self._table.blocks["device"]
        for card in host.cards.values():
            if card.record.rebooted or card.fall:
                review |= NEXT_PAGE
            if card.code_gone_since is not None and card.is_present:
                if now < (due := card.code_gone_since + self._config.lost_after):
                    review |= Review(due)
                else:
                    self._code_vanished(host, card)
        for key, finding in [pair for pair in host.findings.items() if pair[1].is_open and pair[1].awaits_repair]:
            owner = host.cards.get(finding.card)
            is_seen = not finding.card or (owner and owner.is_present)
            if finding.reset_seen and key not in holding and finding.card not in unhealthy and is_seen:
                message = f"{finding.evidence}; repaired by a reset or reboot"
                self._lifecycle.end(host, finding, now, "repaired", message)
            elif owner and not (owner.fall or owner.code_gone_since) and (energy := last_energy(block, owner.row)):
                if now >= owner.energy_saved + _ENERGY_SAVE_SECONDS:
                    owner.update(energy=energy)
                    owner.energy_saved = now
                review |= Review(owner.energy_saved + _ENERGY_SAVE_SECONDS) if owner.is_present else NEVER
        return review

    def clear(self, host: Host, command: Clear, now: float) -> None:
        for finding in [each for each in host.open_findings() if each.id in command.findings]:
            message = f"{finding.evidence}; cleared by {command.author}" + (command.note and f": {command.note}")
            self._lifecycle.end(host, finding, now, "repaired", message, command.author)
            card = host.cards.get(finding.card)
            if finding.kind == REPEAT_OFFENDER and card:
                card.update(faults=())
            elif finding.kind == REPEAT_OFFENDER:
                host.update(faults=(), joint_faults=())
            elif card:
                card.update(slipped_at=None)
            elif finding.kind == HOST_HARDWARE:
                host_failures.forget_port(host, finding.code)

    def _take_boot_time(self, host: Host, booted: float, now: float) -> None:
        record, moment = host.record, None
        if record.boot_time is not None:
            # It is by the host's clock, and cannot be right if the old boot time was seen later. The driver's restart,
            # or else the news itself, must then do.
            seen = max(record.boot_seen or 0, 0, *(each.heard[0] for each in host.sources if each.gives("boot_time")))
            is_possible = seen - BOOT_DRIFT_SECONDS <= booted <= now
            moment = booted if is_possible else host.restarted if host.restarted > seen else now
            host.restarted = max(host.restarted, moment)
            if is_possible or moment != now:  # otherwise its clock may only have been set
                host_failures.note_reboot(host, moment, self._lifecycle, now)
            for card in host.cards.values():
                card.update(rebooted=True)
                card.reboot_page = host.good_pages
            self._mark(host, (each for each in _own(host, "") if each.last <= moment), is_reboot=True)
            self._forget_counts(host, host, self._restarting)
        host.update(boot_time=booted, boot_seen=now, booted_at=moment)
        self._draft.edit(host)

    def _restart_driver(self, host: Host, card: Card, older: Collection[Finding], *, is_reboot: bool) -> None:
        """A restart empties the error gauge, so a code that is there now is a new error."""
        self._mark(host, older, is_reboot=is_reboot)
        card.update(rebooted=False, energy=None, slipped_at=None)
        card.code_gone_since, card.energy_saved = None, 0.0
        # What has raised a finding since the restart has been counted as new already.
        ids = {each.id for each in older}
        counted = {each.kind for each in _own(host, card.record.id) if each.id not in ids}
        if error_codes.KIND not in counted:
            card.update(error_code=card.record.error_code and 0.0)
            self._forget_counts(host, card, error_codes.PER_CODE)
        if "ecc_uncorrectable" not in counted:
            self._forget_counts(host, card, self._restarting)
        self._draft.edit(host)

    def _forget_counts(self, host: Host, owner: Card | Host, restarting: Collection[str]) -> None:
        owner.update(baselines=tuple(each for each in owner.record.baselines if each[0].reading not in restarting))
        for scope, rows in host.rows.rows.items():
            self._table.blocks[scope].empty_state(Memory, rows)

    def _mark(self, host: Host, findings: Iterable[Finding], *, is_reboot: bool) -> None:
        """Note which of these faults have seen enough of a repair, and now wait only for healthy readings."""
        for finding in list(findings):
            is_enough = finding.action != "replace" and (is_reboot or finding.action != "reboot_host")
            if finding.awaits_repair and (is_enough or finding.doubt == "age"):
                self._lifecycle.put(host, replace(finding, reset_seen=True))

    def _code_vanished(self, host: Host, card: Card) -> None:
        codes = [each for each in _own(host, card.record.id) if each.kind == error_codes.KIND]
        card.code_gone_since = None
        card.update(error_code=0.0)
        has_count = card.record.energy or card.fall or self._table.blocks["device"].get(VOLATILE, card.row)
        if has_count or _shows_boots(host, started=True):
            codes = [each for each in codes if each.severity == "info"]  # these were only hints
        self._mark(host, codes, is_reboot=True)


def _own(host: Host, card: str) -> list[Finding]:
    return [each for each in host.open_findings() if each.card == card]


def _occurrences(host: Host, card: Card) -> frozenset[tuple[str, int]]:
    return frozenset((each.id, each.count) for each in _own(host, card.record.id))


def _shows_boots(host: Host, *, started: bool) -> bool:
    """Whether a boot time is on offer. Until `started`, the exporter that gives it may not have been tried."""
    return host.record.boot_time is not None and (not started or any(each.gives("boot_time") for each in host.sources))
