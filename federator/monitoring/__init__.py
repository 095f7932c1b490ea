"""The one source of the alert rules, the dashboards and the runbook, which `federator monitoring` writes."""
