"""Reads stories written in YAML and plays them on a Site. tests/fleet/scenarios/README.md describes the format."""

import re
from io import StringIO
from string import Template

from ruamel.yaml import YAML

from federator.model.fitness import fitness
from tests.support.exposition import labels_of
from tests.support.shared import shared
from tests.support.site import case, gpus, node


class ScenarioError(Exception):
    """The scenario itself is written wrongly."""


def read(path, name):
    """Yield the title, the steps and the file's definitions, for each case of each scenario."""
    scenarios = YAML(typ="safe").load(path)
    names = scenarios.pop("define", {})
    for title, steps in scenarios.items():
        yield from ((*each, names) for each in _cases(f"{name}: {title}", steps))


def _cases(title, steps):
    head = steps[0] if steps and isinstance(steps[0], dict) and len(steps[0]) == 1 else {"": None}
    ((key, rows),) = head.items()
    if not key.startswith("cases ") or not rows:
        yield title, steps
        return
    columns = key.split()[1:]
    for row in rows:
        if len(columns) > 1 and not (isinstance(row, list) and len(row) == len(columns)):
            raise ScenarioError(f"{title}: the row {row} does not fit `{key}`")
        values = dict(zip(columns, row if len(columns) > 1 else [row], strict=True))
        yield from _cases(f"{title} ({values[columns[0]]})", _fill(steps[1:], values))


def _fill(item, values):
    if isinstance(item, dict):
        return {_fill(key, values): _fill(value, values) for key, value in item.items()}
    if isinstance(item, list):
        return [_fill(each, values) for each in item]
    if isinstance(item, str):
        return values[item[1:]] if item[:1] == "$" and item[1:] in values else Template(item).safe_substitute(values)
    return item


def _unroll(steps, place="step "):
    """Yield the place, the key's first word, its other words and the value, with loops written out."""
    for number, step in enumerate(steps, 1):
        for key, value in (step if isinstance(step, dict) else {step: None}).items():
            verb, *words = key.split()
            if loop := re.fullmatch(r"repeat (\d+)|for (\w+) in (?:(\d+)\.\.(\d+)|(.+))", key):
                times, name, first, last, listed = loop.groups()
                for each in listed.split() if listed else range(int(first or 1), int(last or times) + 1):
                    yield from _unroll(_fill(value, {name: each}), f"{place}{number}, round {each}, step ")
            elif verb not in {*ACTIONS, *VIEWS, "remember", "unchanged"} or re.search(r"\$[a-z]", f"{key} {value}"):
                raise ScenarioError(f"{place}{number}: unknown key or variable in `{key}: {value}`")
            else:
                yield f"{place}{number}", verb, words, value


def _pairs(words):
    return dict(word.split("=", 1) for word in words)


def _gpus(cards, *words):
    fields = {k: dict(each.split(":") for each in v.split(",")) if ":" in v else v for k, v in _pairs(words).items()}
    bus = {"yes": True, "no": False}[fields.pop("bus", "yes")]
    page = gpus(*cards, bus=bus, **{k: None if v == "none" else v for k, v in fields.items() if k.isupper()})
    for label, values in ((k, v) for k, v in fields.items() if not k.isupper()):
        for card, value in (values if isinstance(values, dict) else dict.fromkeys(cards, values)).items():
            page = page.replace(f'"GPU-1{card}"', f'"GPU-1{card}",{label}="{value}"')
    return page


PAGES = {
    "gpus": lambda rest: _gpus(*rest.split()),
    "node": lambda rest: node(**_pairs(rest.split())),
    "text": lambda rest: rest and rest + "\n",
    "case": case,
    "shared": lambda rest: shared(rest).read_text(),
}


def _page(text, names):
    parts = (re.fullmatch(r"(\S+)\s*(.*)", part.strip(), re.DOTALL).groups() for part in text.split(" + "))
    return "".join(_page(f"{names[k]} {rest}", names) if k in names else PAGES[k](rest) for k, rest in parts)


def _scrape(site, names, pages):
    for each in pages if isinstance(pages, list) else [pages]:
        page, _, target = each.partition(" @ ")
        words = " ".join(names.get(word, word) for word in target.split()).split()
        address, labels = [w for w in words if "=" not in w], _pairs(w for w in words if "=" in w)
        site.scrape(None if page == "fails" else _page(page, names), *address, **labels)


