# Each built-in check on readings: what raises it, and what does not.
define:
  node_exporter: n1:9100 job=k
  up: node state_id=4 physical_state_id=5 rate_bytes_per_second=5e10 link_downed_total=0
  down: up state_id=1 physical_state_id=2 rate_bytes_per_second=1.25e9
  switch_error: gpus a + text DCGM_FI_DEV_NVSWITCH_FATAL_ERRORS{nvswitch="2"}

steady readings:
  - cases fields expected:
      - [DEV_ROW_REMAP_PENDING=1, [{finding: reset_required, link: "", action: reset_device}]]
      - [DEV_RETIRED_PENDING=1, [{finding: reset_required, link: "", action: reset_device}]]
      - [DEV_GPU_RECOVERY_ACTION=2, [{finding: reset_required, link: "", action: reboot_host}]]
      - [DEV_ROW_REMAP_FAILURE=1, [{finding: device_disabled, link: "", action: replace}]]
      - [DEV_THRESHOLD_SRM=1, [{finding: device_disabled, link: "", action: replace}]]
      - [DEV_RETIRED_SBE=50 DEV_RETIRED_DBE=12, [{finding: memory_worn, link: "", action: replace}]]
      - [DEV_UNCORRECTABLE_REMAPPED_ROWS=3, []]
      - [TEMP=85 DEV_GPU_MAX_OP_TEMP=83, [{finding: overheating, link: "", action: inspect}]]
      - [TEMP=89 DEV_GPU_MAX_OP_TEMP=92, []]
      - [DEV_MEMORY_TEMP=90 DEV_MEM_MAX_OP_TEMP=85, [{finding: overheating, link: "", action: inspect}]]
      - [DEV_CLOCKS_EVENT_REASONS=68, [{finding: throttled, link: "", action: inspect}]] # 0x44
      - [DEV_CLOCKS_EVENT_REASONS=4, []]
      - [DEV_CLOCKS_EVENT_REASONS=9223372036854775794, []]
      - [DEV_PCIE_LINK_GEN=3 DEV_PCIE_MAX_LINK_GEN=5 UTIL=90, [{finding: link_degraded, link: pcie, action: inspect}]]
      - [DEV_PCIE_LINK_GEN=1 DEV_PCIE_MAX_LINK_GEN=5 UTIL=0, []]
      - [DEV_PCIE_LINK_WIDTH=8 DEV_PCIE_MAX_LINK_WIDTH=16, []]
      - [DEV_FABRIC_MANAGER_STATUS=4, [{finding: fabric_unhealthy, link: "", action: reboot_host}]]
      - [DEV_FABRIC_MANAGER_STATUS=3, []]
  - for tick in 0..40: # something must move, or the exporter would be frozen
      - wait: 10s
      - scrape: gpus a $fields DEV_MEM_CLOCK=${tick}0
    open: $expected

a pending remap is not free, and a failed one names its cause:
  - scrape: [case remap-pending.1.prom, case remap-pending.2.prom]
    totals free: 0
    open finding=reset_required: [{link: "", action: reset_device}]
  - scrape: gpus z DEV_ROW_REMAP_FAILURE=1 @ n2:1
    open host=n2 evidence: [...row remapping has failed...]

a limit in the config beats the card's own:
  - config: {fleet: {findings: {overheating: {above: 80, for: 0s}}}}
  - scrape: gpus a TEMP=85 DEV_GPU_MAX_OP_TEMP=92
    finding evidence: 85 °C, above 80 °C

a spike keeps its peak, its time and its count:
  - for watts in 620 1900 560 300 300 300 300 300 300 300 300 300 700 300:
      - wait: 10s
      - scrape: gpus a DEV_POWER_USAGE=$watts DEV_ENFORCED_POWER_LIMIT=400
  - restart
  - host findings:
      - worst: 1900
        count: 2
        evidence: 1900 W against a cap of 400 W
        since: ...:00:10.000Z
        worst_at: ...:00:20.000Z

