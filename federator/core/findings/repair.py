"""When a hardware fault counts as repaired: its card was reset or its host rebooted, and it reads healthy again.

From the strongest, the signs are: the driver takes back its request for a reset; the host has a new boot time; a count
that restarts with the driver has fallen. An error code that leaves the page is a sign only where the page offers none
of those, because a restart of the exporter alone also clears it.
"""

from collections.abc import Collection

from msgspec.structs import replace

from federator.config.fleet import FleetConfig
from federator.core.checks import error_codes
from federator.core.checks.figures import Memory
from federator.core.checks.resets import VOLATILE
from federator.core.checks.results import ResetSigns
from federator.core.findings.lifecycle import Lifecycle
from federator.core.readings.table import Table
from federator.core.state.draft import Draft
from federator.core.state.host import NEVER, NEXT_PAGE, Card, Host, Review
from federator.model.inputs import Clear


class Repairs:
    def __init__(self, config: FleetConfig, table: Table, lifecycle: Lifecycle, draft: Draft) -> None:
        self._config = config
        self._table = table
        self._lifecycle = lifecycle
        self._draft = draft

    def apply(self, signs: ResetSigns, now: float) -> None:
        """Take in the signs of resets. This comes before the checks, so that an error right after one is new."""
        for host, booted in signs.boot_times:
            self._take_boot_time(host, booted, now)
        for host, _ in signs.energy_falls:
            host.restarted = now
        for host, card in (*signs.energy_falls, *signs.restarts):
            self._restart_driver(host, card)
        for host, card, asked in signs.requests:
            card.update(asked_for_reset=asked)
            self._draft.edit(host)
            if not asked:
                self._mark(host, card.record.id)

    def look_after_reboot(self, host: Host) -> None:
        """Count each card as reset once its own page is newer than the reboot, which another exporter showed."""
        for card in host.cards.values():
            if card.record.rebooted and card.is_present and host.good_pages > card.reboot_page:
                self._restart_driver(host, card)

    def review(self, host: Host, unhealthy: Collection[str], now: float) -> Review:
        """End the faults that are repaired, and say when to look again."""
        review, block = NEVER, self._table.blocks["device"]
        for card in host.cards.values():
            if card.record.rebooted:
                review |= NEXT_PAGE
            if card.code_gone_since is not None and card.is_present:
                if now < (due := card.code_gone_since + self._config.lost_after):
                    review |= Review(due)
                else:
                    self._code_vanished(host, card)
        for finding in [each for each in host.open_findings() if each.until_repaired]:
            owner = host.cards.get(finding.card)
            is_seen = not finding.card or (owner and owner.is_present)
            if finding.reset_seen and finding.card not in unhealthy and is_seen:
                message = f"{finding.evidence}; repaired by a reset or reboot"
                self._lifecycle.end(host, finding, now, "repaired", message)
            elif owner and owner.record.energy is None and (energy := block.get("energy", owner.row)):
                owner.update(energy=energy)
        return review

    def clear(self, host: Host, command: Clear, now: float) -> None:
        for finding in [each for each in host.open_findings() if each.id in command.findings]:
            message = f"{finding.evidence}; cleared by {command.author}" + (command.note and f": {command.note}")
            self._lifecycle.end(host, finding, now, "repaired", message, command.author)
            if finding.kind == "repeat_offender":
                (host.cards.get(finding.card) or host).update(faults=())

    def _take_boot_time(self, host: Host, booted: float, now: float) -> None:
        if host.record.boot_time is not None:
            host.restarted = now  # the boot time is by another clock
            for card in host.cards.values():
                card.update(rebooted=True)
                card.reboot_page = host.good_pages
            self._mark(host, "")
            self._forget_counts(host, host)
        host.update(boot_time=booted)
        self._draft.edit(host)

    def _restart_driver(self, host: Host, card: Card) -> None:
        """A restart empties the error gauge, so a code that is there now is a new error."""
        self._mark(host, card.record.id)
        card.update(error_code=card.record.error_code and 0.0, rebooted=False, energy=None)
        card.code_gone_since = None
        self._forget_counts(host, card)
        self._draft.edit(host)

    def _forget_counts(self, host: Host, owner: Card | Host) -> None:
        restarting = {*error_codes.PER_CODE, *(name for name, each in self._config.readings.items() if each.restarts)}
        owner.update(baselines=tuple(each for each in owner.record.baselines if each[0].reading not in restarting))
        for scope, rows in host.rows.rows.items():
            self._table.blocks[scope].empty_state(Memory, rows)

    def _mark(self, host: Host, card: str, kind: str | None = None) -> None:
        """Note that these faults have seen a reset, and now wait only for healthy readings."""
        for finding in list(host.open_findings()):
            if finding.until_repaired and finding.card == card and kind in (None, finding.kind):
                self._lifecycle.put(host, replace(finding, reset_seen=True))

    def _code_vanished(self, host: Host, card: Card) -> None:
        block, own = self._table.blocks["device"], (error_codes.KIND, card.record.id)
        card.code_gone_since = None
        card.update(error_code=0.0)
        has_boot_time = host.record.boot_time is not None and any(each.accompanies for each in host.sources)
        signs = (block.get(name, card.row) is not None for name in ("recovery_action", "energy"))
        if not (has_boot_time or any(signs) or block.get(VOLATILE, card.row)):
            self._mark(host, card.record.id, error_codes.KIND)
        for finding in [each for each in host.open_findings() if (each.kind, each.card) == own]:
            if finding.severity == "info" and finding.until_repaired:  # a code of unknown age was only a hint
                self._lifecycle.put(host, replace(finding, reset_seen=True))
