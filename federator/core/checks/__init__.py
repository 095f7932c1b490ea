"""The checks: `builtin.yaml`, and the engine that runs them over the table."""
