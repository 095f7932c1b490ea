"""Sample values, from text to an array."""

import numpy as np
import orjson
from numpy.typing import NDArray


def parse_floats(lines: bytes) -> NDArray[np.float64]:
    """orjson is over twice as fast as NumPy's parser, but it refuses NaN, +Inf and 007, and drops the sign of -0."""
    if b"-0\n" not in lines:
        try:
            return np.array(orjson.loads(b"[%b]" % lines[:-1].replace(b"\n", b",")), np.float64)
        except orjson.JSONDecodeError:
            pass
    return np.array(lines.split(), np.float64)
