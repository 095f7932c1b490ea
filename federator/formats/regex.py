"""Users' regular expressions, as Prometheus reads them: RE2, anchored, and `.` takes a newline."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

import re2

Groups = tuple[str, ...]


def any_of(texts: Iterable[str]) -> str:
    """A pattern that matches these texts and no others."""
    return "|".join(re.sub(r"[][\\.+*?(){}|^$]", r"\\\g<0>", text) for text in texts)


class Regex:
    """Raises ValueError for a pattern that RE2 refuses."""

    __slots__ = ("match", "names", "pattern", "size")

    def __init__(self, pattern: str) -> None:
        options = re2.Options()
        options.log_errors = False
        try:
            compiled = re2.compile(f"^(?s:{pattern})$".encode(), options)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace").replace(f"^(?s:{pattern})$", pattern)
            raise ValueError(
                f"{pattern!r} is not a valid regular expression ({cause}); "
                "use RE2 syntax, which has no lookaround or backreferences"
            ) from None

        def match(subject: str) -> Groups | None:
            found = compiled.match(subject.encode())
            if found is None:
                return None
            return (subject, *[group.decode(errors="replace") for group in found.groups(b"")])

        self.pattern = pattern
        self.size: int = compiled.programsize
        self.names: Mapping[str, int] = {
            name.decode() if isinstance(name, bytes) else name: number for name, number in compiled.groupindex.items()
        }
        # A call into RE2 costs microseconds, and a fleet repeats the same few subjects.
        self.match: Callable[[str], Groups | None] = lru_cache(maxsize=2048)(match)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Regex) and other.pattern == self.pattern

    def __hash__(self) -> int:
        return hash(self.pattern)
