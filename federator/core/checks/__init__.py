"""The checks: `builtin.yaml`, and the code that runs them over the table. They return what they see."""
