"""Pieces of Markdown."""

import re
from collections.abc import Iterable, Sequence


def plain(text: str) -> str:
    """Markdown that shows this line as it is. An underscore within a word needs no escape."""
    return re.sub(r"[\\`*<\[|&~]|(?<!\w)_|^[#>+-]", r"\\\g<0>", text)


def codes(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |" for row in (titles, *rows))
    return "\n".join((head, "|---" * len(titles) + "|", *body))


def page(*blocks: str) -> str:
    return "\n\n".join(block.strip() for block in blocks if block) + "\n"
