"""Take hosts with a hardware fault out of service in their schedulers, and return them after repair."""
