"""One Prometheus endpoint and one file_sd list for a fleet of AI accelerators.

The names in `__all__` are the whole public Python surface. Every submodule is private.
"""

from federator.formats.exposition import PageError
from federator.formats.samples import Exemplar, ParsedPage, Sample, parse

__version__ = "0.3.0"
__all__ = ["Exemplar", "PageError", "ParsedPage", "Sample", "__version__", "parse"]
