"""Which names `http_headers` may hold."""

import pytest

from federator.config.client import ClientConfig


@pytest.mark.parametrize("name", ["WWW-Authenticate", "Proxy-Authenticate", "user-agent", "Host"])
def test_a_header_that_prometheus_reserves_is_refused(name):
    with pytest.raises(ValueError, match=name):
        ClientConfig.model_validate({"http_headers": {name: {"values": ["x"]}}})


@pytest.mark.parametrize("name", ["Authenticate", "WWW-"])
def test_a_part_of_such_a_name_is_accepted(name):
    assert list(ClientConfig.model_validate({"http_headers": {name: {"values": ["x"]}}}).http_headers) == [name]
