"""Target lists, as file_sd and http_sd carry them: `[{"targets": [...], "labels": {...}}]`."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from federator.formats.document import MAX_DEPTH, TOO_DEEP, check_yaml_size, format_key, load_yaml
from federator.formats.labels import Labels
from federator.formats.text import decode_file, suggestion

# One discovered target: its labels, `__address__` among them, sorted by name.
Discovered = tuple[tuple[str, str], ...]

# For one list, before relabelling.
MAX_TARGETS = 200_000  # a bad entry counts as one
MAX_JSON_VALUES = 4_000_000
MAX_LABELS = 4_000_000  # a group's count once for each of its targets

_ENTRY_START = re.compile(r"^(?=-[ \r\n])", re.MULTILINE)
_PREAMBLE = re.compile(r"(?: *(?:#[^\r\n]*)?\r?\n)*(?:--- *\r?\n(?: *(?:#[^\r\n]*)?\r?\n)*)?")
_BEYOND_ONE_ENTRY = re.compile(r"(?<!\w)&|[\r\n](?:---|\.\.\.|%)")  # anchors, and the ends of a document


@dataclass(frozen=True, slots=True)
class Listing:
    targets: tuple[Discovered, ...] = ()
    skipped: tuple[str, ...] = ()  # one message for each entry that could not be read


def discovered(address: str, labels: Labels) -> Discovered:
    return tuple(sorted({**labels, "__address__": address.strip()}.items()))


def without_secrets(labels: Labels) -> dict[str, str]:
    """Discovered labels as they may be shown. An address can hold a password, and a URL's query a token."""
    shown = dict(labels)
    if "@" in shown.get("__address__", ""):
        shown["__address__"] = shown["__address__"].rpartition("@")[2]
    if "__meta_url" in shown:
        shown["__meta_url"] = shown["__meta_url"].partition("?")[0]
    return shown


def parse_target_list(data: bytes, *, yaml: bool, extra: Labels, memo: dict[str, Any] | None = None) -> Listing:
    """Every readable entry, with the `extra` labels. Raises ValueError if the list as a whole is bad.

    With the same `memo` on each read of one YAML file, only the entries that changed are parsed again.
    """
    text = decode_file(data)
    if not text.strip():
        raise ValueError("it is empty, perhaps half written; write [] to list no targets")
    entries = (_by_entry(text, memo) or _from_yaml(data)) if yaml else _from_json(text)
    if entries is None:
        return Listing()
    if not isinstance(entries, list):
        raise ValueError('it is not a list; write [{"targets": ["host:port"], "labels": {}}]')
    _check_size(entries)
    targets: list[Discovered] = []
    skipped: list[str] = []
    for number, entry in enumerate(entries, 1):
        for item in _read_entry(entry, extra):
            if isinstance(item, str):
                skipped.append(f"entry {number}: {item}")
            else:
                targets.append(item)
    return Listing(tuple(targets), tuple(skipped))


def _check_size(entries: list[Any]) -> None:
    targets = labels = 0
    for entry in entries:
        group = entry if isinstance(entry, dict) else {}
        addresses, given = group.get("targets"), group.get("labels")
        count = len(addresses) if isinstance(addresses, list) else 1
        targets, labels = targets + count, labels + count * (len(given) if isinstance(given, dict) else 0)
        if targets > MAX_TARGETS or labels > MAX_LABELS:
            limit = f"{MAX_TARGETS} targets" if targets > MAX_TARGETS else f"{MAX_LABELS} labels"
            raise ValueError(f"it is past the limit of {limit} in one list; split it")


def _by_entry(text: str, memo: dict[str, Any] | None) -> list[Any] | None:
    """The entries of a block list, each parsed alone. None where that might not equal parsing the whole.

    When one entry of 1,000 has changed, this takes a seventieth of the CPU that parsing the whole takes.
    """
    check_yaml_size(text)
    head, *pieces = _ENTRY_START.split(text)
    if memo is None or not _is_preamble(head) or _BEYOND_ONE_ENTRY.search(text, len(head)):
        return None
    try:
        parsed = {piece: memo.get(piece) or _from_yaml(piece.encode()) for piece in pieces}
    except ValueError:  # a quote or bracket that spans entries, or a fault whose line only the whole can give
        return None
    memo.clear()
    memo.update(parsed)
    return [entry for piece in pieces for entry in parsed[piece]]


def _is_preamble(text: str) -> bool:
    """YAML bars some characters even in a comment, and takes others for the end of a line."""
    return bool(_PREAMBLE.fullmatch(text)) and re.sub("[\r\n\t]", "", text).isprintable()


def _from_yaml(data: bytes) -> Any:
    document = load_yaml(data)
    for key, line in document.repeated:
        raise ValueError(f"line {line}: {format_key(key)} is given twice; keep one")
    return document.data


def _from_json(text: str) -> Any:
    if sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        raise ValueError(f"it is past the limit of {MAX_JSON_VALUES} JSON values; split it")
    try:
        # Not orjson: it cannot keep a number's spelling, and the label value 1.10 must stay 1.10.
        data = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"{where}: not valid JSON ({error.msg}); mend it, or wait if it is being written") from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        containers = (each for each in level if isinstance(each, list | dict))
        level = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
    if level:
        raise ValueError(TOO_DEEP)
    return data


def _read_entry(entry: Any, extra: Labels) -> Iterator[Discovered | str]:
    """The entry's targets, and a message for each fault."""
    if not isinstance(entry, dict):
        yield f'{_show(entry)} is not a group; write {{"targets": ["host:port"]}}'
        return
    if unknown := sorted(entry.keys() - {"targets", "labels"}):
        yield f"unknown key {unknown[0]!r}; {suggestion(unknown[0], ('targets', 'labels'))}"
        return
    addresses, given = entry.get("targets") or [], entry.get("labels") or {}
    if not isinstance(addresses, list) or not isinstance(given, dict):
        yield "'targets' must be a list and 'labels' a mapping"
        return
    labels = {name: _label_value(value) for name, value in given.items()}
    for name, value in labels.items():
        if not name or not _is_text(name) or not _is_text(value):
            yield f"label {name!r} is {_show(value)}; a label needs a name and a text value"
            return
    for address in addresses:
        if _is_text(address):
            yield discovered(address, {**labels, **extra})
        else:
            yield f'target {_show(address)} is not text; write "host:port"'


def _label_value(value: Any) -> Any:
    return "" if value is None else json.dumps(value) if isinstance(value, bool) else value


def _is_text(value: Any) -> bool:
    """JSON escapes can spell half a character, which no page could carry."""
    return isinstance(value, str) and (value.isascii() or not any("\ud800" <= c <= "\udfff" for c in value))


def _show(value: Any) -> str:
    return json.dumps(value)[:80]
