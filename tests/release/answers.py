"""The questions whose answers are recorded, and how a later answer is compared: it may say more, and never less."""

import json
import math
from datetime import datetime

from tests.release.harness import HERE
from tests.release.mixed_fleet import STEADY

# In a recorded answer, these stand for any value of their kind.
TEXT, NUMBER, TIME = "<text>", "<number>", "<time>"

QUESTIONS = {
    "fleet": ("/api/v1/fleet", {"match[]": STEADY, "links": "true"}),
    "events": ("/api/v1/events", {"host": ["lost", "gaudi-01", "acme-12"]}),
    "targets": ("/api/v1/targets", {}),
    "sd": ("/sd", {"match[]": '{host=~"dcgm-3|lost"}'}),
}


def recorded(name):
    return json.loads((HERE / f"recorded/{name}.json").read_text())


def ask(service, name):
    path, query = QUESTIONS[name]
    return service.json(path, **query)


def _is_number(value):
    return type(value) in (int, float)


def _is_time(value):
    try:
        return datetime.fromisoformat(value).tzinfo is not None
    except (TypeError, ValueError):
        return False


def _is_same(old, new):
    kinds = {TEXT: lambda value: isinstance(value, str), NUMBER: _is_number, TIME: _is_time}
    if old in kinds:
        return kinds[old](new)
    if _is_number(old):
        return _is_number(new) and math.isclose(old, new, rel_tol=1e-6)
    return type(old) is type(new) and old == new


def missing(old, new, place=""):
    """What the old answer holds and the new one does not. The order of a list is free."""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{place}.{key} is gone" for key in old if key not in new]
        return gone + [line for key in old if key in new for line in missing(old[key], new[key], f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list):
        lines = []
        for item in old:
            where = f"{place}[{item.get('host', '') if isinstance(item, dict) else ''}]"
            lines += min((missing(item, each, where) for each in new), key=len, default=[f"{where} lacks {item}"])
        return lines
    if isinstance(old, dict | list) or not _is_same(old, new):
        return [f"{place} was {old!r} and is {new!r}"]
    return []
