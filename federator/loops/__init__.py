"""The loops that run once for each sample, compiled if the install had a C compiler.

`lines.py` is their one source. Set FEDERATOR_NO_EXTENSIONS to run it as Python, or to build without compiling it.
"""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

COMPILED = not os.environ.get("FEDERATOR_NO_EXTENSIONS") and find_spec("federator.loops._compiled") is not None

if TYPE_CHECKING or not COMPILED:
    from federator.loops import lines
else:
    from federator.loops import _compiled as lines

__all__ = ["COMPILED", "lines"]
