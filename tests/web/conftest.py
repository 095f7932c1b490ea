import pytest

from federator.config.web import load_web_config


@pytest.fixture
def guarded(federator, tmp_path):
    """Starts a federator that takes pushes, from the text of its web config."""

    def start(text):
        (tmp_path / "web.yml").write_text(text)
        return federator("influx:", web=load_web_config(tmp_path / "web.yml"))

    return start
