"""Slurm's generic resources: what a node has, and what a job holds on one node."""

import re
from functools import lru_cache
from typing import NamedTuple

from federator.schedulers.slurm.hostlists import expand_indexes

ACCELERATORS = ("gpu", "mlu", "npu", "hpu")
MAX_DEVICES = 1024  # on one node
MAX_LENGTH = 16_384

_SHARED = ("shard", "mps")
# A comma inside parentheses does not end an entry: `gpu:h100:3(IDX:0,2-3),shard:2(0/4,2/4)`.
_ENTRY = re.compile(r"([^,()]++)(?:\(([^()]*+)\))?")
# As `gres/gpu:h100:4`, `gres:gpu:4`, `gpu:4`, `gres/gpu=4` or a bare `gres/gpu`, by the version and the field.
_ASKED = re.compile(r"(?:gres[/:])?([a-z]+)(?::(?![0-9]+$)([^:=]+))?(?:[:=]([0-9]{1,9}))?")
_MIG_TYPE = re.compile(r"[0-9]g\.[0-9]+gb")


class Installed(NamedTuple):
    gpus: int = 0
    mig: bool = False


class Held(NamedTuple):
    devices: tuple[int, ...] = ()
    device_count: int = 0
    shared: bool = False


def _entries(text: str) -> list[tuple[list[str], str]]:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"its GRES is longer than the limit of {MAX_LENGTH:,} characters")
    return [(head.strip().split(":"), detail) for head, detail in _ENTRY.findall(text.replace("(null)", "null"))]


def _within_limit(count: int) -> int:
    if count > MAX_DEVICES:
        raise ValueError(f"its GRES counts more than the limit of {MAX_DEVICES:,} devices on a node")
    return count


@lru_cache(maxsize=256)
def read_installed(text: str) -> Installed:
    """From a node's `gres`, such as `gpu:h100:8(S:0-1),shard:32`. Raises ValueError."""
    entries = [words for words, _ in _entries(text) if words[0] in ACCELERATORS]
    count = sum(int(words[-1]) if words[-1].isdecimal() else 1 for words in entries)
    return Installed(_within_limit(count), any(_MIG_TYPE.search(word) for words in entries for word in words))


@lru_cache(maxsize=1024)
def read_held(text: str) -> Held:
    """From one entry of a job's `gres_detail`. Raises ValueError."""
    devices: set[int] = set()
    counted, shared = 0, False
    for (name, *_), detail in _entries(text):
        if name not in ACCELERATORS and name not in _SHARED:
            continue
        shared |= name in _SHARED
        if detail.startswith("IDX:"):
            devices.update(expand_indexes(detail[4:], MAX_DEVICES) if detail[4:] not in ("", "N/A") else ())
        elif re.fullmatch("CNT:[0-9]{1,18}", detail):
            counted += 0 if name in _SHARED else int(detail[4:])
        elif re.fullmatch("[0-9]+/[0-9]+(,[0-9]+/[0-9]+)*", detail):  # taken and total, for each device in order
            devices.update(index for index, share in enumerate(detail.split(",")) if not share.startswith("0/"))
        else:
            raise ValueError(f"{text[:60]!r} is not a known form of GRES")
    return Held(tuple(sorted(devices)), _within_limit(len(devices) + counted), shared)


@lru_cache(maxsize=1024)
def read_asked(text: str) -> Held:
    """Count the accelerators in one of a job's `tres_*` fields, which may list them both with a type and without."""
    found = [each.groups() for word in text[:MAX_LENGTH].split(",") if (each := _ASKED.fullmatch(word))]
    own = [(bool(kind), int(count or 1)) for name, kind, count in found if name in ACCELERATORS]
    count = max(sum(count for has_type, count in own if has_type == typed) for typed in (False, True))
    return Held((), count, any(name in _SHARED for name, _, _ in found))
