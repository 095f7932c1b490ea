"""What every command shares. It imports little, to keep short commands quick."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from urllib.parse import urlsplit

import click
import orjson

from federator.formats.text import printable
from federator.formats.units import parse_duration

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@contextmanager
def bad_parameter(name: str | None = None) -> Iterator[None]:
    """Turn a ValueError into a usage error about this option."""
    try:
        yield
    except ValueError as error:
        raise click.BadParameter(printable(str(error)), param_hint=name) from None


def parsed(parse: Callable[[str], T]) -> Callable[[click.Context, click.Parameter, str | None], T | None]:
    """Make an option's callback from a function that raises ValueError."""
    return bad_parameter()(lambda _context, _parameter, text: None if text is None else parse(text))


def positive_duration(text: str) -> float:
    """Seconds. Raises ValueError."""
    if text.startswith("-") or not (seconds := parse_duration(text)):
        raise ValueError(f"{text!r} is not above zero; write a duration such as 30s or 2h")
    return seconds


def server_url(text: str, example: str = "http://127.0.0.1:9470") -> str:
    """With a scheme, and no final slash."""
    url = (text if "://" in text else "http://" + text).rstrip("/")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        usable = False
    if not usable:
        raise click.UsageError(f"the server's URL is not valid; write it like {example}, with no user in it")
    return url


def say(message: str) -> None:
    """One line on standard error."""
    click.echo(printable(message), err=True)


def print_json(value: object) -> None:
    click.echo(orjson.dumps(value, option=orjson.OPT_INDENT_2))


class _Formatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802 - logging's name
        return printable(super().formatMessage(record))


def start_logging() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("federator").setLevel(logging.INFO)


def not_empty(_: click.Context, __: click.Parameter, value: T) -> T:
    """An unset variable in a script must not widen what a command applies to."""
    if any(isinstance(each, str) and not each.strip() for each in (value if isinstance(value, tuple) else [value])):
        raise click.BadParameter("it is empty; give a value, or leave the option out")
    return value
