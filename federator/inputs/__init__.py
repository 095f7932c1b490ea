"""Getting pages in: the scheduler, the HTTP client, and the cache in front of the parser."""
