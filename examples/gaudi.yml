# Gaudi hosts, which push through Telegraf. Add gaudi-telegraf.conf to each host's Telegraf, and run
# federator with --listen :9470 so that they can reach it, and with --web-config so that nobody else can.
# docs/guides/telegraf.md has the steps.
influx:
  job_name: gaudi
  ttl: 180s # three times the slowest collector's interval
  expected_devices: 8
