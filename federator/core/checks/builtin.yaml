# The built-in checks. docs/reference/check-keys.md explains each key.
# The config keys, the blind coverage, the alert rules and the runbook are all derived from these entries.
version: 1
checks:
  device_lost:
    alert: AcceleratorLost
    subject: hardware
    raised_for: device
    severity: critical
    action: reboot_host
    summary: is lost
    advice: Drain the host, then power-cycle it. If the card stays away, reseat or replace it.
    runbook: |
      The host has answered for `lost_after` without this device, or lists it with no sign of life: its
      sensors are blank, or repeat their last values while its memory use and energy have gone. With no `device` label,
      the host has never shown as many devices as `expected_devices`.

      The job in the alert has probably failed or hung. Drain the host and look for the card:

      ```sh
      lspci -s BUS_ID
      dmesg -T | grep -iE 'xid|pcie|aer'
      ```

      If a power cycle does not bring it back, reseat it, and then replace it by its serial. If several cards went at
      once, suspect the host's GPU board or its power instead.

      A card that was passed to a virtual machine cannot be told from a lost one. `lspci -k` then shows the driver
      `vfio-pci`. For such a card, or one that was removed on purpose, run
      `federator forget --host HOST --device DEVICE`.

  error_code:
    alert: AcceleratorErrorCode
    subject: hardware
    raised_for: device
    needs: [error_code, error_count, error_recent, error_active]
    severity: critical
    action: reset_device
    until: repaired
    bursts: true
    summary: reported an error code
    advice: The kernel log has the detail.
    advice_by_action: true
    runbook: |
      The device reported the error code in `code`, such as an NVIDIA XID. Each code has its own meaning, severity and
      action. A code whose action is `reset_device` or worse stays open until the card is repaired. One that was
      already there when a working card was first seen is only a warning: the kernel log says how old it is.

      ```sh
      dmesg -T | grep -i xid
      nvidia-smi --gpu-reset -i DEVICE   # for reset_device, once the host is drained
      ```

      Pass a code whose action is `restart_workload` to the job's owner. If federator does not see the repair, run
      `federator clear --host HOST --device DEVICE`.

  reset_required:
    alert: AcceleratorResetRequired
    subject: hardware
    severity: critical
    action: reset_device
    stays_while_unseen: true
    summary: needs a reset
    advice: Drain the host, then reset the device, or reboot the host if the driver asks for that.
    cases:
      - when: {reading: recovery_action, is: [2, 7]}
        action: reboot_host
        summary: needs a reboot of its host
        evidence: the driver asks for a reboot
      - when: {reading: recovery_action, above: 0}
        evidence: the driver asks for a reset
      - when: {reading: remap_pending, above: 0}
        evidence: bad memory is waiting to be remapped
    runbook: |
      The driver asks for a reset or a reboot, or bad memory will only be mapped out at the next reset. Until then a job
      may meet the same fault. Drain the host, stop whatever holds the device, the exporter too, and reset it:

      ```sh
      nvidia-smi --gpu-reset -i DEVICE
      ```

  device_disabled:
    alert: AcceleratorDisabled
    subject: hardware
    severity: critical
    action: reset_device
    stays_while_unseen: true
    summary: is disabled
    advice: Its vendor's software calls it unhealthy.
    advice_by_action: true
    cases:
      - when: {reading: remap_failed, above: 0}
        action: replace
        summary: failed to remap a bad memory row
        evidence: row remapping has failed, which no reset mends
      - when: {reading: memory_unrepairable, above: 0}
        action: replace
        summary: has memory that is beyond repair
        evidence: the driver reports that the memory cannot be repaired
      - when: {reading: sram_limit_exceeded, above: 0}
        action: replace
        summary: has had too many SRAM errors
        evidence: uncorrectable SRAM errors have passed the vendor's limit
      - when: {reading: disabled, above: 0}
        evidence: 'the vendor reports it as unhealthy: {reason}'
      - when: {reading: health_watch, is: 2}
        evidence: 'a health watch has failed: {cause}'
    runbook: |
      The device is there, and its vendor's software calls it unhealthy. `federator status --host HOST` names the cause
      where the exporter gives one. Drain the host. For `replace`, collect what the vendor will ask for:

      ```sh
      nvidia-smi -q -i DEVICE -d ECC,ROW_REMAPPER
      nvidia-bug-report.sh
      ```

      Otherwise reset the device, and replace it if it stays disabled.

  ecc_uncorrectable:
    alert: AcceleratorUncorrectableECC
    subject: hardware
    severity: critical
    action: reset_device
    until: repaired
    bursts: true
    summary: has new uncorrectable memory errors
    advice: Drain the host and reset the device. Replace it if the count rises again.
    evidence: uncorrectable ECC errors rose from {from} to {value}
    cases:
      - when: {reading: ecc_uncorrectable, rises: true}
      - when: {reading: ecc_uncorrectable_volatile, rises: true}
      - when: {reading: remapped_rows_uncorrectable, rises: true}
        evidence: rows remapped for uncorrectable errors rose from {from} to {value}
    runbook: |
      The device's memory had an error that could not be corrected. Distrust what the job has computed since its last
      checkpoint. Drain the host and reset the device, so that it maps the bad memory out:

      ```sh
      nvidia-smi --gpu-reset -i DEVICE
      ```

      The finding stays open until the card is repaired. If federator does not see the reset, run
      `federator clear --host HOST --device DEVICE`.

  ecc_correctable:
    alert: AcceleratorCorrectedECCStorm
    subject: hardware
    severity: warning
    action: inspect
    bursts: true
    summary: corrects memory errors far faster than a healthy card
    advice: The results are still right. Reset the card when its host is next free, and replace it if the storm returns.
    settings: {per_minute: 1000}
    when: {reading: ecc_correctable, per: 1m, above: per_minute}
    evidence: '{value} memory errors were corrected in one minute'
    runbook: |
      A few corrected errors are normal. A storm of them comes from a bad part of the memory, can slow the card, and may
      come before errors that cannot be corrected. A reset lets the card map the bad rows out.

      ```sh
      nvidia-smi -q -i DEVICE -d ECC,ROW_REMAPPER
      ```

  memory_worn:
    alert: AcceleratorMemoryWorn
    subject: hardware
    severity: warning
    action: replace
    stays_while_unseen: true
    summary: is running out of spare memory
    advice: Plan to replace the card. It has little room left to map out bad memory.
    settings: {retired_pages_above: 59, remapped_rows_above: 511}
    cases:
      - when: {reading: retired_pages, above: retired_pages_above}
        evidence: '{value} memory pages have been retired'
      - when: {reading: remapped_rows_uncorrectable, above: remapped_rows_above}
        evidence: '{value} rows have been remapped for uncorrectable errors'
    runbook: |
      The card has mapped out nearly as much bad memory as it can. It still works, so replace it when the host is next
      free. The vendor will ask for the output of:

      ```sh
      nvidia-smi -q -i DEVICE -d PAGE_RETIREMENT,ROW_REMAPPER
      ```

  health_warning:
    alert: AcceleratorHealthWarning
    subject: hardware
    severity: warning
    action: inspect
    stays_while_unseen: true
    summary: has a warning from its health watch
    advice: The exporter's own health watch warns of it.
    advice_by_action: true
    when: {reading: health_watch, is: 1}
    evidence: 'a health watch warns: {cause}'
    runbook: |
      One of DCGM's health watches warns. `code` has the cause, which sets the severity and the action. For the detail:

      ```sh
      dcgmi health --check
      ```

  fabric_unhealthy:
    alert: AcceleratorFabricUnhealthy
    subject: hardware
    severity: critical
    action: reboot_host
    stays_while_unseen: true
    bursts: true
    summary: has an unhealthy fabric
    advice: Restart the fabric manager. If that does not help, or a switch has failed, drain and reboot the host.
    cases:
      - when: {reading: fabric_failed, above: 0}
        for: 1m # the manager says that it has failed until it has started
        shared: true
        evidence: &failed the fabric manager has failed, or reports the fabric as unhealthy
      - {when: {reading: fabric_status, is: 4}, for: 1m, shared: true, evidence: *failed}
      - when: {reading: fabric_status, is: [1, 2]}
        unless_ever: {reading: utilization, above: 0.01} # a card that does work has a fabric, whatever its status says
        for: 5m
        shared: true
        evidence: the fabric has not finished starting
      - when: {reading: switch_fatal_error, rises: true}
        until: repaired
        summary: has a switch with a fatal error
        evidence: a switch reported the fatal error SXID {value}
    runbook: |
      Jobs that use several GPUs of this host will fail to start, or hang. Look at the fabric manager first:

      ```sh
      systemctl status nvidia-fabricmanager
      dmesg -T | grep -i sxid
      ```

      If the manager's version differs from the driver's, mend that. After a switch's fatal error, drain the host and
      reboot it.

  power_over_limit:
    alert: AcceleratorOverPowerLimit
    subject: hardware
    severity: warning
    action: inspect
    bursts: true
    summary: drew far more than its power cap
    advice: See whether jobs fail at this time. A card that does it again needs replacing.
    settings:
      factor: {default: 1.25, min: 1} # cards overshoot their cap a little whenever load jumps
    when: {reading: power, over: power_limit, above: factor}
    evidence: '{power} W against a cap of {power_limit} W'
    runbook: |
      One reading was far above the device's own cap. The finding keeps the peak and its time. Compare that time with
      job failures, since a faulty card tends to spike as training starts. Replace one that does it again.

      ```sh
      federator status --host HOST
      ```

  overheating:
    alert: AcceleratorOverheating
    subject: hardware
    severity: warning
    action: inspect
    for: 5m
    summary: is too hot
    advice: Check the airflow, the fans and the inlet temperature.
    settings:
      above: {default: 87, reading: temperature_limit}
      memory_above: {default: 95, reading: memory_temperature_limit}
    cases:
      - when: {reading: temperature, above: above}
        evidence: '{temperature} °C, above {above} °C'
      - when: {reading: memory_temperature, above: memory_above}
        summary: has memory that is too hot
        evidence: memory at {memory_temperature} °C, above {memory_above} °C
    runbook: |
      The device or its memory has stayed above its limit, and is probably slowing itself down. The limit is the one in
      the config if that sets any, else the card's own, else the default.

      ```sh
      federator status --host HOST
      ```

      If its neighbours are hot too, check the fans and the inlet air. If it alone is, check its heat sink.

  poor_cooling:
    alert: AcceleratorPoorCooling
    subject: hardware
    severity: warning
    action: inspect
    for: 15m # a card that has just finished a job is hot for a while
    recurs_within: 1d
    summary: runs far hotter than its siblings
    advice: Check its fans, heat sink or cold plate now. A card that goes on like this may fall off the bus.
    settings:
      hotter_by: {default: 25, min: 1} # healthy cards in one host differ by up to 16 °C
    evidence: '{temperature} °C, against {usual} °C on a sibling under a like load'
    cases:
      - when: [{reading: temperature, siblings: lowest, above: hotter_by}, {reading: utilization, below: 0.05}]
      - when:
          - {reading: temperature, siblings: lowest, like: power, above: hotter_by}
          - {reading: utilization, above: 0.8}
    runbook: |
      The card is far hotter than another of its model in the same host, while both are idle, or while both are busy and
      the other draws about as much power. It may still be under its limit, but its cooling has failed.

      ```sh
      nvidia-smi --query-gpu=index,temperature.gpu,power.draw,utilization.gpu --format=csv
      ```

      Check the fans and the airflow, or the coolant's flow, and how the heat sink sits. Neighbours that are hot together
      probably share a fan or a loop.

  throttled:
    alert: AcceleratorThrottled
    subject: hardware
    severity: warning
    action: inspect
    for: 6m # some exporters show one moment's slowdown for five minutes
    summary: is being slowed down
    advice: Check the cooling, or for a power brake the power supplies. Running at the power cap is not the cause.
    settings: {seconds_per_minute: 30}
    cases:
      - when: {reading: clock_events, mask: 0x80}
        summary: &brake is slowed down by the power brake
        evidence: &braked the platform holds the power brake on
      - when: {reading: clock_events, mask: 0x60}
        summary: &heat is slowed down for heat
        evidence: &heated its clock is cut for heat
      - when: {reading: clock_events, mask: 0x8}
        evidence: &cut the hardware has cut its clock to half or less
      - {when: {reading: power_brake, above: 0}, summary: *brake, evidence: *braked}
      - {when: {reading: thermal_slowdown, above: 0}, summary: *heat, evidence: *heated}
      - {when: {reading: hardware_slowdown, above: 0}, evidence: *cut}
      - when: {reading: slowdown_seconds, per: 1m, above: seconds_per_minute}
        evidence: it was slowed down for heat or by the power brake for {value} s of one minute
    runbook: |
      The device has been cutting its own clock, and so sets the pace of its whole job. To see why:

      ```sh
      nvidia-smi -q -i DEVICE -d PERFORMANCE,TEMPERATURE
      ```

      For heat, check the fans and the heat sink. A power brake comes from the platform, so check the power supplies
      and their feeds. A reboot does not help with either.

  straggler:
    alert: AcceleratorStraggler
    subject: hardware
    severity: warning
    action: inspect
    for: 5m
    recurs_within: 1d
    summary: runs slower than its peers
    advice: It sets the pace of its whole job. Check its cooling and its power cap, and compare its clock settings.
    settings:
      clock_below: {default: 0.9, min: 0, max: 1} # healthy cards under one load differ by up to 5% or so
      utilization_above: {default: 0.8, min: 0, max: 1}
      hot_above: {default: 83, reading: temperature_limit}
      collapsed_below: {default: 0.25, min: 0, max: 1} # a power cap alone does not take so much
    cases:
      - when:
          - &slow {reading: clock, peers: job, below: clock_below}
          - &busy {reading: utilization, above: utilization_above}
          - {reading: clock_events, mask: 0x60, own: true}
        summary: &hot runs slower than its peers because of heat
        evidence: &cut_for_heat its clock is {value:MHz}, against {usual:MHz} on its peers; it is cut for heat
      - when: [*slow, *busy, {reading: thermal_slowdown, above: 0, own: true}]
        summary: *hot
        evidence: *cut_for_heat
      - when: [*slow, *busy, {reading: power_limit, peers: job, below: 1}]
        summary: runs slower than its peers because of a lower power cap
        evidence: its clock is {value:MHz}, against {usual:MHz} on its peers; its power cap of {power_limit} W is lower
      - when: [*slow, *busy, {reading: clock_events, mask: 0x88, own: true}]
        summary: runs slower than its peers because of a hardware slowdown
        evidence: its clock is {value:MHz}, against {usual:MHz} on its peers; a hardware slowdown or power brake is on
      - when: [*slow, *busy, {reading: clock_events, mask: 0x2, own: true}]
        summary: runs slower than its peers because of a clock setting
        evidence: its clock is {value:MHz}, against {usual:MHz} on its peers; a clock setting holds it there
      - when:
          - &slow_for_its_load {reading: clock, peers: job, like: power, below: clock_below}
          - *busy
          - {reading: temperature, above: hot_above, own: true}
        summary: runs slower than its peers, probably because of heat
        evidence: its clock is {value:MHz}, against {usual:MHz} on its peers; it is at {temperature} °C
      - when: [*slow_for_its_load, *busy]
        evidence: its clock is {value:MHz}, against {usual:MHz} on its peers
      - when: [{reading: clock, over: highest, below: collapsed_below}, *busy]
        summary: &collapsed runs at a small part of its clock
        evidence: its clock is {value:MHz} under load, and has been {usual:MHz}
      - when: [{reading: clock, peers: model, below: collapsed_below}, *busy]
        summary: *collapsed
        evidence: its clock is {value:MHz} under load, against {usual:MHz} on others of its model
    runbook: |
      The device is busy, and its clock has stayed well below that of its peers. Those are the busy devices of its model
      in its job or, where the job has fewer than four, in its host. The summary names the cause where one shows. If
      a whole host has slowed down, its cards are compared with their own past and with their model.

      ```sh
      nvidia-smi -q -i DEVICE -d CLOCK,PERFORMANCE,POWER,TEMPERATURE
      ```

      For heat, check the fans and the heat sink. Undo a lower power cap or a locked clock. If the card's job is not
      known, it may simply be heavier, and hold the card at its power cap. Otherwise replace a card that stays slow.

  link_down:
    alert: AcceleratorLinkDown
    subject: hardware
    severity: warning
    action: inspect
    stays_while_unseen: true
    summary: is down
    advice: Check the cable, the transceiver and the port at the other end.
    evidence: '{link} is down'
    cases: # so a port that nobody uses is no fault
      - when: {reading: link_up, over: highest, below: 1}
      - when: {reading: link_up, peers: host, below: 1}
        evidence: '{link} is down, and is up on most of its siblings'
    runbook: |
      A link is down that had been up, or that is up on most of the card's siblings. A card with no link left gets one
      critical finding in place of its links'. `peer` and `peer_port` are the switch and port that were last seen on it. Check
      that port, then the cable and the transceivers. For a link inside the host, reset the device.

      ```sh
      ibstat                      # InfiniBand and RoCE
      nvidia-smi nvlink --status  # NVLink
      ```

  link_flapping:
    alert: AcceleratorLinkFlapping
    subject: hardware
    severity: warning
    action: inspect
    replaces: link_down
    bursts: true
    summary: keeps going down
    advice: Clean or replace the cable and the transceivers.
    settings:
      times: {default: 3, min: 2, max: 64}
      within: 15m
    evidence: '{link} went down {value} times within {within} s'
    cases:
      - when: {reading: link_up, falls: true, times: times, within: within}
      - when: {reading: link_downs, rises: true, times: times, within: within}
    runbook: |
      The link has gone down several times, and each time stalls or ends the job that uses it. The finding takes the
      place of `link_down` until the link has been steady for `within`. Clean or replace the cable and the transceivers.

      ```sh
      mlxlink -d DEVICE --show_module --show_counters
      ```

  link_degraded:
    alert: AcceleratorLinkDegraded
    subject: hardware
    severity: warning
    action: inspect
    stays_while_unseen: true
    summary: is narrower or slower than it should be
    advice: Reseat the card, or the cable of a network port. It works, at a part of its bandwidth.
    cases:
      # Some slots are narrow by design, so the card's own maximum proves nothing.
      - when: {reading: pcie_width, over: highest, below: 1}
        link: pcie
        evidence: PCIe runs at x{value}, and has run at x{usual}
      - when: {reading: pcie_width, peers: host, below: 1}
        link: pcie
        evidence: PCIe runs at x{value}, and at x{usual} on the host's other cards
      - when: # an idle card lowers its speed to save power
          - {reading: pcie_speed, over: pcie_speed_max, below: 1}
          - {reading: utilization, above: 0.5}
        for: 1m
        link: pcie
        evidence: PCIe runs at {value} GT/s under load, and could run at {usual} GT/s
      - when:
          - {reading: link_speed, over: highest, below: 1}
          - {reading: link_up, is: 1}
        evidence: '{link} runs at {value} bytes a second, and has run at {usual}'
    runbook: |
      The link works at a part of its bandwidth, which slows every job that uses it. To see how it has trained:

      ```sh
      lspci -vv -s BUS_ID | grep -E 'LnkCap|LnkSta'
      ibstat
      ```

      Drain the host and power-cycle it. If the link trains low again, reseat the card or replace the cable.

  link_errors:
    alert: AcceleratorLinkErrors
    subject: hardware
    severity: warning
    action: inspect
    bursts: true
    summary: has new errors
    advice: Reseat or replace the cable, transceiver or card.
    settings:
      corrected_per_minute: 30 # a bit error ratio of 1e-12 on 16 lanes of PCIe 5
      bit_error_ratio: 1e-12
    cases:
      - when: {reading: link_uncorrected_errors, rises: true}
        evidence: '{link}: errors rose from {from} to {value}'
      - when: {reading: link_corrected_errors, per: 1m, above: corrected_per_minute}
        evidence: '{link}: {value} errors were corrected in one minute'
      - when: {reading: link_bit_error_ratio, above: bit_error_ratio}
        evidence: '{link}: its bit error ratio is {value}'
    runbook: |
      The link had an error that it could not correct, or is correcting many. A few corrected errors are normal, and
      raise nothing. The links dashboard ranks it against the rest of the fleet.

      An NVLink's bit error ratio is exact with DCGM's packed field, which federator's counters files ask for. With only
      a field that ends in `BER_FLOAT` or `BER_RATIO`, a ratio below 5e-7 reads as 0.

      ```sh
      nvidia-smi nvlink --errorcounters
      ```

      Clean or swap the cable and the transceivers. Where `link` is `pcie`, reseat the card.

  starved:
    alert: AcceleratorStarved
    subject: application
    severity: info
    action: none
    for: 15m
    summary: looks busy and computes little
    advice: The device waits for data or for its peers. Profile the loader and the collectives.
    settings:
      utilization_above: {default: 0.8, min: 0, max: 1}
      sm_active_below: {default: 0.2, min: 0, max: 1}
    when:
      - {reading: sm_active, below: sm_active_below}
      - {reading: utilization, above: utilization_above}
    evidence: '{utilization:%} utilisation with {sm_active:%} SM activity'
    runbook: |
      The hardware is fine. Ask the job's owner to profile data loading and collectives, and look for link alerts on the
      job's other hosts.

  stalled:
    alert: AcceleratorJobStalled
    subject: application
    raised_for: device
    severity: warning
    action: restart_workload
    for: 8m # ranks rightly wait for a checkpoint, and PyTorch itself gives up on a collective after ten minutes
    summary: belongs to a job that has stalled
    advice: Tell the job's owner. Look at the odd rank's stack, and at its host's kernel log and links, before a restart.
    settings:
      utilization_above: {default: 0.95, min: 0, max: 1}
      power_below: {default: 0.4, min: 0, max: 1} # of what the card drew earlier in the job
    runbook: |
      The job's cards show full use at little more than idle power, as cards do that wait in a collective. If one card is
      idle instead, the alert names it, since the others probably wait for its rank. On that card's host:

      ```sh
      py-spy dump --pid PID
      dmesg -T | tail
      ```

      The job will not recover by itself. If jobs keep stalling on one host, test that host's cards and links.

  config_drift:
    alert: AcceleratorConfigDrift
    subject: hardware
    severity: info
    action: none
    for: 10m
    summary: is set up unlike the others of its model
    advice: Bring it into line with the fleet, unless the difference is meant.
    cases:
      - when: {reading: power_limit, peers: model, differs: true}
        evidence: its power cap is {value} W, and nearly all others of its model have {usual} W
      - when: {reading: driver, peers: model, differs: true}
        evidence: its driver is {value}, and nearly all others of its model have {usual}
      - when: {reading: firmware, peers: model, differs: true}
        evidence: its firmware is {value}, and nearly all others of its model have {usual}
    runbook: |
      The card's power cap, driver or firmware differs from that of at least four in five cards of its model. A lower
      cap makes it a straggler, and a stray driver is a common cause of hangs.

      ```sh
      nvidia-smi --query-gpu=power.limit,driver_version,vbios_version --format=csv
      ```

  repeat_offender:
    alert: AcceleratorRepeatOffender
    subject: hardware
    raised_for: device
    severity: warning
    action: replace
    summary: keeps failing after repairs
    advice: Resets are not mending it. Replace the card or, if several cards fail in turn, inspect the host.
    settings:
      faults: {default: 3, min: 2, max: 16}
      host_faults: {default: 5, min: 2, max: 16}
      within: 7d
      joint_faults: {default: 2, min: 2, max: 16}
      joint_within: 90d
    runbook: |
      The card has had several hardware faults, each after the one before was repaired. Its history follows it to any
      host, which is unfit while the card is in it. With no `device` label, it is the host whose cards fail in turn or
      together, so suspect its board, power or cooling.

      Replace the part. To start its count afresh, run `federator clear --host HOST --finding repeat_offender`.

  widespread:
    alert: AcceleratorWidespreadFault
    subject: monitoring
    raised_for: cluster
    severity: critical
    action: inspect
    summary: has a fault that most hosts have
    advice: Look for a new driver, exporter or check. Meanwhile the gate cannot tell for these hosts, and none is taken out.
    runbook: |
      One hardware fault is open on over half of a cluster's hosts, and on at least ten. So many cards seldom fail at once,
      and this one alert takes the place of theirs. Hosts that were already out stay out.

      ```sh
      federator status
      ```

      If a check is wrong, mend it and `federator clear` its findings. If the cards have really failed, set
      `fleet.findings.widespread.enabled` to false, and the gate and the actions treat each host as usual.

  host_down:
    alert: AcceleratorHostDown
    subject: hardware
    raised_for: host
    severity: critical
    action: inspect
    summary: is down
    advice: Look at its console and its power through the BMC, and at its network.
    runbook: |
      No exporter has answered for `down_after`, and a second source agrees: the BMC says that the host is switched off,
      the scheduler says that it does not respond, or node_exporter is silent too and no scheduler still hears the node.
      Its jobs have failed or will.

      ```sh
      ipmitool -H BMC chassis status
      ipmitool -H BMC sel elist
      ```

      A host that has only lost its network looks the same. So federator drains nothing for this, and the gate cannot tell.

  host_rebooted:
    alert: AcceleratorHostRebooted
    subject: hardware
    raised_for: host
    severity: warning
    action: inspect
    summary: rebooted without being drained
    advice: If nobody rebooted it, read the end of its last boot's log and its BMC's log.
    runbook: |
      node_exporter or Slurm gives a new boot time, and the host was neither drained, under maintenance nor waiting for a
      repair. Any job that it ran has failed.

      ```sh
      journalctl --boot -1 --lines 50
      ipmitool sel elist
      ```

  host_hardware:
    alert: AcceleratorHostHardware
    subject: hardware
    severity: warning
    action: inspect
    stays_while_unseen: true
    for: 1m # a BMC's sensors pass through bad states while a machine starts
    summary: has a part that has failed
    advice: Read the BMC's log, and have the part reseated or replaced.
    cases:
      - when: {reading: cpu_state, above: 1}
        severity: critical
        summary: has a failed processor
        evidence: &bmc_failed 'its BMC reports {cause} as failed'
      - when: {reading: memory_state, above: 1}
        severity: critical
        summary: has failed memory
        evidence: *bmc_failed
      - when: {reading: host_memory_errors, rises: true}
        severity: critical
        until: repaired
        summary: has uncorrectable errors in its own memory
        evidence: 'the errors of {cause} rose from {from} to {value}'
      - when: {reading: host_memory_lost, rises: true}
        summary: has found corrupt pages in its own memory
        evidence: the kernel has taken {value} bytes out of use
      - when: {reading: cpu_state, above: 0}
        summary: has a warning about a processor
        evidence: &bmc_warns 'its BMC warns of {cause}'
      - when: {reading: memory_state, above: 0}
        summary: has a warning about its memory
        evidence: *bmc_warns
      # These two are redundant. If their loss does harm, the cards show it as heat or as a power brake.
      - when: {reading: fan_state, above: 0}
        summary: has a failing fan
        evidence: 'the sensor {cause} is in alarm'
      - when: {reading: supply_state, above: 0}
        summary: has a failing power supply
        evidence: 'the sensor {cause} is in alarm'
    runbook: |
      A part of the machine itself has failed, and `code` names its sensor. A failed fan or power supply is a warning,
      and so is a network port that has vanished. A failed processor or memory makes the host unfit.

      ```sh
      ipmitool sel elist
      edac-util --report
      ibstat
      ```

      An uncorrectable memory error stays open until the host reboots. For that, and for a port that was removed on
      purpose, `federator clear --host HOST --finding host_hardware` ends the finding.

  return_check_failed:
    alert: AcceleratorReturnCheckFailed
    subject: hardware
    raised_for: device
    severity: critical
    action: inspect
    until: repaired
    summary: failed its return check
    advice: Mend what the check found. It runs again after a reboot, or after 'federator clear'.
    runbook: |
      The host was repaired or its maintenance ended, and then `actions.return_check` failed on it or did not end in time.
      The node stays out. This shows the end of the check's output:

      ```sh
      federator status --host HOST
      ```

      Once the cause is mended, reboot the host or run `federator clear --host HOST`, and the check runs again.

  exporter_down:
    alert: AcceleratorExporterDown
    subject: monitoring
    raised_for: host
    severity: critical
    action: inspect
    summary: has an exporter that is down
    advice: Check the host and its exporter. Its devices cannot be seen meanwhile.
    runbook: |
      The exporter has not answered for `down_after`, or the host has stopped pushing. Its devices are `unknown`, and
      new faults go unseen. A drained host with no job raises no such finding. This gives the scrape's error:

      ```sh
      federator status --host HOST
      ```

      Check the host, and then the exporter or Telegraf.

  exporter_empty:
    alert: AcceleratorExporterEmpty
    subject: monitoring
    raised_for: host
    severity: critical
    action: inspect
    summary: has an exporter that shows no device
    advice: Check the driver, then restart the exporter.
    runbook: |
      For `down_after`, the exporter has answered with none of its devices, or with no live sensor on any.

      Run the vendor's own tool on the host, such as `nvidia-smi`. If that fails, mend the driver. If it works, restart
      the exporter.

  exporter_flaky:
    alert: AcceleratorExporterFlaky
    subject: monitoring
    raised_for: host
    severity: warning
    action: inspect
    summary: has an exporter that fails most scrapes
    advice: A sick card often makes its exporter hang. Check the kernel log, then the scrape's timeout.
    runbook: |
      More than half of the last 12 scrapes failed, with good ones between them.

      A card that is failing often makes its exporter slow, so read the kernel log first. Otherwise raise the job's
      `scrape_timeout`.

  exporter_frozen:
    alert: AcceleratorExporterFrozen
    subject: monitoring
    raised_for: host
    severity: info
    action: none
    for: 10m
    summary: has an exporter that repeats its readings
    advice: 'Restart the exporter: its readings are probably stale.'
    runbook: |
      Busy devices have shown the very same readings for a long time.

      Those are probably stale, so restart the exporter.

  exporter_ambiguous:
    alert: AcceleratorExporterAmbiguous
    subject: monitoring
    raised_for: host
    severity: info
    action: none
    summary: has an exporter that answers for several machines
    advice: The address is a Service or a NodePort. Scrape each pod at its own address.
    runbook: |
      One address shows one machine's devices and then another's, as a Service or a NodePort does.

      Scrape each pod at its own address.

  host_gone:
    alert: AcceleratorHostGone
    subject: monitoring
    raised_for: host
    severity: info
    action: none
    summary: has left discovery
    advice: If the host was removed on purpose, wait for it to retire, or forget it.
    runbook: |
      No target shows the host any longer.

      If that was meant, the alert ends when the host retires after `retire_after`, or at once with
      `federator forget --host HOST`. Otherwise find out why its source dropped it.
