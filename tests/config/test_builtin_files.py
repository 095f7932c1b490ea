import pytest

from federator.config.check_files import BUILTIN
from federator.config.profile_files import DIALECTS
from federator.formats.document import load_builtin_yaml, load_yaml


@pytest.mark.parametrize("path", [BUILTIN, *sorted(DIALECTS.glob("*.yaml"))], ids=lambda path: path.name)
def test_the_fast_parser_reads_it_as_a_users_copy_is_read(path):
    assert load_builtin_yaml(path.read_bytes()) == load_yaml(path.read_bytes())
