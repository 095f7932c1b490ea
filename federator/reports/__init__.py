"""Accounts of the fleet over time: its cards, their faults, and how much of it could be used."""
