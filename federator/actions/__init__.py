"""Take hosts with a hardware fault out of service in Slurm and Kubernetes, and return them after repair."""
