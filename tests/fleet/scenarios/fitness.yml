# Whether a host is fit for a job.
only a hardware fault is unfit, and a blind host never passes:
  - cases page time answer:
      - [gpus ab XID=79, 0s, unfit]
      - [gpus a, 100s, unfit] # lost
      - [gpus a, 0s, unknown] # just missing
      - [fails, 0s, unknown]
      - [fails, 10m, unknown]
      - [text, 10m, unknown]
      - [gpus ab XID=13, 0s, fit] # an application's code
      - [gpus ab TEMP=99, 10m, fit] # a warning
  - scrape: gpus ab XID=0
    fitness: fit
  - keep $time: $page
    fitness: $answer

a fault stands while the exporter is down, and not once it is only held:
  - scrape: [gpus a XID=0, gpus a XID=79]
  - keep 200s: fails
    fitness: unfit
  - scrape: gpus a XID=79
  - clear
  - fitness: fit
    host findings finding=error_code: 1

too few cards is a fault of no one card:
  - config: {scrape_configs: [{job_name: j, expected_devices: 4}]}
  - scrape: gpus ab
    fitness: unknown
  - keep 100s: gpus ab
    fitness: unfit

a real exporter's page with no fault is fit:
  - keep 1m: shared corpus/exporters/dcgm-2.0-readme-sentinel-empty-pod.prom
    fitness: fit
