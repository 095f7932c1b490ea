"""The reference of the keys in each kind of YAML file, from the models that validate them."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic import SecretStr
from pydantic.fields import FieldInfo

from federator.config.actions import ActionsConfig, Cap, actions_section
from federator.config.check import Case, Check, CheckFile, Test
from federator.config.client import ClientConfig
from federator.config.fields import Duration, Section, Size
from federator.config.fleet import _FleetSection
from federator.config.model import FileSdOutput, GlobalConfig, InfluxConfig, Inheritable, MainFile, ScrapeConfig
from federator.config.profile import Profile
from federator.config.relabel import RelabelConfig
from federator.config.remote_write import RemoteWriteConfig
from federator.config.schedulers import KINDS
from federator.config.web import WebFile
from federator.formats.regex import Regex
from federator.formats.selectors import Selector
from federator.formats.units import format_duration, format_size
from federator.monitoring.markdown import codes, page, table


class Key(NamedTuple):
    name: str
    type: Any
    default: str
    meaning: str


# The loader validates these one by one, so their fields' own types say nothing.
_REAL_TYPES: Mapping[tuple[type[Section], str], Any] = {
    (MainFile, "global"): GlobalConfig,
    (MainFile, "scrape_configs"): tuple[ScrapeConfig, ...],
    (MainFile, "file_sd_outputs"): tuple[FileSdOutput, ...],
    (MainFile, "influx"): InfluxConfig,
    (MainFile, "fleet"): _FleetSection,
    (MainFile, "actions"): ActionsConfig,
    (CheckFile, "checks"): Mapping[str, Check],
}
# Keys that are no field of the model.
_MORE_KEYS: Mapping[type[Section], list[Key]] = {
    MainFile: [
        *(
            Key(name, kind.settings, "", f"Follow {kind.title}'s jobs and nodes. The bare key turns this on.")
            for name, kind in KINDS.items()
        ),
        Key("remote_write", tuple[RemoteWriteConfig, ...], "", "Stores to send to, under `--enable-remote-write`."),
    ],
    ActionsConfig: [
        Key(name, KINDS[name].actions, "", f"Act in {KINDS[name].title}, reached as the top-level `{name}` says.")
        for name in actions_section().model_fields
        if name in KINDS
    ],
}
# Keys that several sections take are listed once, under these titles.
_SHARED = {ClientConfig: "Connection keys", Inheritable: "Scrape keys"}
_TITLES = {**_SHARED, RelabelConfig: "A relabel rule", Test: "A condition", Case: "A case", Check: "A check"}
_WORDS = {str: "text", bool: "boolean", int: "integer", float: "number", Path: "file", SecretStr: "secret"}
_WORDS |= {Regex: "regular expression", Selector: "selector", Cap: "count or percentage", object: "mapping"}


def config() -> str:
    return page(
        "# Config keys",
        "These are the keys of the file that `--config` names. [Configuration](configuration.md) says how values are "
        "written. A job takes the scrape keys from `global` unless it sets them, and a value of 0 means the default.",
        *_sections(MainFile),
    )


def web_config() -> str:
    return page(
        "# Web config keys",
        "These are the keys of the file that `--web-config` names. It has the format of Prometheus's web config, with "
        "`bearer_tokens` and `roles` added. [Security](security.md) explains the roles.",
        *_sections(WebFile),
    )


def check_file() -> str:
    return page(
        "# Check keys",
        "These are the keys of a file in `check_files`. [Checks](checks.md) has examples of conditions and evidence.",
        *_sections(CheckFile),
    )


def profile_file() -> str:
    return page(
        "# Profile keys",
        "These are the keys of a file in `profile_files`, and [the guide](../guides/writing-a-profile.md) has an "
        "example. A *row* is one sample on the exporter's page, and selectors choose rows. Where a list is expected, "
        "one item will do. A list of labels means the first of them that a row has.",
        *_sections(Profile),
    )


def titles(top: type[Section]) -> dict[type[Section], str]:
    """Return every section that a file may hold, with its heading, which is the first path that leads to it."""
    found = {top: "Top level"}

    def visit(section: type[Section], path: str) -> None:
        inner = [(each, path + key.name) for key in keys(section) for each in _sections_in(key.type)]
        for each, at in (*inner, *((base, "") for base in _shared_bases(section))):
            if each not in found:
                found[each] = _TITLES.get(each, f"`{at}`")
                visit(each, "" if each in _TITLES or each is ScrapeConfig else f"{at}.")

    visit(top, "")
    return found


def keys(section: type[Section]) -> list[Key]:
    """Return a section's keys, the required ones first, less those that it shares with others."""
    shared = {name for base in _shared_bases(section) for name in base.model_fields}
    own = [_key(section, name, field) for name, field in section.model_fields.items() if name not in shared]
    return sorted(own, key=lambda each: each.default != "required") + _MORE_KEYS.get(section, [])


