"""Judge a fleet's past with the service's own core, and report on it."""
