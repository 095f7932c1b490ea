"""What a vendor's error codes and health causes mean."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, Self

from pydantic import Field, PrivateAttr, model_validator

from federator.config.fields import Duration, KeyProblemError, Section
from federator.formats.verdicts import SEVERITIES, Action, Severity, Subject, gravity, needs_repair

_CODES = {
    "decimal": re.compile(r"([0-9]{1,15})(?:-([0-9]{1,15}))?"),
    "hex": re.compile(r"(?i)(?:0x)?([0-9a-f]{1,16})(?:-(?:0x)?([0-9a-f]{1,16}))?"),
}
_MAX_RANGE = 1000


class Verdict(Section):
    meaning: str = ""
    """A few words for the finding."""
    severity: Severity = "warning"
    """How grave it is."""
    action: Action = "inspect"
    """What a person should do about it."""
    subject: Subject | None = None
    """Whose fault it is, if it needs no repair. The default is `application` for the action `restart_workload`, and
    otherwise `hardware`."""


class CodeVerdict(Verdict):
    follows: bool = False
    """The code merely follows another, as XID 45 does. It never hides that other code."""
    gone: bool = False
    """The code says that the card cannot be reached, as XID 79 does. Beside it, a frozen card is lost at first
    sight."""
    defers_to: str = ""
    """A reading that says better whether anything is wrong. Where the card has it, the code is only `info`."""


class HealthCause(Verdict):
    for_: Duration | None = Field(default=None, alias="for")
    """How long the cause must last."""
    shared: bool = False
    """If all of a host's devices have it, raise one finding for the host."""


class ErrorCode(NamedTuple):
    text: str  # as the vendor writes it, such as 79 or 80E21007
    meaning: str  # empty for a code that the profile does not know
    severity: Severity
    action: Action
    follows: bool  # it merely follows another code, and must never hide that one


class ErrorCodes(Section):
    REFUSED = dict.fromkeys(
        ("meanings", "from_applications"),
        "since version 2, list each code under codes, with its meaning, severity and action",
    )

    name: str = "error code"
    """What the vendor calls a code, such as XID."""
    absent_when_healthy: bool = False
    """The page has no error code at all until there is an error."""
    like: str = ""
    """A built-in profile whose codes this one shares."""
    format: Literal["decimal", "hex"] = "decimal"
    """How codes are written in `codes`, and shown."""
    codes: Mapping[str, CodeVerdict] = Field(default_factory=dict)
    """An entry for each code. One key can list several, as in `39-41 85`. A later entry changes only the keys that it
    gives."""
    unlisted: Severity = "warning"
    """The severity of a code that `codes` does not list."""

    _table: dict[int, CodeVerdict] = PrivateAttr(default_factory=dict)

    @model_validator(mode="after")
    def _tabulate(self) -> Self:
        """A later entry changes only the keys that it gives, so an override can keep the meaning."""
        for key, entry in self.codes.items():
            for code in self._listed(key):
                earlier = self._table.get(code)
                self._table[code] = (
                    earlier.model_copy(update=entry.model_dump(exclude_unset=True)) if earlier else entry
                )
        return self

    def _listed(self, key: str) -> Iterator[int]:
        base = 16 if self.format == "hex" else 10
        for word in key.replace(",", " ").split() or [key]:
            match = _CODES[self.format].fullmatch(word)
            codes = range(int(match[1], base), int(match[2] or match[1], base) + 1) if match else range(0)
            if not codes or codes.stop - codes.start > _MAX_RANGE:
                remedy = f"write a {self.format} number, or a rising range of at most {_MAX_RANGE} such as 70-72"
                raise KeyProblemError(("codes", key), f"{word!r} is not a code; {remedy}")
            yield from codes

    @property
    def listed(self) -> list[int]:
        return sorted(self._table)

    def subjects(self) -> dict[str, Subject]:
        """The codes that declare their subject, as the vendor writes them."""
        return {self.describe(code).text: each.subject for code, each in self._table.items() if each.subject}

    def entry(self, code: int) -> CodeVerdict | None:
        return self._table.get(code)

    def parse(self, text: str) -> int | None:
        """One code, as the vendor writes it."""
        match = _CODES[self.format].fullmatch(text)
        return int(match[1], 16 if self.format == "hex" else 10) if match and not match[2] else None

    def gravity(self, code: int) -> tuple[int, ...]:
        """A key that sorts codes from the mildest to the gravest. 0, which is no error, comes first."""
        entry = self._table.get(code) or CodeVerdict(severity=self.unlisted)
        severity, action = -SEVERITIES.index(entry.severity), gravity(entry.action)
        repair = needs_repair(entry.action)
        hardware = entry.subject == "hardware" if entry.subject else entry.action != "restart_workload"
        return code != 0, severity, repair, hardware, code in self._table, not entry.follows, action, code

    def describe(self, code: int) -> ErrorCode:
        text = f"{code:08X}" if self.format == "hex" else str(code)
        if entry := self._table.get(code):
            return ErrorCode(text, entry.meaning, entry.severity, entry.action, entry.follows)
        return ErrorCode(text, "", self.unlisted, "inspect", False)
