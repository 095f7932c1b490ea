# A hardware fault stays open until it is repaired.
define:
  card: gpus a UTIL=0 ECC=0 DEV_TOTAL_ENERGY_CONSUMPTION=9e9
  node_exporter: n1:9100 job=k

it outlasts quiet minutes, and restarts of federator and of the exporter:
  - cases fault left: [[XID=48, ECC=0], [XID=79, ECC=0], [XID=119, ECC=0], [ECC=1, ECC=1]]
  - scrape: card
  - keep 15m: card $fault
    remember: finding
  - restart
  - keep 1m: fails
  - remove
  - wait: 1m
  - keep 15m: card $left # the exporter's restart has emptied the error gauge
    unchanged: finding
    states: {a: degraded}
    totals free: 0

a count that restarts with the driver shows the repair:
  - cases fault: [XID=48, XID=79, XID=119, ECC=1]
  - cases restarts: [0, 1]
  - scrape: card
  - keep 10s: card $fault
  - repeat $restarts: [restart]
  - scrape: card DEV_TOTAL_ENERGY_CONSUMPTION=1000
    fitness: unfit # it must stay down on the next page
  - scrape: card DEV_TOTAL_ENERGY_CONSUMPTION=2000
    findings: []
    states: {a: ok}
    totals free: 1
    host findings ending: [repaired]

a new boot time counts once the card's own page is newer:
  - scrape: [gpus a, node @ node_exporter, gpus a XID=79]
  - keep 10m: gpus a
  - scrape: [node boot=1700000020 @ node_exporter, gpus a]
    open finding: [error_code]
  - scrape: node boot=1800000500 @ node_exporter
    open finding: [error_code]
  - restart
  - scrape: gpus a
    open: []

a vanished code is a repair only where no stronger sign exists:
  - scrape: [gpus a, gpus a XID=79]
  - keep 10m: gpus a XID=45
  - keep 20s: gpus a
    open finding: [error_code]
  - keep 20s: gpus a
    open: []

a reset is no repair until the readings are healthy:
  - scrape: [card, card XID=48]
  - keep 10m: card DEV_TOTAL_ENERGY_CONSUMPTION=5 DEV_ROW_REMAP_PENDING=1
    open finding: [error_code, reset_required]
  - scrape: card DEV_TOTAL_ENERGY_CONSUMPTION=9 DEV_ROW_REMAP_PENDING=0
    open: []

an error on the first page after a reboot is new:
  - cases after before: [[ECC=1, ECC=2], [ECC=2, ECC=2], [XID=79, XID=79]]
  - scrape: [card, card $before]
  - clear
  - keep 1m: fails
  - keep 10s: card DEV_TOTAL_ENERGY_CONSUMPTION=5 $after
    open: 1

a volatile count at first sight is a live fault, and a lifetime count is not:
  - scrape: gpus ab ECC=a:2 DEV_ECC_DBE_AGG_TOTAL=b:2
    findings: [ecc_uncorrectable a]

errors that keep rising stay open with the whole rise:
  - for count in 0..4: [wait: 10s, scrape: card ECC=$count]
    finding: {evidence: uncorrectable ECC errors rose from 0 to 4, count: 4}

clear ends a latched code, and a cause that is still there opens again:
  - scrape: [card, card XID=48 DEV_ROW_REMAP_PENDING=1]
  - wait: 10s
  - clear
  - open finding: [reset_required]
  - restart
  - keep 10m: card XID=48 DEV_ROW_REMAP_PENDING=1
    open finding: [reset_required]

until hold gives the timed ending:
  - config: {fleet: {findings: {error_code: {until: hold}}}}
  - scrape: card
  - keep 299s: card XID=79
    findings: [error_code a 79]
  - wait: 1s
    findings: []

until hold also ends a fault that is already open:
  - scrape: card
  - keep 10m: card XID=79
  - reload: {fleet: {findings: {error_code: {until: hold}}}}
    findings: []

a replaced card only resolves:
  - scrape: gpus ab
  - scrape: gpus ab XID=b:79
  - keep 1m: gpus a
    findings: [device_lost b, error_code b 79]
  - scrape: gpus aB
    findings: []
    states: {a: ok, B: ok}
    events: [added, opened error_code, opened device_lost, replaced, closed error_code, closed device_lost]

a card that keeps failing is a repeat offender on any host:
  - scrape: gpus xyz @ n2:1
  - repeat 2:
      - scrape: gpus abc DEV_TOTAL_ENERGY_CONSUMPTION=9e9 XID=a:0
      - wait: 10m
      - scrape: gpus abc DEV_TOTAL_ENERGY_CONSUMPTION=9e9 XID=a:119
      - wait: 10m
      - keep 10s: gpus abc DEV_TOTAL_ENERGY_CONSUMPTION=1 XID=a:0
    open: []
  - scrape: gpus Abc
  - scrape: gpus axyz @ n2:1
  - scrape: gpus axyz XID=a:119 @ n2:1
    open: [{finding: error_code, host: n2}, {finding: repeat_offender, host: n2}]
  - clear
  - restart
  - wait: 7d
  - scrape: gpus axyz @ n2:1
  - scrape: gpus Abc
    open: [{finding: repeat_offender, host: n2, action: replace}]
    fitness n2: unfit

a fault outlasts a time in which its check is off:
  - cases fault: [XID=79, ECC=1, DEV_ROW_REMAP_FAILURE=1]
  - scrape: [card, card $fault]
    remember: finding id
  - reload: {fleet: {findings: {error_code: &off {enabled: false}, ecc_uncorrectable: *off, device_disabled: *off}}}
  - keep 20s: card $fault
  - reload: {fleet: {}}
  - scrape: card $fault
    unchanged: finding id

