# What the readings of present devices give rise to.
define:
  capped: gpus a DEV_ENFORCED_POWER_LIMIT=600
  busy: gpus a UTIL=95
  gaudi: text GaudiMon,oam_id=0
  link_up: gaudi pwr=1 + text GaudiExtIntf,oam_id=0,intf=e0,oper_state=up,peer_name=leaf,peer_intf=Eth1/2
  link_down: gaudi pwr=1 + text GaudiExtIntf,oam_id=0,intf=e0,oper_state=down

a spike is kept and its finding outlasts it:
  - scrape: capped DEV_POWER_USAGE=640
    findings: []
  - scrape: capped DEV_POWER_USAGE=1900
    values power_watts: {0: 1900}
  - wait: 5s
  - keep 299s: capped DEV_POWER_USAGE=500
    findings: [power_over_limit a]
    states: {a: ok}
    host findings evidence: [1900 W against a cap of 600 W]
  - wait: 1s
    findings: []
    states: {a: ok}
    history: [event: added, event: opened, {event: closed, duration: 5}]

a spike is seen though a later reading is in the same batch:
  - push: gaudi pwr=1900,pwr_max=600 5 + gaudi pwr=500,pwr_max=600 10
    findings: [power_over_limit 0]
    values power_watts: {0: 500}

a failed scrape does not start the hot minutes afresh:
  - repeat 3: [keep 230s: gpus a TEMP=95, wait: 5s, scrape: fails, wait: 5s]
    findings: [overheating a]
    events: [added, opened overheating]
  - keep 130s: fails
    history event=closed finding: [overheating]

a counter reset is no rise, and nor is another field:
  - scrape: gpus a DEV_ECC_DBE_AGG_TOTAL=5
  - scrape: gpus a DEV_ECC_DBE_AGG_TOTAL=0
  - scrape: gpus a DEV_UNCORRECTABLE_REMAPPED_ROWS=90
    findings: []
  - scrape: gpus a DEV_ECC_DBE_AGG_TOTAL=1
    findings: [ecc_uncorrectable a]

two jobs on one exporter report a fault once:
  - scrape: [gpus a XID=0, gpus a XID=0 @ job=k]
  - scrape: [gpus a XID=79, gpus a XID=79 @ job=k]
    values error_events_total: {0: 1}
    findings: [error_code a 79]

a disabled device is present and says why:
  - push: gaudi pwr=1,status="Disabled"
    states: {0: disabled}
    values host_devices: 1
    finding evidence: "...: Disabled"
  - wait: 1s
  - push: gaudi status="Operational"
    states: {0: ok}

overheating takes five unbroken minutes:
  - keep 290s: gpus a TEMP=88
  - scrape: gpus a TEMP=87
  - keep 290s: gpus a TEMP=88
    findings: []
  - keep 10s: gpus a TEMP=88
    findings: [overheating a]
  - restart
  - scrape: gpus a TEMP=88
    host findings ended: [null]
    events: [added, opened overheating]

a link that was up names its switch port, and the history has each outage:
  - push: gaudi pwr=1 + text GaudiExtIntf,oam_id=0,intf=unused,oper_state=down cdc=1
  - push: link_up cdc=1
  - for outage in 40s 20s: [wait: 10s, push: link_down cdc=2, wait: $outage, push: link_up cdc=2]
    findings: [link_down 0 e0]
    history event=closed:
      - {duration: 40, time: 1800000050, message: link e0 to leaf Eth1/2 is down}
      - {duration: 20, time: 1800000080}

an outage goes on through a restart:
  - push: link_up cdc=1
  - {wait: 10s, push: link_down cdc=2}
  - wait: 50s
  - restart
  - {wait: 5s, push: gaudi pwr=1}
  - {wait: 5s, push: link_down cdc=2}
  - {wait: 10s, push: link_up cdc=2}
  - history event=closed duration: [70]

link errors that keep rising are one entry in the history:
  - for count in 5..14:
      - wait: 1m
      - push: link_up cw_uncorrect_accum=$count,cw_corrected_accum=${count}000
    findings: [link_errors 0 e0]
    events: [added, opened link_errors]
    finding evidence: "link e0 to leaf Eth1/2: errors rose from 5 to 14"

