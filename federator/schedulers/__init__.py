"""Each scheduler has a folder here, which reads its nodes and jobs and marks its nodes. See `protocol.py`."""
