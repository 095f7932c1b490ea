"""What people write, and what discovery is told."""

import math
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from yarl import URL

from federator.client.session import Route
from federator.config.actions import actions_section
from federator.config.arguments import split_target
from federator.config.check_files import read_checks
from federator.config.fields import Section
from federator.config.fleet import FleetConfig
from federator.config.jobs import make_job
from federator.config.model import GlobalConfig, ScrapeConfig
from federator.config.problems import ConfigError, ConfigFile
from federator.config.profile import Profile
from federator.config.profile_files import all_readings
from federator.config.remote_write import RemoteWriteConfig
from federator.config.slurm import SlurmConfig
from federator.config.web import load_web_config
from federator.discovery.tables import read_fields, read_table
from federator.formats.document import DocumentError, load_yaml
from federator.formats.readings import READINGS
from federator.formats.selectors import SelectorError, parse_selector
from federator.formats.target_lists import Listing, discovered, parse_target_list
from federator.formats.times import parse_time
from federator.formats.units import format_duration, format_size, parse_duration, parse_size
from federator.relabel.targets import Target, TargetSettings, make_target
from tools.fuzz.series import devices

S = TypeVar("S", bound=Section)
_PAGE = b'heat{card="0",id="a",port="1"} 41\nheat{card="1",id="b"} 1e9\nlink{card="0",port="2"} 1\n'
_CHANGING_PAGES = b"\f".join(
    b"".join(
        b'DCGM_FI_DEV_%b{gpu="%d"} %d\n' % (field, card, value * card)
        for field in (b"GPU_TEMP", b"POWER_USAGE", b"PCIE_REPLAY_COUNTER")
        for card in range(4)
    )
    for value in (10, 90, 0)
)


def selector(data: bytes) -> None:
    with suppress(SelectorError):
        selector = parse_selector(data.decode(errors="replace"))
        selector.matches_name("a")
        selector.matches_labels({"a": "b"})


def _listing(data: bytes, *, yaml: bool, memo: dict[str, object] | None = None) -> Listing | None:
    try:
        return parse_target_list(data, yaml=yaml, extra={}, memo=memo)
    except ValueError:
        return None


def target_list(data: bytes) -> None:
    _listing(data, yaml=False)
    assert _listing(data, yaml=True, memo={}) == _listing(data, yaml=True)


def table(data: bytes) -> None:
    read_fields(text := data.decode(errors="replace"))
    with suppress(ValueError):
        assert all(read_table(text, "Agent ID"))


def units(data: bytes) -> None:
    for parse, show in ((parse_duration, format_duration), (parse_size, format_size)):
        try:
            amount = parse(data.decode(errors="replace"))
        except ValueError:
            continue
        assert abs(parse(show(amount)) - amount) <= amount * 1e-9


def _section(model: type[S], data: bytes) -> S | None:
    try:
        file = ConfigFile(Path("fuzzed.yml"), load_yaml(data))
    except DocumentError:
        return None
    section = file.section(model, file.document.data, ())
    assert section or file.problems
    return section


def _can_be_asked(address: str, labels: dict[str, str], settings: TargetSettings) -> None:
    """Nothing connects. The request must be one line and one header, whatever the address holds."""
    if isinstance(target := make_target(discovered(address, labels), settings), Target):
        assert re.fullmatch(rb"GET \S+ HTTP/1.1\r\nHost: \S+\r\n", Route(target.url).start)
        URL(target.url, encoded=True)


def job(data: bytes) -> None:
    """With its relabel rules and their templates."""
    if config := _section(ScrapeConfig, data):
        made = make_job(config, GlobalConfig())
        for group in config.static_configs:
            for each in group.targets:
                _can_be_asked(each, group.labels, made.targets)
        devices(_PAGE, made)


def profile(data: bytes) -> None:
    if found := _section(Profile, data):
        job = make_job(ScrapeConfig(job_name="j", profile=found.name), GlobalConfig(), [found])
        devices(_PAGE, job, FleetConfig(readings=all_readings([found]), profiles=(found,)))


def check(data: bytes) -> None:
    """A check file that is accepted must run."""
    try:
        file = ConfigFile(Path("fuzzed.yml"), load_yaml(data))
    except DocumentError:
        return
    checks = read_checks([file], READINGS)
    if not file.problems:
        devices(_CHANGING_PAGES, config=FleetConfig(checks=checks))


def address(data: bytes) -> None:
    _can_be_asked(text := data.decode(errors="replace"), {}, TargetSettings("j"))
    with suppress(ValueError):
        split_target(text)


def sections(data: bytes) -> None:
    for model in (RemoteWriteConfig, SlurmConfig, actions_section()):
        _section(model, data)


def roles(data: bytes) -> None:
    if b"_file" in data:
        return  # that would read a file of the fuzzer's choosing
    with tempfile.TemporaryDirectory() as directory, suppress(ConfigError):
        (path := Path(directory, "web.yml")).write_bytes(data)
        load_web_config(path)


def time(data: bytes) -> None:
    with suppress(ValueError):
        assert math.isfinite(parse_time(data.decode(errors="replace"), 0))
