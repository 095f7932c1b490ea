import os
import shutil
from contextlib import AsyncExitStack, ExitStack
from itertools import chain, count

import pytest
from hypothesis import HealthCheck, Phase, settings

from tests.support import exporters, prometheus, service
from tests.support.site import Site
from tools import peers

pytest_plugins = ["tests.support.selection"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
)
settings.load_profile("seeded")
os.environ.pop("COLUMNS", None)  # a parallel worker inherits it from readline, and `status` would wrap its lines
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command that a test starts would compile federator again


@pytest.fixture(scope="session")
def peer():
    """Finds a real program. In CI a missing one is a failure, and elsewhere a skip."""

    def find(program):
        try:
            return peers.find(program)
        except peers.MissingPeerError as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))

    return find


@pytest.fixture(scope="session")
def as_user():
    """Gives the words that run a command as another Unix user, who may still read Python wherever it is installed."""
    if os.geteuid() or not shutil.which("setpriv"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("acting as another user needs root and setpriv")
    reading = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    return lambda number: ["setpriv", f"--reuid={number}", f"--regid={number}", "--clear-groups", *reading]


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def exporter(stack):
    """Starts an exporter on loopback, from a page or from an aiohttp handler."""
    return lambda page, **options: stack.enter_async_context(exporters.serving(page, **options))


@pytest.fixture
def raw_exporter(stack):
    """Starts a server that writes its own bytes."""
    return lambda handler: stack.enter_async_context(exporters.serving_raw(handler))


@pytest.fixture
def federator(stack, tmp_path):
    """Starts the service from a config's text. Any after the first gets a directory of its own."""
    directories = chain([tmp_path], (tmp_path / f"federator-{number}" for number in count(2)))
    return lambda config, **options: stack.enter_async_context(service.running(next(directories), config, **options))


@pytest.fixture
def real_prometheus(peer, tmp_path):
    """Starts Prometheus from a config's text."""
    peer("prometheus")
    with ExitStack() as processes:
        yield lambda config: processes.enter_context(prometheus.running(tmp_path, config))


@pytest.fixture
def site_class():
    return Site


@pytest.fixture
def site(tmp_path, site_class):
    """Makes a Site from the config's text beyond its jobs."""
    made = []
    yield lambda config="": made.append(site_class(tmp_path, config)) or made[-1]
    for each in made:
        each.database.close()
        assert not each.failures, each.failures
