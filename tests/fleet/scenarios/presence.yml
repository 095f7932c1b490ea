# Which scraped devices are there.
define:
  short: gpus ac

the missing card is named and stays lost through a restart:
  - cases bus: [bus=yes, bus=no]
  - scrape: gpus abc $bus
  - keep 29s: gpus ac $bus # c is renumbered
    states: {a: ok, b: unknown, c: ok}
    findings: []
    values host_devices: 2
    values host_devices_expected: 3
  - wait: 1s
    states: &b_lost {a: ok, b: lost, c: ok}
    findings: [device_lost b]
    remember: finding since
  - wait: 100s
  - restart
  - states b: lost
  - scrape: gpus ac $bus
    states: *b_lost
    findings: [device_lost b]
    unchanged: finding since
    labels device_info uuid=GPU-1b: 1
    events: [added, opened device_lost]

a card that went while federator was stopped is lost:
  - scrape: gpus abc
  - restart
  - keep 30s: gpus ac
    states: *b_lost

a lost card that returns is ok, and its finding is held:
  - scrape: gpus abc
  - keep 1m: gpus ac
  - scrape: gpus abc
    states b: ok
    findings: [device_lost b]
  - keep 5m: gpus abc
    states: &all_ok {a: ok, b: ok, c: ok}
    findings: []

a lost card names the workload that it had:
  - scrape: gpus abc pod=b:train namespace=b:ml
  - keep 30s: gpus ac
    finding workloads: [ml/train]

with no good reading, devices are unknown and not lost:
  - cases page finding: [[fails, exporter_down], [text, exporter_empty], [text go_threads 5, exporter_empty]]
  - scrape: gpus abc
  - keep 119s: $page
    states: &all_unknown {a: unknown, b: unknown, c: unknown}
    findings: []
    values temperature_celsius: {}
  - wait: 1s
    findings: [$finding]
  - keep 1h: $page
    states: *all_unknown
  - scrape: gpus abc
    states: *all_ok

down_after counts from start-up at the earliest:
  - cases address: ["n1:9400", "n1:9401"]
  - scrape: gpus abc
  - keep 100s: fails
  - remove
  - restart
  - keep 110s: fails @ $address
    labels finding finding=exporter_down: []
  - keep 10s: fails @ $address
    labels finding finding=exporter_down: 1

a target that never had devices raises nothing:
  - scrape: gpus abc
  - scrape: text node_load1 1 @ n1:9100
  - keep 10m: fails @ n1:9100
  - keep 10m: fails @ n2:1
    findings: []
    states: *all_ok

a card is lost only when every target is good and lacks it:
  - scrape: [gpus abc, gpus abc @ job=k]
  - keep 1m: gpus ac
    states: *all_ok
  - keep 1m: fails @ job=k
    states: {a: ok, b: unknown, c: ok}
  - keep 30s: gpus ac @ job=k
    states: *b_lost

a new card in the lost one's place replaces it:
  - cases bus: [bus=yes, bus=no]
  - scrape: gpus abc $bus
  - keep 1m: gpus ac $bus
  - keep 5m: gpus aBc $bus
    states: {a: ok, B: ok, c: ok}
    findings: []
    values host_devices: 3
    values host_devices_expected: 3
    events: [added, opened device_lost, replaced, closed device_lost]

a new card in another place is an addition:
  - scrape: gpus abc
  - keep 1m: gpus acd
    states: {a: ok, b: lost, c: ok, d: ok}
    values host_devices: 3
    values host_devices_expected: 4

an exporter at a new address is the same host:
  - scrape: gpus abc @ 127.0.0.2:9400 host=n1
  - remove: 127.0.0.2:9400
  - keep 30s: gpus ac @ 127.0.0.3:9400 host=n1
    states: *b_lost

a host leaves, retires, and is checked when it returns:
  - cases address: ["n1:9400", "n1:9500"]
  - scrape: gpus abc
  - remove
  - wait: 899s
    states: *all_unknown
    findings: [host_gone]
  - wait: 1s
    federate: ""
  - wait: 29d
  - restart
  - federate: ""
  - keep 30s: gpus ac @ $address
    states: *b_lost

a host that returns with none of its cards is a new machine:
  - scrape: gpus abc
  - remove
  - wait: 1000s
  - keep 1m: gpus Ax
    states: {A: ok, x: ok}
    findings: []

a machine swapped behind its address is believed once it stays:
  - scrape: gpus abc
  - keep 20s: gpus AB
    states: *all_unknown
    values temperature_celsius: {}
  - keep 1m: gpus AB
    states: {A: ok, B: ok}
    findings: []

an address that alternates gives one finding and no stream:
  - cases turn: [0s, 20s]
  - repeat 40: [keep $turn: gpus abc, wait: 5s, keep $turn: gpus ABC, wait: 5s]
    findings: [exporter_ambiguous]
    events: [added, opened exporter_ambiguous]
    finding advice: ...Scrape each pod...
  - keep 1000s: gpus abc
    states: *all_ok
    findings: []

