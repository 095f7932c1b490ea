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
  - scrape: card DEV_TOTAL_ENERGY_CONSUMPTION=5 $after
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
      - scrape: gpus abc DEV_TOTAL_ENERGY_CONSUMPTION=1 XID=a:0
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
    open: []
