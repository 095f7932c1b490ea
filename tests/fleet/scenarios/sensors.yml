# A card is present only while it has live sensors. 2147483632 is DCGM's code for a blank.
a card of which some row stays is lost:
  - cases name: [dead-card-leftover-row, dead-card-xid79]
  - cases seen_alive: [1, 0]
  - repeat $seen_alive: [scrape: case $name.1.prom]
  - keep 20s: case $name.2.prom
    host devices state: [ok, unknown]
  - keep 20s: case $name.2.prom
    host devices state: [ok, lost]
  - restart
  - keep 20s: case $name.2.prom
    host devices state: [ok, lost]

readings that turn into blank codes are a loss, though the card still says idle:
  - cases cards: [b, ab]
  - scrape: gpus $cards DEV_POWER_USAGE=70 UTIL=0
  - keep 30s: gpus $cards TEMP=a:50,b:2147483632 DEV_POWER_USAGE=a:70,b:2147483632 UTIL=0
    states b: lost
    totals free: 0

each vendor's blank counts:
  - cases heat other id blank:
      - [npu_chip_info_temperature, npu_chip_info_name, id, -1]
      - [habanalabs_temperature_onchip, habanalabs_device_config, id, 0]
      - [amd_gpu_junction_temperature, amd_gpu_health, gpu_id, 0]
  - keep 30s: |
      text
      $heat{$id="0"} 40
      $other{$id="0"} 1
      $heat{$id="1"} $blank
      $other{$id="1"} 1
    host devices state: [ok, lost]

one blank sensor is no loss:
  - keep 1m: gpus ab TEMP=a:50,b:2147483632 UTIL=10
    host devices state: [ok, ok]

a virtual GPU that never had sensors is no loss:
  - keep 1m: gpus ab TEMP=2147483632 DEV_POWER_USAGE=2147483632 UTIL=10
    host devices state: [ok, ok]

a field that is turned off for every card is no loss:
  - cases left: [UTIL=0, XID=0]
  - scrape: gpus ab $left
  - keep 10m: gpus ab TEMP=none $left
    host devices state: [ok, ok]
    findings: []

when every sensor of every card goes, the exporter is blamed:
  - scrape: gpus ab UTIL=0 XID=0
  - keep 2m: gpus ab TEMP=none XID=0
    host devices state: [unknown, unknown]
    findings: [exporter_empty]

new rules that drop the sensors lose no card:
  - scrape: gpus a UTIL=0 XID=0
  - restart:
      scrape_configs:
        - {job_name: j, metric_relabel_configs: [{source_labels: [__name__], regex: ".*(TEMP|UTIL)", action: drop}]}
  - keep 200s: gpus a UTIL=0 XID=0
    host devices state: [ok]