def _sections(top: type[Section]) -> Iterator[str]:
    headings = titles(top)
    for section, title in headings.items():
        yield f"## {title}"
        rows = ((f"`{each.name}`", _type(each.type, headings), each.default, each.meaning) for each in keys(section))
        yield table(("Key", "Type", "Default", "Meaning"), rows)
        if bases := _shared_bases(section):
            yield f"It also takes the {' and the '.join(_link(headings[each]) for each in bases)}."
        ignored = section.IGNORED.difference(*(each.IGNORED for each in bases), (each.name for each in keys(section)))
        refused = set(section.REFUSED).difference(*(each.REFUSED for each in bases))
        yield f"These keys are ignored: {codes(sorted(ignored))}." if ignored else ""
        yield f"These keys are refused, with a remedy: {codes(sorted(refused))}." if refused else ""


def _shared_bases(section: type[Section]) -> list[type[Section]]:
    return [each for each in _SHARED if issubclass(section, each) and each is not section]


def _key(section: type[Section], name: str, field: FieldInfo) -> Key:
    kind = _REAL_TYPES.get((section, field.alias or name), field.rebuild_annotation())
    meaning = next((meanings[name] for each in section.__mro__ if name in (meanings := _meanings(each))), "")
    return Key(field.alias or name, kind, _default(field, _type(kind, {})), meaning)


@cache
def _meanings(section: type) -> dict[str, str]:
    """Return the docstring under each field. pydantic could read them too, but would do so at every start."""
    if not issubclass(section, Section):
        return {}
    [definition] = ast.parse(inspect.getsource(section)).body
    return {
        field.target.id: " ".join(text.value.value.split())
        for field, text in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def _default(field: FieldInfo, kind: str) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if not value or isinstance(value, Section):
        return ""
    if isinstance(value, Cap):
        value = f"{value.number:g}{'%' * value.is_percent}"
    elif isinstance(value, Regex):
        value = value.pattern
    elif isinstance(value, tuple | frozenset):
        value = f"[{', '.join(sorted(value))}]"
    elif isinstance(value, int | float):
        value = {"duration": format_duration, "size": format_size}.get(kind, "{:g}".format)(value)
    return f"`{value}`"


def _sections_in(kind: Any) -> Iterator[type[Section]]:
    if not get_args(kind) and isinstance(kind, type) and issubclass(kind, Section):
        yield kind
    for each in get_args(kind):
        yield from _sections_in(each)


def _type(kind: Any, headings: Mapping[type[Section], str]) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        units = (word for unit, word in ((Duration, "duration"), (Size, "size")) if get_args(unit)[1] in parts)
        return next(units, "") or _type(parts[0], headings)
    if origin is Literal:
        return codes(filter(None, parts))
    if origin in (Union, UnionType):
        return " or ".join(_type(each, headings) for each in parts if each is not NoneType)
    if origin in (tuple, frozenset):
        return "selector, or a list" if parts[0] is Selector else f"list of {_type(parts[0], headings)}"
    if origin:
        return "mapping" if parts[1] is object else f"mapping to {_type(parts[1], headings)}"
    return _link(headings.get(kind, ""), "section") if issubclass(kind, Section) else _WORDS[kind]


def _link(heading: str, text: str = "") -> str:
    anchor = heading.lower().replace(" ", "-").replace("`", "").replace(".", "")
    return f"[{text or heading.lower()}](#{anchor})"
