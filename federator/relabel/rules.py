"""The eleven relabel actions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import md5
from itertools import filterfalse
from typing import Literal

from federator.formats.labels import Labels
from federator.formats.regex import Groups, Regex

Action = Literal[
    "replace",
    "keep",
    "drop",
    "keepequal",
    "dropequal",
    "hashmod",
    "labelmap",
    "labeldrop",
    "labelkeep",
    "lowercase",
    "uppercase",
]

_REFERENCE = re.compile(r"\$(?:(\$)|\{(\w+)\}|(\w+))")
_ANYTHING = Regex("(.*)")


@dataclass(frozen=True, slots=True)
class Rule:
    action: Action = "replace"
    source_labels: tuple[str, ...] = ()
    separator: str = ";"
    regex: Regex = field(default=_ANYTHING)
    modulus: int = 0
    target_label: str = ""
    replacement: str = "$1"

    def __str__(self) -> str:
        """Write what decides whether it drops a target, as the config does."""
        against = f"target_label: {self.target_label}" if "equal" in self.action else f"regex: '{self.regex.pattern}'"
        return f"{{action: {self.action}, source_labels: [{', '.join(self.source_labels)}], {against}}}"

    def apply(self, labels: dict[str, str]) -> bool:
        """Change `labels` in place. False means dropped. An empty value is an absent label."""
        if self.action.startswith("label"):
            self._apply_to_names(labels)
            return True
        subject = self.separator.join([labels.get(name, "") for name in self.source_labels])
        match self.action:
            case "keep" | "drop":
                return (self.regex.match(subject) is not None) == (self.action == "keep")
            case "keepequal" | "dropequal":
                return (labels.get(self.target_label, "") == subject) == (self.action == "keepequal")
            case "hashmod":
                digest = md5(subject.encode(), usedforsecurity=False).digest()
                _set(labels, self.target_label, str(int.from_bytes(digest[8:]) % self.modulus))
            case "lowercase":
                _set(labels, self.target_label, "".join([char.lower()[0] for char in subject]))
            case "uppercase":
                _set(labels, self.target_label, "".join(map(_upper, subject)))
            case _:
                if groups := self.regex.match(subject):
                    _set(labels, self._expand(self.target_label, groups), self._expand(self.replacement, groups))
        return True

    def _apply_to_names(self, labels: dict[str, str]) -> None:
        if self.action != "labelmap":
            for name in list((filter if self.action == "labeldrop" else filterfalse)(self.regex.match, labels)):
                del labels[name]
            return
        # Sorted, so that when two labels get one name the same one wins as in Prometheus.
        for name, value in sorted(labels.items()):
            if groups := self.regex.match(name):
                _set(labels, self._expand(self.replacement, groups), value)

    def _expand(self, template: str, groups: Groups) -> str:
        if "$" not in template:
            return template
        parts = _parse_template(template, self.regex)
        return "".join(
            [part if isinstance(part, str) else groups[part] if part < len(groups) else "" for part in parts]
        )

    @property
    def only_filters(self) -> bool:
        """Whether it only keeps or drops, and so changes no label."""
        return self.action in ("keep", "drop", "keepequal", "dropequal")

    @property
    def filters_names(self) -> bool:
        """Whether it only keeps or drops samples by their metric name."""
        return self.action in ("keep", "drop") and self.source_labels == ("__name__",)

    @property
    def touches_name(self) -> bool:
        """Whether it may read or write the metric name."""
        match self.action:
            case "labelkeep":
                return self.regex.match("__name__") is None
            case "labeldrop":
                return self.regex.match("__name__") is not None
            case "labelmap":
                return self.regex.match("__name__") is not None or _may_give_name(self.replacement)
            case _:
                return "__name__" in self.source_labels or _may_give_name(self.target_label)


def _may_give_name(template: str) -> bool:
    fixed, dollar, _ = template.partition("$")
    return "__name__".startswith(fixed) if dollar else template == "__name__"


def _set(labels: dict[str, str], name: str, value: str) -> None:
    if name and value:
        labels[name] = value
    else:
        labels.pop(name, None)


def _upper(char: str) -> str:
    """Go maps one character to one, so that ß stays ß."""
    upper = char.upper()
    return upper if len(upper) == 1 else char


@lru_cache(maxsize=1024)
def _parse_template(template: str, regex: Regex) -> tuple[str | int, ...]:
    """Literal text and group numbers, by the rules of Go's Regexp.Expand."""
    parts: list[str | int] = []
    at = 0
    for match in _REFERENCE.finditer(template):
        parts.append(template[at : match.start()])
        at = match.end()
        name = match[2] or match[3]
        if match[1]:
            parts.append("$")
        elif re.fullmatch("0|[1-9][0-9]{0,8}", name):
            parts.append(int(name))
        elif name in regex.names:
            parts.append(regex.names[name])
    return (*parts, template[at:])


def relabel(labels: dict[str, str], rules: Sequence[Rule]) -> int | None:
    """Apply the rules in place. Returns the index of the rule that dropped the labels, if one did."""
    for index, rule in enumerate(rules):
        if not rule.apply(labels):
            return index
    return None


def trace(labels: Labels, rules: Sequence[Rule]) -> Iterator[tuple[Rule, Labels | None]]:
    """The labels after each rule; None after the one that drops them."""
    current = dict(labels)
    for rule in rules:
        if not rule.apply(current):
            yield rule, None
            return
        yield rule, dict(current)
