"""Read a fleet's past from a Prometheus-compatible store, and give it to the core as the scrapes that it came from."""
