"""What crosses the core's edge: inputs, views, findings, events and the records that are stored. All are values."""
