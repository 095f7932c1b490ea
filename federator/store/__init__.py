"""`fleet.db`: what outlasts a restart."""
