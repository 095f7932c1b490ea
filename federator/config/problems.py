"""Config errors: the file, the line, the key and the remedy, for many faults at once."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from federator.config.fields import KeyProblemError, Section
from federator.formats.document import Document, DocumentError, Key, format_key, load_yaml
from federator.formats.text import printable, suggestion
from federator.system.errors import SetupError
from federator.system.files import describe, read_limited

S = TypeVar("S", bound=Section)

_MOST_SHOWN = 20
_LONGEST_LINE = 1000
_EXPECTED = {
    "missing": "it is required; add it",
    "too_short": "it cannot be empty",
    "string_too_short": "it cannot be empty",
    "string_type": "expected text; if it starts with '[' or '{', put it in quotes",
    "tuple_type": "expected a list; write [a, b], or one '- item' a line",
    "dict_type": "expected a mapping; write 'key: value' lines, indented",
    "model_type": "expected a mapping; write 'key: value' lines, indented",
    "bool_parsing": "expected true or false",
    "bool_type": "expected true or false",
    "int_parsing": "expected a whole number",
    "float_parsing": "expected a number",
    "float_type": "expected a number",
    "finite_number": "expected a finite number",
    "frozen_set_type": "expected a list; write [a, b]",
    "int_type": "expected a whole number",
}
_BOUNDS = {
    "greater_than_equal": "expected {:g} or more",
    "greater_than": "expected more than {:g}",
    "less_than_equal": "expected {:g} or less",
}


class Problem(NamedTuple):
    file: str
    line: int
    key: str
    message: str

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        text, half = printable(": ".join(filter(None, (place, self.key, self.message)))), _LONGEST_LINE // 2
        # The place comes first and the remedy last, so it is a huge key or value that is cut.
        return text if len(text) <= _LONGEST_LINE else f"{text[:half]}...{text[-half:]}"


class ConfigError(SetupError):
    """Holds the first few problems, and then one that counts the rest, so that nothing can show them all."""

    def __init__(self, problems: Iterable[Problem], files: Mapping[Path, int] | None = None) -> None:
        self.files = files or {}  # digests of those that were read, so that a mend can be noticed
        self.problems = sorted(set(problems))
        if (rest := len(self.problems) - _MOST_SHOWN) > 0:
            self.problems[_MOST_SHOWN:] = [
                Problem("", 0, "", f"and {rest:,} more error{'s' * (rest > 1)}; mend these first")
            ]
        super().__init__("\n".join(map(str, self.problems)))


@dataclass
class ConfigFile:
    """One YAML file under check, and what is wrong with it so far."""

    path: Path
    document: Document = field(default_factory=lambda: Document(None, {}, []))
    problems: list[Problem] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)
    failed: set[Key] = field(default_factory=set)  # keys left out of a section because they were bad
    size: int = 0  # without the white space around it

    @classmethod
    def read(cls, path: Path, load: Callable[[bytes], Document] = load_yaml) -> "ConfigFile":
        file = cls(path)
        try:
            data = read_limited(path)
            file.size, file.document = len(data.strip()), load(data)
        except OSError as error:
            file.problems.append(Problem(str(path), 0, "", f"cannot read it: {describe(error)}; check the path"))
        except DocumentError as error:
            file.problems.append(Problem(str(path), error.line, "", error.message))
        for key, line in file.document.repeated:
            message = f"it is already set on line {file.document.line(key)}; keep one"
            file.problems.append(Problem(str(path), line, format_key(key), message))
        return file

    def report(self, key: Key, message: str, *, secret: bool = False) -> None:
        """Note a problem at the key's line. If the key may be a `secret`, only its section is named."""
        shown = format_key(key[:1] if secret else key)
        self.problems.append(Problem(str(self.path), self.document.line(key), shown, message))

    def section(self, model: type[S], data: Any, at: Key, stand_ins: dict[str, Any] | None = None) -> S | None:
        """The section less its bad keys, so that checks across sections can run in the same pass.

        `stand_ins` replace required keys that are bad.
        """
        context = {"directory": self.path.absolute().parent, "ignored": self.ignored}
        data = {} if data is None else data
        while True:
            try:
                return model.model_validate(data, context=context)
            except ValidationError as error:
                faults = [_explain(model, details) for details in _causes(error.errors())]
            bad = {key[:1] for key, _ in faults if (*at, *key[:1]) not in self.failed}
            for key, message in faults:
                if key[:1] in bad:
                    self.report((*at, *key), message)
            if not bad or () in bad:
                return None
            self.failed.update((*at, *key) for key in bad)
            data = (stand_ins or {}) | {key: value for key, value in data.items() if (key,) not in bad}


def _causes(errors: list[ErrorDetails]) -> Iterator[ErrorDetails]:
    """A list is not also too short because its items are bad."""
    parents = {details["loc"][:-1] for details in errors}
    return (details for details in errors if details["type"] != "too_short" or details["loc"] not in parents)


def _explain(model: type[Section], details: ErrorDetails) -> tuple[Key, str]:
    key, kind = tuple(part for part in details["loc"] if part != "[key]"), details["type"]
    context = details.get("ctx", {})
    if isinstance(cause := context.get("error"), ValueError):
        return ((*key, *cause.key) if isinstance(cause, KeyProblemError) else key), str(cause)
    if kind == "extra_forbidden":
        section, name = _section_at(model, key[:-1]), str(key[-1])
        if ":" in name:  # what follows may be a password
            return (*key[:-1], name.partition(":")[0]), "put a space after its colon"
        if name in section.REFUSED:
            return key, f"federator does not support it; {section.REFUSED[name]}"
        return key, f"unknown key; {suggestion(name, section.known_keys(), also=section.IGNORED)}"
    if kind == "literal_error":
        return key, f"{details['input']!r} is not allowed; use {context['expected']}"
    if kind in _BOUNDS:
        return key, _BOUNDS[kind].format(*context.values())
    return key, _EXPECTED.get(kind, details["msg"])


def _section_at(model: type[Section], key: Key) -> type[Section]:
    in_mapping = False
    for part in key:
        if isinstance(part, str) and not in_mapping:
            annotation = model.model_fields[part].annotation
            model = next(_sections_in(annotation))
            in_mapping = get_origin(annotation) in (dict, Mapping)
        else:
            in_mapping = False
    return model


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)
