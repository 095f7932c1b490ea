"""Fetch pages from exporters, each on its schedule."""