with DRA, unlisted cards are unknown and the cause is named:
  - scrape: gpus abc
  - {keep 10m: gpus a dra_claim_name=c, states: {a: ok, b: unknown, c: unknown}, findings: []}
  - {keep 10m: gpus c dra_claim_name=c, states: {a: unknown, b: unknown, c: ok}, findings: []}
  - {keep 10m: gpus a dra_claim_name=c, states: {a: ok, b: unknown, c: unknown}, findings: []}
  - host note: ...DRA...

a failed pod whose address is reused counts no device:
  - scrape: gpus abc @ __meta_kubernetes_pod_node_name=old __meta_kubernetes_pod_phase=Failed
  - scrape: gpus abc @ __meta_kubernetes_pod_node_name=new __meta_kubernetes_pod_phase=Running
    labels device_info host: [new, new, new]

two exporters with their own cards on one host add up:
  - scrape: gpus abc
  - scrape: gpus ABC @ n1:9401
  - restart
  - scrape: gpus ABC @ n1:9401
  - keep 1m: gpus abc
    values host_devices: 6
    values host_devices_expected: 6
    events: [added, added, added, added] # the host, and three more cards
  - remove: n1:9401
  - keep 1m: gpus abc
    findings: []

expected_devices catches a card missing from the start:
  - config: &expecting_three {scrape_configs: [{job_name: j, expected_devices: 3}]}
  - scrape: text node_load1 1 @ n2:1
  - keep 29s: gpus ac
    findings: []
    values host_devices: 2
    values host_devices_expected: 3
  - wait: 1s
    findings: [device_lost]
  - keep 5m: gpus abc
    findings: []

discovery can say how many devices to expect:
  - keep 30s: gpus ac @ __expected_devices__=4
    values host_devices_expected: 4

a rule that hides nothing excuses no loss:
  - scrape: gpus abc
  - restart: &unrelated {scrape_configs: [{job_name: j, metric_relabel_configs: [{regex: foo, action: labeldrop}]}]}
  - keep 30s: gpus ac
    states: *b_lost

a rule that hides nothing excuses no empty exporter:
  - scrape: gpus abc
  - keep 200s: text go_threads 5
  - restart: *unrelated
  - keep 1000s: text go_threads 5
    findings: [exporter_empty]

a device that a rule hides keeps its fault until someone clears it:
  - scrape: gpus ab DEV_ROW_REMAP_FAILURE=a:0,b:1
  - restart:
      scrape_configs: [{job_name: j, metric_relabel_configs: [{source_labels: [gpu], regex: "1", action: drop}]}]
  - keep 1300s: gpus ab DEV_ROW_REMAP_FAILURE=a:0,b:1
    findings: [device_disabled b]
    fitness: unfit
  - clear
  - fitness: fit

two exporters with one job, port and host keep their own cards:
  - keep 50s:
      - gpus ab @ 127.0.0.2:9400 host=n1
      - gpus AB @ 127.0.0.3:9400 host=n1
  - wait: 10s
    states: {a: ok, b: ok, A: ok, B: ok}

a lost card with no UUID stays apart from the sibling that took its index:
  - scrape: |
      text
      gpu_gfx_activity{gpu_id="0",serial_number="Sa"} 0
      gpu_gfx_activity{gpu_id="1",serial_number="Sb"} 0
      gpu_gfx_activity{gpu_id="2",serial_number="Sc"} 0
  - keep 30s: |
      text
      gpu_gfx_activity{gpu_id="0",serial_number="Sa"} 0
      gpu_gfx_activity{gpu_id="1",serial_number="Sc"} 0
    states: {0: ok, 1: ok, Sb: lost}
    labels finding uuid: [Sb]

one short page loses no card, however long the interval:
  - scrape: gpus abc
  - {wait: 1m, scrape: gpus ac}
  - {wait: 59s, findings: []}
  - {wait: 1s, scrape: gpus ac, findings: [device_lost b]}

failed scrapes do not restart a lost card's clock:
  - cases pattern expected:
      - [short fails, [device_lost b]]
      - [short short fails, [device_lost b]]
      - [short fails fails, [device_lost b, exporter_flaky]]
  - scrape: gpus abc
  - repeat 6:
      - for page in $pattern: [wait: 10s, scrape: $page]
    findings: $expected
  - restart
  - scrape: gpus ac
    findings: $expected

a host that is down from the start still counts:
  - config: *expecting_three
  - scrape: gpus abc
  - keep 2m: fails @ n2:1
    totals: {devices: 3, expected: 6}
    finding: {host: n2, evidence: "n2:1 of job j is down: it is off"}
  - restart
  - scrape: gpus abc
  - scrape: gpus xyz @ n2:1
    totals: {devices: 6, expected: 6}
    findings: []

a loss that was saved outlasts a kill:
  - scrape: gpus abc
  - keep 30s: gpus ac
  - save
  - kill
  - findings: [device_lost b]

a host that is forgotten starts afresh:
  - scrape: gpus abc
  - keep 30s: gpus ac
  - remove
  - forget
  - keep 1m: gpus ac
    states: {a: ok, c: ok}
    findings: []
