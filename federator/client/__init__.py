"""Outgoing HTTP with Prometheus's client settings, for scrapes, discovery, schedulers, audits and remote write."""
