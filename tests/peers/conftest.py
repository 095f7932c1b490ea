import tempfile
from pathlib import Path

import pytest

from tests.support.slurm import running_slurm


@pytest.fixture(scope="module")
def slurm_cluster(peer):
    peer("slurmctld-wlm")
    with tempfile.TemporaryDirectory() as directory, running_slurm(Path(directory)) as slurm:
        yield slurm
