import pytest

from tests.release import mixed_fleet


@pytest.fixture(scope="package")
def mixed(tmp_path_factory):
    """One running service for this folder's tests. A test that changes something does so on a host of its own."""
    with mixed_fleet.watched(tmp_path_factory.mktemp("mixed")) as service:
        yield service
