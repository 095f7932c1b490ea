"""What the loops read from and write to, when they run as Python. `buffers.pxi` has the same names in C."""

from io import BytesIO

Reader = BytesIO
Writer = BytesIO
Size = int
Numbers = memoryview  # of 32-bit integers
