"""What release 0.2.0 documents, and what it and the releases before it stored. record.py says how that was recorded."""
