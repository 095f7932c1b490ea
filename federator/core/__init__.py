"""Which devices there are, what they read, and what is wrong with them.

`Fleet` takes observations and gives views; both are in `model.py`. Only `store` does I/O.
"""
