"""A pytest plugin that starts the longest files first, and adds `--quick`.

Neither keeps a list of tests. Both go by the fixtures that a test uses, and `--quick` also by what it does.
"""

import asyncio
import sys
from contextlib import suppress

import pytest

_PEER_FIXTURES = {"peer", "chromium"}
_STARTS_A_PROCESS = {"subprocess.Popen", "os.fork", "os.posix_spawn", "os.system", "tests.fork"}
_REASON = "it starts a process"


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests that need a process or a peer")


def pytest_configure(config):
    if config.getoption("quick"):
        config.pluginmanager.register(_Quick())


def _rank(item):
    """Installs and long replays take longest, and then the tests with peers."""
    is_long = item.get_closest_marker("installs") or item.get_closest_marker("replays")
    return 0 if is_long else 1 if _PEER_FIXTURES.intersection(item.fixturenames) else 2


def _needs_a_server(item):
    """The fixtures that start an exporter or the service all use `stack`."""
    return _rank(item) < 2 or "stack" in item.fixturenames


def pytest_collection_modifyitems(config, items):
    """Workers take whole files in this order, so with the short ones last they end together."""
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if _needs_a_server(item)])
        items[:] = [item for item in items if not _needs_a_server(item)]
    ranks = {}
    for item in items:
        ranks[item.path] = min(_rank(item), ranks.get(item.path, 2))
    items.sort(key=lambda item: ranks[item.path])


class _RefusedError(OSError):
    """Callers already clean up after a process that fails to start in this way."""


class _Quick:
    """Skips a test at the moment that it would start a process."""

    def __init__(self):
        self._in_test = self._refused = False
        sys.addaudithook(self._audit)

    def _audit(self, event, _arguments):
        if event in _STARTS_A_PROCESS and self._in_test:
            self._refused = True
            with suppress(RuntimeError):  # no loop is running
                for task in asyncio.all_tasks():  # or the test would wait on for what the process was to do
                    task.cancel()
            raise _RefusedError(_REASON)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self):
        self._in_test, self._refused = True, False
        try:
            return (yield)
        finally:
            self._in_test = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        """The test may meet the refusal as any failure. A shared fixture raises it again for each later test."""
        report = yield
        self._refused |= bool(call.excinfo and call.excinfo.errisinstance(_RefusedError))
        if self._refused and (report.failed or report.when == "call"):
            report.outcome, report.longrepr = "skipped", (str(item.path), item.location[1], _REASON)
        return report
