import pytest

from tests.release import mixed_fleet


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    """One running service for all the tests that only look at it."""
    with mixed_fleet.watched(tmp_path_factory.mktemp("mixed")) as service:
        yield service
