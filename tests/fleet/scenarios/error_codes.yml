# Error codes: which are new, how bad each is, and which job each hit.
define:
  count_of_79: text DCGM_EXP_XID_ERRORS_TOTAL{gpu="0",UUID="GPU-1a",xid="79"}
  count_of_79_in_job_7: text DCGM_EXP_XID_ERRORS_TOTAL{gpu="0",UUID="GPU-1a",xid="79",hpc_job="7"}

each code has its own severity and action:
  - cases code severity action until:
      - ["79", critical, reboot_host, repaired]
      - ["119", critical, reset_device, repaired]
      - ["31", warning, restart_workload, hold]
      - ["43", info, none, hold]
      - ["9999", warning, inspect, hold]
  - scrape: [gpus a, gpus a XID=$code]
    finding: {code: $code, severity: $severity, action: $action, until: $until}

the config overrides one code before the whole check:
  - config:
      fleet:
        findings: {error_code: {severity: warning}}
        error_codes: {nvidia: {94: {severity: critical, action: reset_device}}}
  - scrape: gpus ab
  - scrape: gpus ab XID=a:94,b:79
    open:
      - {code: "94", severity: critical, action: reset_device, until: repaired}
      - {code: "79", severity: warning, action: reboot_host, until: repaired}

each change to a code is one event:
  - for code in 0 31 31 13 31: [wait: 10s, scrape: gpus a XID=$code]
    values error_events_total: {0: 3}
    history event=opened finding=error_code: 3
    open: [{code: "31", count: 2}, {code: "13", count: 1}]

an application's code ends by itself and is held:
  - scrape: gpus a
  - keep 59s: gpus a XID=31
    states: {a: degraded}
  - keep 4m: gpus a XID=31
    states: {a: ok}
    open: []
    findings: [error_code a 31]
    totals findings warning: 0
  - wait: 1s
    findings: []

a code that follows another does not hide it:
  - scrape: case xid-masked.1.prom
  - keep 10m: case xid-masked.2.prom
    finding: {code: "62", severity: critical, action: reset_device, until: repaired}

a count shows a code that recurs while the gauge is latched:
  - cases family: [DCGM_EXP_XID_ERRORS_TOTAL, DCGM_EXP_XID_ERRORS_COUNT]
  - scrape: gpus a
  - scrape: gpus a XID=79 + text $family{gpu="0",UUID="GPU-1a",xid="79"} 1
  - clear
  - keep 10m: gpus a XID=79 + text $family{gpu="0",UUID="GPU-1a",xid="79"} 1
    open: []
  - scrape: gpus a XID=79 + text $family{gpu="0",UUID="GPU-1a",xid="79"} 3
    finding count: 2

a hardware code at first sight is of unknown age:
  - scrape: gpus ab XID=a:79,b:31 UTIL=0
  - restart
  - keep 10m: gpus ab XID=a:79,b:31 UTIL=0
    finding: {code: "79", severity: warning, action: reboot_host, until: repaired, evidence: ...its age is unknown...}
    totals free: 1
    fitness: unknown
  - scrape: gpus ab XID=0 # this page offers no stronger sign of a reset
    open: []
  - scrape: gpus ab XID=a:79
    finding: {code: "79", severity: critical, action: reboot_host, until: repaired}

a code of unknown age that recurs becomes a fault that pages:
  - scrape: gpus a XID=79 + count_of_79 1
  - scrape: gpus a XID=79 hpc_job=7 + count_of_79_in_job_7 1
  - wait: 10s
  - scrape: gpus a XID=79 hpc_job=7 + count_of_79_in_job_7 2
    finding: {severity: critical, workloads: [job 7]}
    labels finding_info workload: [job 7]

a page that leaves a latched code out for a moment repeats nothing:
  - scrape: [gpus a, gpus a XID=31, fails, text, gpus a, gpus a XID=31]
  - restart
  - scrape: gpus a XID=31
    values error_events_total: {0: 1}
  - keep 1m: gpus a
  - scrape: gpus a XID=31
    values error_events_total: {0: 2}

Ascend's codes are hexadecimal, and a second one counts:
  - scrape: [case ascend-harmless-code.1.prom, case ascend-harmless-code.2.prom]
    finding: {code: "80E21007", severity: info}

an Ascend alarm that needs no handling leaves the host fit:
  - scrape: case ascend-minor-alarm.prom
    finding: {code: "80E01809", severity: info}
  - keep 60s: case ascend-minor-alarm.prom
    fitness: fit

a job that ended long before is not blamed:
  - scrape: gpus a hpc_job=4711
  - keep 100s: gpus a
  - scrape: gpus a XID=119
    finding workloads: []
