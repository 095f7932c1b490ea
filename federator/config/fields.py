"""The base of every config section, and the kinds of value that they share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from federator.formats.regex import Regex
from federator.formats.selectors import Selector, parse_selector
from federator.formats.units import parse_duration, parse_size


class KeyProblemError(ValueError):
    """A fault that a section finds among its keys, and the key to point at."""

    def __init__(self, key: str | tuple[str | int, ...], message: str) -> None:
        super().__init__(message)
        self.key = (key,) if isinstance(key, str) else key


class Section(BaseModel):
    """A mapping in the config. A key that is no field, and in neither table below, is an error.

    The docstring under each field is its meaning in the manual's reference, which `make monitoring` writes.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    # Prometheus's keys that cannot change what federator serves. They get one notice.
    IGNORED: ClassVar[frozenset[str]] = frozenset()
    # Prometheus's keys that federator lacks, each with what to do instead.
    REFUSED: ClassVar[Mapping[str, str]] = {}
    # Keys for which YAML's null means the empty string. For all others it means the default.
    NULL_IS_EMPTY: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _prepare(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict):
            return data
        if info.context:
            info.context["ignored"].update(data.keys() & cls.IGNORED)
        # Templates leave these empty to mean that they are not set.
        data = {
            key: None if value == "" and key.endswith(("_file", "scheme")) else value for key, value in data.items()
        }
        known = cls.known_keys() | cls.REFUSED.keys()
        return {
            key: "" if value is None else value
            for key, value in data.items()
            if key not in cls.IGNORED and (value is not None or key in cls.NULL_IS_EMPTY or key not in known)
        }

    @classmethod
    def known_keys(cls) -> set[str]:
        return {field.alias or name for name, field in cls.model_fields.items()}


class HashableSection(Section):
    """Hashed by identity, so that what is worked out from it can be kept under it."""

    def __hash__(self) -> int:
        return id(self)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("expected text; if it starts with '[' or '{', put it in quotes")
    return value


def _beside_config(value: Any, info: ValidationInfo) -> Path:
    if not _text(value) or "\0" in value:
        raise ValueError("expected a file name")
    directory: Path = info.context["directory"] if info.context else Path()
    return directory / str(value)


def _label_name(name: str) -> str:
    if not name:
        raise ValueError("a label name cannot be empty")
    return name


def one_or_many(value: Any) -> Any:
    """Where a list is expected, one item may stand for it."""
    return value if isinstance(value, list) else [value]


def _selectors(value: Any) -> tuple[Selector, ...]:
    if value == []:
        raise ValueError("it cannot be empty; give a selector")
    return tuple(parse_selector(_text(each)) for each in one_or_many(value))


def above_zero(remedy: str) -> AfterValidator:
    def check(seconds: float) -> float:
        if not seconds:
            raise ValueError(f"it cannot be zero; {remedy}")
        return seconds

    return AfterValidator(check)


def _off(value: bool) -> bool:
    if value:
        raise ValueError("federator serves text 0.0.4, which has no native histograms; set this where it is scraped")
    return value


Duration = Annotated[float, PlainValidator(lambda value: parse_duration(_text(value)))]
Period = Annotated[Duration, above_zero("write a duration such as 30s")]
Size = Annotated[int, PlainValidator(lambda value: parse_size(_text(value)))]
Count = Annotated[int, Field(ge=0)]
Pattern = Annotated[Regex, PlainValidator(lambda value: Regex(_text(value)))]
Selectors = Annotated[tuple[Selector, ...], PlainValidator(_selectors)]
File = Annotated[Path, PlainValidator(_beside_config)]
LabelName = Annotated[str, AfterValidator(_label_name)]
LabelMap = dict[LabelName, Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]]
NoNativeHistograms = Annotated[bool, AfterValidator(_off)]
