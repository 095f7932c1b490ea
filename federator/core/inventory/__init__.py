"""Which hosts and devices exist: their identity, and whether they are present."""
