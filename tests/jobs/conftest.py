import pytest

from tests.support.jobs import JobSite


@pytest.fixture
def site_class():
    return JobSite
