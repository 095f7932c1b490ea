"""Text that comes from outside: decoding it as people save it, and showing it safely."""

from collections.abc import Container, Iterable, Sequence
from difflib import get_close_matches
from json import detect_encoding


def decode_file(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, told apart as `json.loads` does it. Raises ValueError."""
    try:
        return data.decode(detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not valid {error.encoding.upper()}; save the file as UTF-8") from None


def encoding_fault(line: bytes) -> str:
    """Why a line that did not parse is not UTF-8 text. It is empty if the fault lies elsewhere."""
    if b"\0" in line:
        return "the line is not UTF-8 text: it has NUL bytes, as UTF-16 does"
    try:
        line.decode()
    except UnicodeDecodeError:
        return "the line is not valid UTF-8"
    return ""


def printable(text: str) -> str:
    """One line with no control characters, so that it cannot steer a terminal or forge a log line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], most: int = 20) -> str:
    """List the first names and count the rest, as in "a, b and 7 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def suggestion(word: str, known: Iterable[str], also: Iterable[str] = ()) -> str:
    """What to write in place of an unknown word. Words in `also` are offered only for a near miss."""
    choices = sorted(known)
    if close := get_close_matches(word.strip().lower(), [*choices, *also], n=1, cutoff=0.7):
        return f"did you mean {close[0]!r}?"
    return f"use one of: {first_few(choices)}"


def align(columns: Sequence[Sequence[str]], right: Container[int] = (), gap: str = "  ") -> list[str]:
    """Return a table's lines. The columns whose indexes are in `right` are aligned to the right."""
    forms = [f"{'>' if index in right else '<'}{max(map(len, cells))}" for index, cells in enumerate(columns)]
    return [gap.join(map(format, row, forms)).rstrip() for row in zip(*columns, strict=True)]