def _keep(site, names, duration, pages):
    _scrape(site, names, pages)
    for _ in range(_seconds(duration) // 10):
        _scrape(site.wait(10), names, pages)
    site.wait(_seconds(duration) % 10)


def _seconds(duration):
    return int(duration[:-1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[duration[-1]]


def _yaml(config):
    YAML(typ="rt").dump(config, text := StringIO())
    return text.getvalue()


def _summary(host):
    faults = (each["finding"] for each in host["findings"] if not each["ended"])
    return ", ".join([f"{host['present']} of {host['expected']}", *faults])


# Each is called with the site, the file's definitions, the key's other words, and the value if there is one.
ACTIONS = {
    "scrape": _scrape,
    "keep": _keep,
    "push": lambda site, names, page: site.push(_page(page, names)),
    "wait": lambda site, _, duration: site.wait(_seconds(duration)),
    "restart": lambda site, _, config=None: site.restart(config and _yaml(config)),
    "kill": lambda site, _: site.restart(killed=True),
    "save": lambda site, _: site.save(),
    "reload": lambda site, _, config: site.reload(_yaml(config)),
    "remove": lambda site, _, *address: site.remove(*address),
    "clear": lambda site, _: site.clear(),
    "forget": lambda site, _, *name: site.forget(*name),
}
# Each is called with the site and the key's other words, and takes from these the ones that are its arguments.
VIEWS = {
    **{name: lambda site, _, name=name: getattr(site, name)() for name in "findings states events open".split()},
    **{name: lambda site, _, name=name: getattr(site, name)() for name in "finding host hosts totals".split()},
    "summary": lambda site, _: {f"{h['cluster']}/{h['host']}".lstrip("/"): _summary(h) for h in site.hosts()},
    "history": lambda site, _: [{name: getattr(e, name) for name in e.__struct_fields__} for e in site.history()],
    "fitness": lambda site, words: fitness(site.wait(0).fleet.directory.find(words.pop(0) if words else "n1")).answer,
    "values": lambda site, words: (found := site.values(words.pop(0))).get("", found),
    "labels": lambda site, words: labels_of(site.federate(), "accel_" + words.pop(0)),
    "federate": lambda site, _: site.federate(),
}


def _look(site, view, *words):
    words = list(words)
    found = VIEWS[view](site, words)
    for name, is_filter, wanted in (word.partition("=") for word in words):
        if is_filter:
            found = [each for each in found if _matches(str(each[name.rstrip("!")]), wanted) != name.endswith("!")]
        else:
            found = [each[name] for each in found] if isinstance(found, list) else found[name]
    return found


def _matches(found, expected, whole=False):
    if isinstance(expected, dict) and isinstance(found, dict):
        if (whole or not expected) and set(found) != set(map(str, expected)):
            return False
        return all(_matches(found[str(key)], value, whole) for key, value in expected.items())
    if isinstance(found, list) and isinstance(expected, list):
        return len(found) == len(expected) and all(_matches(*each, whole) for each in zip(found, expected, strict=True))
    if isinstance(found, str) and isinstance(expected, str):
        return bool(re.fullmatch(".*".join(map(re.escape, expected.split("..."))), found, re.DOTALL))
    return (len(found) if isinstance(found, list) else found) == expected


def play(make_site, title, steps, names):
    """Play one scenario. Any error has a note that names the scenario and the step."""
    where, remembered = title, {}
    try:
        configured = bool(steps) and isinstance(steps[0], dict) and list(steps[0]) == ["config"]
        site = make_site(_yaml(steps[0]["config"]) if configured else "")
        steps = list(_unroll([{}, *steps[1:]] if configured else steps))
        if not any(verb in VIEWS or verb == "unchanged" for _, verb, _, _ in steps):
            raise ScenarioError("it expects nothing")
        for place, verb, words, value in steps:
            where = f"{title}, {place}, `{' '.join([verb, *words])}: {value}`"
            if verb in ACTIONS:
                ACTIONS[verb](site, names, *words, *([] if value is None else [value]))
            elif verb == "remember":
                remembered[value] = _look(site, *value.split())
            elif verb == "unchanged":
                found = _look(site, *value.split())
                assert found == remembered[value], f"found {found!r}, and before {remembered[value]!r}"
            else:
                found = _look(site, verb, *words)
                assert _matches(found, value, verb in ("states", "values", "summary")), f"found {found!r}"
        where = f"{title}, at its end"
        assert not site.failures, site.failures
    except Exception as error:
        error.add_note(f"in {where}")
        raise
