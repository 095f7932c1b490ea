"""Asking Slurm for its nodes and jobs."""
