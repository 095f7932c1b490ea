"""federator with profiles, and with nothing told to the fleet, to measure what the table and the checks cost."""

from federator.cli import main
from federator.core.fleet import Fleet

Fleet.apply = lambda *_: None
main()
