"""Which dcgm-exporter releases know each field name that federator advises.

    python -m tools.dcgm_names DCGM_EXPORTER_CLONE GO_DCGM_CLONE

It brings tests/deploy/dcgm_names.txt up to date from the two clones, which it only reads. A release that they lack
keeps the names that the table has for it, and gains none.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
TABLE = ROOT / "tests/deploy/dcgm_names.txt"
NAME = re.compile(r"\bDCGM_(?:FI|EXP)_[A-Z0-9_]*[A-Z0-9]\b")

_OLDEST = "3.6.0"
_ADVICE = (
    "README.md",
    "docs/**/*.md",
    "deploy/**/*",
    "examples/**/*",
    "federator/core/checks/builtin.yaml",
    "federator/monitoring/counters/*",
    "federator/profiles/dialects/*",
    "federator/web/static/*.js",
)


class Release(NamedTuple):
    source: str  # where its names were read
    names: set[str]


def order(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def advice() -> Iterator[tuple[Path, str]]:
    """Each line that shows a user the name of a field."""
    for path in sorted(each for pattern in _ADVICE for each in ROOT.glob(pattern) if each.is_file()):
        yield from ((path, line) for line in path.read_text(errors="replace").splitlines() if NAME.search(line))


def read_table() -> dict[str, Release]:
    text = TABLE.read_text()
    releases = {version: Release(source, set()) for version, source in re.findall(r"(?m)^([\d.]+): (.+)$", text)}
    for name, spans in re.findall(r"(?m)^(DCGM_\w+):(.*)$", text):
        for first, last in re.findall(r"([\d.]+)-([\d.]+)", spans):
            for version, release in releases.items():
                if order(first) <= order(version) <= order(last):
                    release.names.add(name)
    return releases


def write_table(releases: dict[str, Release]) -> None:
    versions = sorted(releases, key=order)
    lines = [line for line in TABLE.read_text().splitlines() if line.startswith("#")]
    lines += ["", *(f"{version}: {releases[version].source}" for version in versions), ""]
    for name in sorted({name for _, line in advice() for name in NAME.findall(line)}):
        marks = [(version, name in releases[version].names) for version in versions]
        runs = [[version for version, _ in run] for known, run in groupby(marks, lambda each: each[1]) if known]
        lines.append(" ".join([f"{name}:", *(f"{run[0]}-{run[-1]}" for run in runs)]))
    TABLE.write_text("\n".join(lines) + "\n")


def _git(clone: str, *arguments: str) -> str:
    """It is empty if the clone lacks what is asked for."""
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, text=True, check=False).stdout


def library_names(go_dcgm: str, revision: str) -> set[str]:
    """The keys of go-dcgm's current and legacy tables. Every release tries both, and never its Go constants."""
    files = "pkg/dcgm/const.go", "pkg/dcgm/const_fields.go"
    return set(NAME.findall(_git(go_dcgm, "grep", "-hoE", r'^\s*"DCGM_FI_\w+":', revision, "--", *files)))


def _releases(exporter: str, go_dcgm: str) -> Iterator[tuple[str, Release]]:
    for tag, version in re.findall(r"(?m)^([\d.]+-([\d.]+))$", _git(exporter, "tag")):
        pin = re.search(r"NVIDIA/go-dcgm (?:v0\.0\.0-\d+-)?(\S+)", _git(exporter, "show", f"{tag}:go.mod"))
        if pin and order(version) >= order(_OLDEST) and (names := library_names(go_dcgm, pin[1])):
            # The exporter has its own table for the fields that it works out.
            own = _git(exporter, "grep", "-hoE", r'= "DCGM_EXP_\w+"', tag, "--", "*.go", ":!*_test.go", ":!tests")
            yield version, Release(f"go-dcgm {pin[1]}", names | set(NAME.findall(own)))


if __name__ == "__main__":
    found = dict(_releases(*sys.argv[1:3])) if sys.argv[2:] else {}
    if not found:
        sys.exit(f"No release was found in the clones.\n\n{__doc__}")
    table = read_table()
    write_table(table | found)
    print(f"Read {len(found)} releases. Kept as they were: {' '.join(table.keys() - found.keys()) or 'none'}")
