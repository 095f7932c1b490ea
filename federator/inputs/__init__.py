"""Getting readings in: from scrapes, pushes and a store's past, through the cache in front of the parser."""