what came while its check was off counts as on a first start:
  - cases fault answer: [[XID=119, unknown], [ECC=1, unfit]]
  - config: {fleet: {findings: {error_code: {enabled: false}, ecc_uncorrectable: {enabled: false}}}}
  - scrape: [card XID=0, card $fault]
    fitness: fit
  - reload: {fleet: {}}
  - scrape: card $fault
    fitness: $answer

a field that leaves the page repairs nothing:
  - cases field: [DEV_ROW_REMAP_FAILURE, DEV_ROW_REMAP_PENDING, DEV_GET_GPU_RECOVERY_ACTION]
  - scrape: card $field=1
  - keep 20m: card
  - restart
  - keep 20m: card
    fitness: unfit

a reset mends a fault whose field has gone, unless the card must be replaced:
  - cases field answer: [[DEV_ROW_REMAP_FAILURE, unfit], [DEV_ROW_REMAP_PENDING, fit]]
  - scrape: [card $field=1, card]
  - keep 20s: card DEV_TOTAL_ENERGY_CONSUMPTION=5
    fitness: $answer

a faulty card is faulty in its next host, whichever boots first:
  - cases first second: [[gpus Ab, "gpus xa XID=a:79 @ n2:1"], ["gpus xa XID=a:79 @ n2:1", gpus Ab]]
  - scrape: [gpus ab XID=0, "gpus x @ n2:1", "gpus ab XID=a:79"]
  - keep 1m: $first
  - keep 1m: $second
    open: [{finding: error_code, host: n2, severity: critical}]
    fitness n1: fit
    fitness n2: unfit

a card that is taken out and put back keeps its fault:
  - scrape: [gpus ab XID=0, "gpus ab XID=a:119", gpus Ab, gpus ab]
    open: [{finding: error_code, uuid: GPU-1a}]

a reset shows although federator was away:
  - cases energy: [1000, 8e9]
  - scrape: [card, card XID=119]
  - restart
  - keep 10s: card DEV_TOTAL_ENERGY_CONSUMPTION=$energy
    open: []

a boot is no repair of an error that came after it:
  - scrape: [gpus a DEV_ECC_DBE_AGG_TOTAL=0, node @ node_exporter]
  - wait: 10m
  - scrape: gpus a DEV_ECC_DBE_AGG_TOTAL=1
  - wait: 20s
  - keep 1m: [node boot=1800000560 @ node_exporter, gpus a DEV_ECC_DBE_AGG_TOTAL=1]
    open finding: [ecc_uncorrectable]

a boot time from a clock that is an hour behind still shows the reboot:
  - scrape: [card, node @ node_exporter]
  - keep 10m: [card XID=79, node @ node_exporter]
  - keep 10s: [node boot=1799997100 @ node_exporter, card]
    open: []

the driver takes back only its own request:
  - scrape: [card, card XID=119 DEV_GET_GPU_RECOVERY_ACTION=3]
  - keep 10m: card DEV_GET_GPU_RECOVERY_ACTION=0
    open finding: [error_code]

an energy of nothing for one collection interval is no reset:
  - scrape: [card, card XID=119]
  - keep 20s: card DEV_TOTAL_ENERGY_CONSUMPTION=0
  - keep 10m: card
    open finding: [error_code]

a reload of the driver is no reboot, where boots can be seen:
  - cases code left: [[79, [error_code]], [119, []]]
  - scrape: [card, node @ node_exporter, card XID=$code]
  - keep 5m: [card DEV_TOTAL_ENERGY_CONSUMPTION=5, node @ node_exporter]
    open finding: $left

every request of the driver is a fault:
  - cases request action: [[5, reset_device], [6, reset_device], [7, reboot_host], [42, reset_device]]
  - scrape: card DEV_GET_GPU_RECOVERY_ACTION=$request
    finding: {finding: reset_required, action: $action}

a request for recovery is a fault, unless the driver is seen to ask for nothing:
  - cases request answer: [[none, unfit], [0, fit]]
  - scrape: [card XID=0, card XID=154 DEV_GET_GPU_RECOVERY_ACTION=$request]
    fitness: $answer

a card that is lost a second time stays out, and each loss counts:
  - scrape: gpus ab
  - keep 2m: gpus a
  - keep 1m: gpus ab
    fitness: fit
  - keep 2m: gpus a
  - keep 10m: gpus ab
    fitness: unfit
    open finding: [device_lost]
  - keep 2m: gpus a
    open: [{finding: device_lost, count: 2}, {finding: repeat_offender}]

a card that stays lost through a reboot is to be replaced:
  - scrape: [gpus ab, node @ node_exporter]
  - keep 2m: gpus a
    finding action: reboot_host
  - keep 4m: [node boot=1800000100 @ node_exporter, gpus a]
    finding action: reboot_host
  - keep 2m: gpus a
    finding: {action: replace, evidence: ...even after a reboot}

a repeat offender is unfit after its reset:
  - repeat 3:
      - keep 1m: card XID=0
      - keep 1m: card XID=119
      - keep 1m: card XID=0 DEV_TOTAL_ENERGY_CONSUMPTION=5
  - open finding: [repeat_offender]
    fitness: unfit

a code that is back after a reset is new, whatever else comes with it:
  - scrape: [card, card XID=119]
  - keep 20s: card XID=119 DEV_TOTAL_ENERGY_CONSUMPTION=5 DEV_GET_GPU_RECOVERY_ACTION=1
  - keep 20s: card XID=119 DEV_TOTAL_ENERGY_CONSUMPTION=5 DEV_GET_GPU_RECOVERY_ACTION=0
    open finding: [error_code]
