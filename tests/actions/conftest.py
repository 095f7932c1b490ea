import pytest

from tests.support.actions import LIVE, Rig


@pytest.fixture
def rig(site):
    """Makes a Rig from the keys of its `actions` section, and any further sections."""
    return lambda keys=LIVE, more="", **options: Rig(site(f"actions: {{slurm: {{}}, {keys}}}\n{more}"), **options)
