"""Prometheus remote write 1.0. Nothing here is imported without --enable-remote-write.

    view ─► planner ─► rounds ─► encoder ─► queue (memory, then disk) ─► sender

There is one planner, and each receiver has an encoder, a queue and a sender of its own.
"""
