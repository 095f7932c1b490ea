# Which pushed devices are there.
define:
  card0: text GaudiMon,host=g,oam_id=0,bus_id=0000:01:00.0
  card1: text GaudiMon,host=g,oam_id=1,bus_id=0000:11:00.0
  both: card0 pwr=100 + card1 pwr=100

a card is lost when its siblings go on without it, whatever the ttl:
  - cases ttl: [15s, 180s, 1h]
  - config: {scrape_configs: null, influx: {ttl: $ttl}}
  - push: both
  - repeat 3:
      - findings: []
      - wait: 10s
      - push: card0 pwr=100 + card0 clock=1 + card1 clock=1 # its other collectors prove nothing
    states: {0: ok, 1: lost}
    values power_watts: {0: 100}
  - restart
  - push: card0 pwr=100 + card1 clock=1
    states: {0: ok, 1: lost}

a batch sent in parts, or a silent host, loses no card:
  - push: both
  - {wait: 10s, push: card0 pwr=100}
  - {wait: 170s, states 1: unknown}
  - {wait: 11s, states: {0: unknown, 1: unknown}}
  - {wait: 2m, findings: [exporter_down]}
  - push: card0 pwr=100
  - push: card1 pwr=100
    states: {0: ok, 1: ok}

after a pause, the first part of a batch loses no card:
  - push: both
  - wait: 100s
  - push: card0 pwr=100
  - push: card1 pwr=100
    events: [added]

interface lines under another host name add no devices:
  - push: card0 pwr=100 + text GaudiIntIntf,host=g.example,oam_id=0,intf=1,oper_state=UP x=1
    totals expected: 1
    values link_up: {"0,link=1": 1}

only the proving reading brings a lost card back:
  - push: both
  - repeat 4: [wait: 10s, push: card0 pwr=100]
  - restart
  - repeat 5: [wait: 1m, push: card0 clock=1 + card1 clock=1, states: {0: ok, 1: lost}]
  - push: both
    states 1: ok

rules that renumber the cards lose none:
  - config:
      scrape_configs:
      influx: {metric_relabel_configs: [{source_labels: [oam_id], target_label: oam_id, replacement: oam$1}]}
  - repeat 6: [wait: 10s, push: both]
    states: {oam0: ok, oam1: ok}

one point from the future loses no card:
  - push: card1 pwr=1 9000
  - for tens in 1..9:
      - wait: 10s
      - push: card0 pwr=1 ${tens}0 + card1 pwr=1 ${tens}0
    findings: []
