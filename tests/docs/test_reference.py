"""The generated reference is whole. tests/deploy/test_generated_files.py holds the committed pages to it."""

import re

import pytest

from federator.config import jobs
from federator.config.check import CheckFile
from federator.config.model import MainFile
from federator.config.profile import Profile
from federator.config.web import WebFile
from federator.formats.units import format_duration, format_size
from tools.generated import commands, keys
from tools.generated.checkout import generated


@pytest.mark.parametrize("top", [MainFile, WebFile, CheckFile, Profile])
def test_every_key_has_a_meaning(top):
    every = [(title, key) for section, title in keys.titles(top).items() for key in keys.keys(section)]
    assert [(title, key.name) for title, key in every if not key.meaning] == [], "write a docstring under its field"


def test_a_key_has_its_type_and_its_default_as_a_config_writes_them():
    page = keys.config()
    assert "| `for` | duration | `1m` | How long a fault must last" in page
    assert "| `max_disk_size` | size | `2GB` |" in page
    assert "| `max_hosts` | count or percentage | `10%` |" in page
    assert "| `port` | integer | required |" in page


@pytest.mark.parametrize(
    ("name", "default"),
    [
        ("scrape_interval", format_duration(jobs.DEFAULT_INTERVAL)),
        ("scrape_timeout", format_duration(jobs.DEFAULT_TIMEOUT)),
        ("body_size_limit", format_size(jobs.DEFAULT_LIMITS["body_size_limit"])),
        ("body_size_limit", format_size(jobs.DEFAULT_PUSH_SIZE_LIMIT)),
        ("label_limit", f"{jobs.DEFAULT_LIMITS['label_limit']:,}"),
        ("target_limit", f"{jobs.DEFAULT_LIMITS['target_limit']:,}"),
        ("target_limit", f"{jobs.DEFAULT_PUSHED_HOSTS:,}"),
    ],
)
def test_a_default_that_is_filled_in_after_loading_is_stated_rightly(name, default):
    assert re.search(rf"(?m)^\| `{name}` .*The default is `?{default}[`.]", keys.config())


def test_every_option_has_a_meaning():
    assert re.findall(r"(?m)^\| (`--.*`) \| (?:\[.*\])? \|$", commands.commands()) == []


def test_a_colon_is_followed_by_the_commands_that_it_promises():
    assert re.findall(r".*:\n\n(?![`|]).*", generated()["docs/reference/findings.md"]) == []