pages from the field:
  - cases name pages expected:
      - [dcgm-one-pcie-replay, 2, []]
      - [habana-failed-read, 3, []]
      - [amd-matrix-bound, 2, []]
      - [amd-partitions, 2, []]
      - [tpu-job-ends, 2, []]
      - [nvlink5-errors, 2, [link_errors]]
      - [ascend-950-link, 2, [link_down]]
  - config: {fleet: {findings: {starved: {for: 0s}}}}
  - for number in 1..$pages: [keep 40s: case $name.$number.prom]
    open finding: $expected

a narrow link shows against its past or its siblings:
  - scrape: gpus z DEV_PCIE_LINK_WIDTH=16 @ n2:1
  - restart
  - scrape: gpus z DEV_PCIE_LINK_WIDTH=8 @ n2:1
  - keep 20s: gpus abcd DEV_PCIE_LINK_WIDTH=a:4,b:16,c:16,d:16
    findings: [link_degraded a pcie, link_degraded z pcie]

a health watch gives its cause and that cause's action:
  - scrape: >
      gpus a + text
      DCGM_EXP_GPU_HEALTH_STATUS{gpu="0",health_watch="MEM",health_error_code="DCGM_FR_CLOCK_THROTTLE_POWER"} 10
    open: []
  - scrape: >
      gpus a + text
      DCGM_EXP_GPU_HEALTH_STATUS{gpu="0",health_watch="MEM",health_error_code="DCGM_FR_ROW_REMAP_FAILURE"} 20
    finding: {code: DCGM_FR_ROW_REMAP_FAILURE, action: replace}
    states: {a: disabled}
  - scrape: gpus a + text DCGM_EXP_GPU_HEALTH_STATUS{gpu="0",health_watch="MEM",health_error_code="DCGM_FR_OK"} 0
    open finding: [device_disabled] # only a new card mends it

a switch's fatal error stays until a reboot:
  - scrape: [switch_error 0, node @ node_exporter, switch_error 12020]
  - keep 10m: switch_error 0
    finding: {evidence: ...SXID 12020..., severity: critical}
  - scrape: node boot=1800000600 @ node_exporter
    open: []

a network port changes:
  - cases second first expected outages:
      - [down, down, [], 0]
      - [down, up, [link_down mlx5_0/1], 1]
      - [up rate_bytes_per_second=2.5e10, up, [link_degraded mlx5_0/1], 0]
      - [up link_downed_total=3, up, [link_flapping mlx5_0/1], 0]
      - [up local_link_integrity_errors_total=5, up local_link_integrity_errors_total=4, [link_errors mlx5_0/1], 0]
  - scrape: gpus a
  - {wait: 10s, scrape: $first @ node_exporter}
  - {wait: 10s, scrape: $second @ node_exporter}
  - findings: $expected
    history event=opened finding=link_down: $outages

a port that goes up and down is flapping, and is not reported down each time:
  - scrape: gpus a
  - repeat 10: [wait: 10s, scrape: up @ node_exporter, wait: 10s, scrape: down @ node_exporter]
    findings: [link_flapping mlx5_0/1]
    history event=opened finding=link_down: 2

a flapping link that then stays down is down:
  - scrape: gpus a
  - repeat 3: [wait: 10s, scrape: up @ node_exporter, wait: 10s, scrape: down @ node_exporter]
  - keep 920s: down @ node_exporter
    finding: {finding: link_down, link: mlx5_0/1, action: inspect}

a port has time to come up after a boot:
  - scrape: [gpus a, up @ node_exporter]
  - wait: 1m
  - keep 230s: down boot=1800000000 @ node_exporter
    findings: [host_rebooted]
  - keep 10s: down boot=1800000000 @ node_exporter
    findings: [host_rebooted, link_down mlx5_0/1]

node_exporter adds no host and no finding of its own:
  - scrape: up @ n2:9100
  - keep 10m: fails @ n2:9100
  - scrape: [gpus ab, up @ node_exporter]
  - keep 10m: fails @ node_exporter
    findings: []
  - keep 30s: gpus a
    findings: [device_lost b]

a cap that differs from nearly all others is drift:
  - cases caps expected:
      - ["a:500,b:700,c:700", [config_drift a]]
      - ["a:500,b:500,c:500", []]
  - keep 620s: gpus abcdefgh DEV_ENFORCED_POWER_LIMIT=$caps,d:700,e:700,f:700,g:700,h:700
    findings: $expected
