"""Text formats, such as exposition pages, selectors and YAML, and the names of readings and verdicts. No I/O."""
