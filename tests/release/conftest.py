import pytest

from tests.release import mixed_fleet


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """One running service for a file's tests that only look at it. Kept for longer, its timed findings would end."""
    with mixed_fleet.watched(tmp_path_factory.mktemp("mixed")) as service:
        yield service
