# A card is compared with its siblings, its model and its own past.
define:
  busy: gpus abcd UTIL=100 DEV_POWER_USAGE=300 DEV_SM_CLOCK=1410
  slow: busy DEV_SM_CLOCK=a:900,b:1410,c:1410,d:1410

a storm of corrected errors:
  - scrape: case corrected-ecc-storm.1.prom
  - wait: 30s
  - scrape: case corrected-ecc-storm.2.prom
    finding: {finding: ecc_correctable, device: "1", severity: warning}

a card that idles far hotter than its sibling:
  - keep 14m: case hot-while-idle.3.prom
    findings: []
  - keep 2m: case hot-while-idle.3.prom
    finding: {finding: poor_cooling, device: "0", evidence: "82 °C, against 36 °C..."}

a busy card is compared only with siblings that draw about as much:
  - cases others found:
      - ["UTIL=100 DEV_POWER_USAGE=a:300,b:280", ["0"]]
      - ["UTIL=100 DEV_POWER_USAGE=a:300,b:120", []]
      - ["UTIL=a:100,b:0 DEV_POWER_USAGE=300", []]
  - keep 20m: gpus ab TEMP=a:80,b:45 $others
    open subject=hardware device: $found

all of a host's clocks collapse:
  - scrape: case whole-host-clock-collapse.1.prom
  - restart
  - keep 6m: case whole-host-clock-collapse.2.prom
    open finding=straggler: 8

they had collapsed before the host was first seen:
  - keep 6m: ["gpus wxyz UTIL=100 DEV_SM_CLOCK=1410 @ n2:1", busy DEV_SM_CLOCK=60]
    open host: [n1, n1, n1, n1]

one slow card is one finding with a count, until it has been well for a day:
  - repeat 4: [keep 6m: slow, keep 20m: busy]
    open finding=straggler count: [4]
    history event=opened finding=straggler: 2
  - wait: 1d
  - scrape: busy
    open finding=straggler: []

links that are down from the start show against the siblings':
  - keep 20s: case links-down-from-the-start.prom
    open: [{finding: link_down, device: "3"}, {finding: link_down, device: "3"}]
    fitness: fit

a fabric that has not started is no fault where cards work without it:
  - keep 20m: case fabric-not-started-gb200.prom
    open subject=hardware: []

a fabric that never finishes starting is one finding of the host:
  - keep 4m: case fabric-stuck-in-progress.prom
    findings: []
  - keep 2m: case fabric-stuck-in-progress.prom
    findings: [fabric_unhealthy]
    fitness: unfit

it ends when the fabric is up:
  - keep 6m: gpus ab UTIL=0 DEV_FABRIC_MANAGER_STATUS=2
  - scrape: gpus ab UTIL=0 DEV_FABRIC_MANAGER_STATUS=3
    fitness: fit

a fabric has time to start after a boot:
  - keep 10s: case fabric-training-at-boot.1.prom
  - keep 10m: case fabric-training-at-boot.2.prom
    events: [added]

a card that has worked has a fabric when it idles too, until its next reset:
  - scrape: gpus ab UTIL=90 DEV_FABRIC_MANAGER_STATUS=1 DEV_TOTAL_ENERGY_CONSUMPTION=9e9
  - restart
  - keep 20m: gpus ab UTIL=0 DEV_FABRIC_MANAGER_STATUS=1 DEV_TOTAL_ENERGY_CONSUMPTION=9e9
    fitness: fit
  - keep 6m: gpus ab UTIL=0 DEV_FABRIC_MANAGER_STATUS=1 DEV_TOTAL_ENERGY_CONSUMPTION=5
    fitness: unfit
