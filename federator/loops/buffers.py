"""What the loops read from and write to, when they run as Python. `buffers.pxi` has the same names in C."""

from io import BytesIO

Reader = BytesIO
Writer = BytesIO
Size = int


class Numbers:
    """Reads bytes as C integers."""

    def __init__(self, data: bytes) -> None:
        view = memoryview(data).cast("i")
        self.at, self.count = view.__getitem__, len(view)
