# Written by `make monitoring` from federator/monitoring/alertmanager.yml. Make changes there.
# This is the lab's. `federator monitoring` writes one for a real fleet.
inhibit_rules:
- equal:
  - cluster
  - host
  - vendor
  - device
  - uuid
  source_matchers:
  - severity="critical"
  - finding!=""
  - device!=""
  target_matchers:
  - severity=~"warning|info"
- equal:
  - cluster
  - instance
  source_matchers:
  - alertname="FederatorOverloaded"
  target_matchers:
  - alertname="FederatorScrapesMissed"
receivers:
- name: silent
- name: critical
  webhook_configs:
  - url: http://fleet:9499/pager
- name: warning
  webhook_configs:
  - url: http://fleet:9499/pager
route:
  group_by:
  - alertname
  - cluster
  - host
  group_interval: 15s
  group_wait: 5s
  receiver: silent
  routes:
  - matchers:
    - severity="critical"
    receiver: critical
    repeat_interval: 4h
  - matchers:
    - severity="warning"
    receiver: warning
    repeat_interval: 12h
