import pytest

from tests.support.jobs import JobSite


@pytest.fixture
def site(tmp_path):
    made = []
    yield lambda config="": made.append(JobSite(tmp_path, config)) or made[-1]
    for each in made:
        each.database.close()
