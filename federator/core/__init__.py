"""Which cards there are, what they read, what is wrong with them, and which jobs that hurts.

`step.Core` is the one door. Its inputs, views and changes are in `federator.model`. It has no I/O and no clock.
"""
