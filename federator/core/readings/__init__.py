"""One table of readings for the whole fleet."""
