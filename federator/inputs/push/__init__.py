"""Take line protocol from the hosts that push."""
