# A card is alive only while its page shows life.
define:
  whole: gpus ab DEV_POWER_USAGE=250 UTIL=97 DEV_SM_CLOCK=1410 DEV_FB_USED=30000 DEV_TOTAL_ENERGY_CONSUMPTION=9e9
  b_hollow: whole DEV_FB_USED=a:30000 DEV_TOTAL_ENERGY_CONSUMPTION=a:9e9
  all_hollow: whole DEV_FB_USED=none DEV_TOTAL_ENERGY_CONSUMPTION=none

a card whose sensors freeze with a hardware code is lost at once, and its stale readings are not served:
  - cases first: [frozen-card.1.prom, frozen-card.2.prom]
  - scrape: [case $first, case frozen-card.2.prom]
    host devices state: [ok, ok, ok, lost]
    open: [{finding: error_code, severity: critical}, {finding: device_lost}]
    values temperature_celsius: {"0": 53, "1": 54, "2": 55}
  - restart
  - keep 1m: case frozen-card.3.prom
    host devices state: [ok, ok, ok, lost]
    fitness: unfit

with no code it is lost once what is left has stood still:
  - cases first: [whole, b_hollow]
  - scrape: $first
  - keep 40s: b_hollow
    states: {a: ok, b: unknown}
  - keep 30s: b_hollow
    states: {a: ok, b: lost}
  - scrape: whole
    states: {a: ok, b: ok}

a card that lacks readings and goes on moving is alive:
  - scrape: whole
  - keep 30s: b_hollow
  - for temperature in 51 52 53: [keep 30s: b_hollow TEMP=$temperature]
  - keep 9m: b_hollow TEMP=53
    states: {a: ok, b: ok}
    events: [added]

neither one change nor a further missing row brings a lost card back:
  - cases later: [TEMP=51, "TEMP=a:50", "DEV_POWER_USAGE=a:250"]
  - scrape: whole
  - keep 2m: b_hollow
  - keep 5m: b_hollow $later
    states: {a: ok, b: lost}

all cards are lost if they died while federator was away:
  - scrape: whole
  - restart
  - keep 6m: all_hollow
    states: {a: lost, b: lost}

an old code and a shorter list of fields lose no card:
  - keep 1m: whole XID=119
  - keep 10m: all_hollow XID=119
    states: {a: degraded, b: degraded}

all cards that freeze together are one incident of the host, and no exporter is blamed:
  - cases first: [frozen-host.1.prom, frozen-host.2.prom]
  - scrape: case $first
  - keep 20m: case frozen-host.2.prom
    host devices state: [lost, lost, lost, lost]
    totals: {findings: {critical: 8, info: 0}, incidents: {critical: 1}}
    open follows= finding: [error_code]

with no code, all cards are lost if their readings stop as their vitals go:
  - for temperature in 51 52: [wait: 10s, scrape: whole TEMP=$temperature]
  - keep 6m: all_hollow
    states: {a: lost, b: lost}

a shorter list of fields loses no card:
  - for temperature in 51 52: [wait: 10s, scrape: whole TEMP=$temperature]
  - keep 30s: all_hollow # the exporter repeats its page for its collection interval
  - keep 9m: all_hollow TEMP=51
    events: [added]
    fitness: fit

nor does it lose an idle card whose readings do not move:
  - keep 5m: whole UTIL=0
  - keep 30m: all_hollow UTIL=0
    events: [added]
    fitness: fit

a card that fell off the bus is repaired by a reboot that only its energy shows:
  - scrape: [whole XID=0, "b_hollow XID=a:0,b:79"]
  - restart
  - scrape: b_hollow XID=a:0,b:79
  - keep 1m: fails
  - keep 10s: whole DEV_TOTAL_ENERGY_CONSUMPTION=1000
    open: []

so is one that was dead when it was first seen:
  - scrape: all_hollow XID=79
  - keep 40s: whole DEV_TOTAL_ENERGY_CONSUMPTION=1000
    open: []
