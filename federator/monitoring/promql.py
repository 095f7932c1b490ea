"""The pieces of PromQL that rules and dashboards share."""

# Reducing to these keys counts a thing once, even where two federators report it. `cluster` keeps apart hosts
# of one name, and `uuid` keeps a lost card apart from the one that took its index.
HOST = "cluster, host, vendor"
DEVICE = f"{HOST}, device, uuid"
LINK = f"{DEVICE}, link"
# The target labels that change when an exporter's pod is replaced.
ADDRESS = "instance, exporter_pod, exporter_namespace, exporter_container"

FINDINGS = "finding:accel_finding:detailed"
OUTSIDE_MAINTENANCE = "unless on (cluster, host) accel_host_maintenance == 1"


def per_device(expression: str, *more: str) -> str:
    return f"max by ({', '.join((DEVICE, *more))}) ({expression})"


def per_host(expression: str, *more: str) -> str:
    return f"max by ({', '.join((HOST, *more))}) ({expression})"


def open_findings(matchers: str) -> str:
    """Without those that have ended and are only held."""
    return f"{FINDINGS}{{{matchers}}} unless on ({LINK}, finding, code) accel_finding_ended"