# A busy card's temperature must move, or its exporter would be frozen.
starved takes fifteen minutes and leaves the device ok:
  - repeat 45:
      - {scrape: busy TEMP=50 PROF_SM_ACTIVE=0.1, wait: 10s}
      - {scrape: busy TEMP=51 PROF_SM_ACTIVE=0.1, findings: [], wait: 10s}
    findings: [starved a]
    states: {a: ok}

a card with no SM activity is starved if its engine shows that profiling is on:
  - repeat 45:
      - {scrape: busy TEMP=50 PROF_SM_ACTIVE=0 PROF_GR_ENGINE_ACTIVE=0.9, wait: 10s}
      - {scrape: busy TEMP=51 PROF_SM_ACTIVE=0 PROF_GR_ENGINE_ACTIVE=0.9, wait: 10s}
  - scrape: busy TEMP=50 PROF_SM_ACTIVE=0 PROF_GR_ENGINE_ACTIVE=0.9
    findings: [starved a]

profiling that is off is named and is not starvation:
  - repeat 51:
      - for heat in 50 51:
          - wait: 10s
          - scrape: busy TEMP=$heat PROF_SM_ACTIVE=0 PROF_GR_ENGINE_ACTIVE=0 PROF_PIPE_TENSOR_ACTIVE=0
    findings: []
    values sm_active_ratio: {}
    values tensor_active_ratio: {}
    totals blind check=starved remedy: ["profiling is off: give dcgm-exporter the SYS_ADMIN capability"]

a busy exporter that repeats itself is frozen whatever its ticks:
  - cases attached expected: [[1, [exporter_frozen]], [0, []]]
  - for tick in 0..60:
      - findings: []
      - wait: 10s
      - scrape: text exporter_ticks $tick + text chassis_power 300 + text ipu_attached{device_id="0"} $attached
    findings: $expected
    states: {0: ok}

thresholds change and findings turn off by selector:
  - config:
      fleet:
        findings: {overheating: {above: 70, for: 0s}, error_code: {enabled: false}}
        overrides:
          - {match: '{rack="warm"}', findings: {overheating: {above: 80}}}
          - {match: '{uuid="GPU-1b"}', findings: {overheating: {severity: critical}, error_code: {enabled: true}}}
          - {match: '{uuid="GPU-1c"}', findings: {overheating: {enabled: false}}}
  - scrape: gpus abc
  - scrape: gpus abc TEMP=75 XID=79
  - scrape: gpus d TEMP=75 @ n2:1 rack=warm
    findings: [error_code b 79, overheating a, overheating b]
    totals findings: {critical: 2, warning: 1, info: 0}

blind checks are counted with their remedy:
  - scrape: gpus ab ECC=a:0
    totals blind check=ecc_uncorrectable: [devices: 1]
    totals blind check=power_over_limit: [{devices: 2, remedy: ...DCGM_FI_DEV_ENFORCED_POWER_LIMIT...}]
    totals blind check=overheating: []
    totals blind check=error_code: []

a card is free only if it is known to be idle, empty and healthy:
  - cases page free:
      - [gpus a UTIL=0 DEV_FB_USED=5, 1]
      - [gpus a UTIL=50 DEV_FB_USED=5, 0]
      - [gpus a UTIL=0 DEV_FB_USED=9000, 0]
      - [gpus a UTIL=0 pod=p, 0]
      - [gpus a UTIL=0 DEV_ROW_REMAP_FAILURE=1, 0]
      - [gpus a, 0]
      - ['text ipu_attached{device_id="0"} 0 + text ipu_attached{device_id="1"} 1', 1]
  - scrape: $page
    totals free: $free

allocation is known once the exporter has named a workload:
  - scrape: gpus a
    values allocated: {}
  - scrape: gpus a pod=p
  - scrape: gpus a
    values allocated: {0: 0}

a bit error ratio that is too small for six decimals is found:
  - keep 60s: gpus a + text DCGM_FI_DEV_NVLINK_COUNT_EFFECTIVE_BER{gpu="0",UUID="GPU-1a"} 268
    findings: []
  - keep 60s: gpus a + text DCGM_FI_DEV_NVLINK_COUNT_EFFECTIVE_BER{gpu="0",UUID="GPU-1a"} 264
    finding: {finding: link_errors, evidence: "...1e-08..."}
