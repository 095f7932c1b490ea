"""When a hardware fault counts as repaired: its card was reset or its host rebooted, and it reads healthy again.

From the strongest, the signs are: the driver takes back its request for a reset; the host has a new boot time; a count
that restarts with the driver has fallen. An error code that leaves the page is a sign only where the page offers none
of those, because a restart of the exporter alone also clears it.
"""

import math
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from federator.config.fleet import FleetConfig
from federator.core.checks import error_codes
from federator.core.checks.figures import Figures, Memory
from federator.core.findings.journal import Journal
from federator.core.findings.lifecycle import Lifecycle
from federator.core.inventory.host import Device, FindingKey, Host
from federator.core.inventory.records import BaselineKey
from federator.core.readings.table import NO_DEVICE, Block, Table
from federator.model.findings import Author, Finding

_CLOCK_DRIFT_SECONDS = 60.0  # a host works its boot time out from its clock, which time servers move
_VOLATILE = "ecc_uncorrectable_volatile"
_LAST_ENERGY = "last energy"


class Repairs:
    def __init__(self, config: FleetConfig, table: Table, lifecycle: Lifecycle, journal: Journal) -> None:
        self._config = config
        self._table = table
        self._lifecycle = lifecycle
        self._journal = journal

    def look_for_resets(self, figures: Mapping[str, Figures], now: float) -> None:
        """Before the checks run, so that an error on the first page after a reset is a new one."""
        devices, hosts = figures["device"], figures["host"]
        for row, booted in hosts.changed("boot_time", "resets"):
            if booted is not None:
                self._take_boot_time(hosts.block.owners[row], booted)
        for row in self._energy_falls(devices):
            host, device = _device(devices.block, row)
            host.restarted = now
            self._reset(host, device, driver_restarted=True)
        for row, count in devices.changed(_VOLATILE, "resets"):
            host, device = _device(devices.block, row)
            origin = self._table.origin(devices.block, _VOLATILE, row)
            key = BaselineKey(devices.block.places[row], _VOLATILE, origin.signature if origin else "")
            if count is not None and count < host.record.baselines.get(key, 0):
                self._reset(host, device, driver_restarted=True)
        for row, action in devices.changed("recovery_action", "resets"):
            host, device = _device(devices.block, row)
            if action is not None and bool(action) != device.record.asked_for_reset:
                device.record.asked_for_reset = bool(action)
                self._journal.host_changed(host.record)
                if not action:
                    self._reset(host, device, driver_restarted=False)

    def look_after_reboot(self, host: Host) -> None:
        """The boot time comes from another exporter, so a card's own page may still be from before it."""
        for device in host.devices.values():
            if device.record.rebooted and device.is_present and host.good_pages > device.reboot_page:
                self._reset(host, device, driver_restarted=True)

    def review(self, host: Host, unhealthy: Collection[str], now: float) -> float:
        """End the faults that are repaired, and say when to look again."""
        due, block = math.inf, self._table.blocks["device"]
        for device in host.devices.values():
            host.watchful |= device.record.rebooted
            if device.code_gone_since is not None and device.is_present:
                if now < device.code_gone_since + self._config.lost_after:
                    due = min(due, device.code_gone_since + self._config.lost_after)
                else:
                    self._code_vanished(host, device)
        for finding in [each for each in host.open_findings() if each.until_repaired]:
            owner = host.devices.get(finding.card)
            if (
                finding.reset_seen
                and finding.card not in unhealthy
                and (not finding.card or (owner and owner.is_present))
            ):
                self._lifecycle.end(
                    host, finding, now, "repaired", f"{finding.evidence}; repaired by a reset or reboot"
                )
            elif owner and owner.record.energy is None and (energy := block.get("energy", owner.row)):
                owner.record.energy = energy
                self._journal.host_changed(host.record)
        return due

    def clear(self, host: Host, findings: Iterable[Finding], author: Author, note: str, now: float) -> None:
        for finding in findings:
            message = f"{finding.evidence}; cleared by {author}" + (f": {note}" if note else "")
            self._lifecycle.end(host, finding, now, "repaired", message, author)
            if finding.kind == "repeat_offender":
                (host.devices[finding.card].record if finding.card else host.record).faults = ()
                self._journal.host_changed(host.record)

    def _take_boot_time(self, host: Host, booted: float) -> None:
        record = host.record
        if record.boot_time is not None and booted <= record.boot_time + _CLOCK_DRIFT_SECONDS:
            return
        if record.boot_time is not None:
            for device in host.devices.values():
                device.record.rebooted, device.reboot_page = True, host.good_pages
            self._mark(host, "")
            self._forget_counts(host, NO_DEVICE)
            host.watchful = True
        record.boot_time = booted
        self._journal.host_changed(record)

    def _energy_falls(self, figures: Figures) -> list[int]:
        """Two exporters read one counter at different moments, so only a steep fall counts."""
        if not figures.has("energy"):
            return []
        block, energy = figures.block, figures.reading("energy")
        last = block.state(_LAST_ENERGY)
        before, known = last[figures.rows], energy >= 0
        for at in (known & ~(before >= 0)).nonzero()[0].tolist():
            before[at] = _device(block, int(figures.rows[at]))[1].record.energy or 0
        last[figures.rows[known]] = energy[known]
        rows: list[int] = figures.rows[energy < before / 2].tolist()
        return rows

    def _reset(self, host: Host, device: Device, *, driver_restarted: bool) -> None:
        record = device.record
        self._mark(host, record.card)
        if driver_restarted:  # which empties the error gauge, so a code that is there now is a new error
            record.error_code = record.error_code and 0.0
            record.rebooted, record.energy, device.code_gone_since = False, None, None
            self._forget_counts(host, record.number)
            self._journal.host_changed(host.record)

    def _forget_counts(self, host: Host, number: int) -> None:
        readings = self._config.readings
        for key in [key for key in host.record.baselines if key.place.number == number]:
            if key.reading in error_codes.PER_CODE or (key.reading in readings and readings[key.reading].restarts):
                del host.record.baselines[key]
        for scope, rows in host.rows.rows.items():
            self._table.blocks[scope].empty_state(Memory, rows)

    def _mark(self, host: Host, card: str, kind: str | None = None) -> None:
        for finding in list(host.open_findings()):
            if finding.until_repaired and finding.card == card and kind in (None, finding.kind):
                self._lifecycle.put(host, replace(finding, reset_seen=True))

    def _code_vanished(self, host: Host, device: Device) -> None:
        record, block = device.record, self._table.blocks["device"]
        device.code_gone_since, record.error_code = None, 0.0
        self._journal.host_changed(host.record)
        has_boot_time = host.record.boot_time is not None and any(each.accompanies for each in host.sources)
        signs = (block.get(name, device.row) is not None for name in ("recovery_action", "energy"))
        if not (has_boot_time or any(signs) or block.get(_VOLATILE, device.row)):
            self._mark(host, record.card, error_codes.KIND)
        # A code of unknown age was never more than a hint.
        hints = [each for each in host.open_findings() if FindingKey.of(each)[:2] == (error_codes.KIND, record.card)]
        for finding in hints:
            if finding.severity == "info" and finding.until_repaired:
                self._lifecycle.put(host, replace(finding, reset_seen=True))


def _device(block: Block, row: int) -> tuple[Host, Device]:
    host: Host = block.owners[row]
    device = host.device_at(block.places[row].number)
    assert device is not None  # every row of this block is a device's
    return host, device
