# Alertmanager for a real fleet: critical alerts go to PagerDuty, and warnings to Slack.
# Supply the two secret files and name your channel, or put other integrations under the same two receivers.
route:
  receiver: silent # info is for the dashboards
  group_by: [alertname, cluster, host]
  group_wait: 30s
  group_interval: 5m
  routes:
    - matchers: ['severity="critical"']
      receiver: critical
      repeat_interval: 4h
    - matchers: ['severity="warning"']
      receiver: warning
      repeat_interval: 12h

inhibit_rules:
  # A card with a critical fault is one page, whatever else it takes with it.
  - source_matchers: ['severity="critical"', 'finding!=""', 'device!=""']
    target_matchers: ['severity=~"warning|info"']
    equal: [cluster, host, vendor, device, uuid]
  - source_matchers: ['alertname="FederatorOverloaded"']
    target_matchers: ['alertname="FederatorScrapesMissed"']
    equal: [cluster, instance]

receivers:
  - name: silent
  - name: critical
    pagerduty_configs:
      - routing_key_file: /run/secrets/pagerduty-routing-key
        # A group may also hold alerts that have ended, so the title is that of the first one that fires.
        description: '{{ (index (or .Alerts.Firing .Alerts) 0).Annotations.summary }}'
        severity: critical
        links:
          - {text: Fleet page, href: '{{ (index .Alerts 0).Annotations.page_url }}'}
          - {text: Runbook, href: '{{ .CommonAnnotations.runbook_url }}'}
  - name: warning
    slack_configs:
      - api_url_file: /run/secrets/slack-webhook-url
        channel: '#accelerators'
        send_resolved: true
        # Slack reads &, < and > as markup, so a job named <!channel> would call everyone.
        title: >-
          {{ printf "%s %s (%s)" .CommonLabels.alertname .CommonLabels.host .Status
          | reReplaceAll "&" "&amp;" | reReplaceAll "<" "&lt;" | reReplaceAll ">" "&gt;" }}
        title_link: '{{ (index .Alerts 0).Annotations.page_url }}'
        fallback: '{{ .CommonLabels.alertname }} ({{ .Status }})'
        text: |-
          {{ range .Alerts }}{{ printf "(%s) %s %s" .Status .Annotations.summary .Annotations.description
          | reReplaceAll "&" "&amp;" | reReplaceAll "<" "&lt;" | reReplaceAll ">" "&gt;" }}
          {{ end }}<{{ .CommonAnnotations.runbook_url }}|Runbook>
