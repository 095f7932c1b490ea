"""Slurm's short forms for lists: `gpu-[01-03,07],login` for names, and `0,2-3` for indexes."""

import re
from itertools import product

MAX_NAMES = 65_536  # Slurm's own limit for one range
MAX_NAME_LENGTH = 255

_RANGE = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")
_ENTRY = re.compile(r"(?:[^,\[\]]++|\[[^\[\]]*+\])++")
_BRACKETS = re.compile(r"\[(.*?)\]")


def expand_hostlist(text: str) -> list[str]:
    """The names in the order written. Raises ValueError."""
    names: list[str] = []
    position = 0
    while position < len(text):
        entry = _ENTRY.match(text, position)
        if entry is None or text[entry.end() : entry.end() + 1] not in ("", ","):
            raise ValueError(f"{text[:60]!r} is not a list of nodes")
        names += _expand(entry[0], MAX_NAMES - len(names))
        position = entry.end() + 1
    return names


def expand_indexes(text: str, limit: int) -> list[int]:
    """Raises ValueError."""
    ranges = [numbers for numbers, _ in _ranges(text)]
    if sum(map(len, ranges)) > limit:
        raise ValueError(f"{text[:60]!r} names more than the limit of {limit:,} devices")
    return [number for numbers in ranges for number in numbers]


def _ranges(text: str) -> list[tuple[range, int]]:
    """Each with the width that its numbers are padded to."""
    ranges = []
    for part in text.split(",", MAX_NAMES):
        match = _RANGE.fullmatch(part)
        if match is None or not (numbers := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise ValueError(f"{part[:60]!r} is not a number or a rising range")
        ranges.append((numbers, len(match[1])))
    return ranges


def _expand(entry: str, room: int) -> list[str]:
    pieces = _BRACKETS.split(entry, MAX_NAME_LENGTH)  # plain text and the insides of brackets, in turn
    if sum(map(len, pieces[::2])) + len(pieces) // 2 > MAX_NAME_LENGTH:
        raise ValueError(f"{entry[:60]!r} is longer than the limit of {MAX_NAME_LENGTH} characters for a node's name")
    choices, count = [], 1
    for position, piece in enumerate(pieces):
        ranges = _ranges(piece) if position % 2 else []
        count *= sum(len(numbers) for numbers, _ in ranges) or 1
        if count > room:
            raise ValueError(f"{entry[:60]!r} makes the list longer than the limit of {MAX_NAMES:,} nodes")
        choices.append([str(number).zfill(width) for numbers, width in ranges for number in numbers] or [piece])
    return list(map("".join, product(*choices)))
