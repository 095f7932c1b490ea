"""Each host's device time by state, for the reports."""
