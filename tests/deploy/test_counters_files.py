"""Every DCGM field that federator advises is known to the exporters that it is advised for, and harms none of them."""

import re

import pytest

from federator.config.profile_files import builtin_profiles
from tools.dcgm_names import NAME, ROOT, advice, order, read_table

RELEASES = read_table()
FILES = sorted((ROOT / "federator/monitoring/counters").iterdir())
[DCGM] = [each for each in builtin_profiles() if each.name == "nvidia-dcgm"]
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)


def between(first, last="99"):
    return [version for version in RELEASES if order(first) <= order(version) <= order(last)]


def claimed(path):
    first, last = re.match(
        r"# A counters file for dcgm-exporter ([\d.]+)(?: to ([\d.]+))?\. ", path.read_text()
    ).groups()
    assert {first, last or first} <= RELEASES.keys()
    return between(first, last or first)


def rows(path):
    return [line.split(", ") for line in path.read_text().splitlines() if line and not line.startswith("#")]


def harms(name, version):
    """Why the release fails with this field, or nothing."""
    if name not in RELEASES[version].names:
        return "it is not known to have the name; if it does, run `python -m tools.dcgm_names`"
    if re.search("NVSWITCH|SXID", name) and order(version) >= order("4.8.3"):
        return "it gives all switches the same labels, and answers 500"
    if name == "DCGM_EXP_GPU_HEALTH_STATUS" and order(version) < order("4.8.1"):
        return "it crashes on an incident about a part that it does not watch"
    return ""


def failures(names, versions):
    return [f"{name} on {version}: {why}" for name in names for version in versions if (why := harms(name, version))]


@each_file
def test_every_field_works_on_every_release_that_its_file_claims(path):
    assert failures([name for name, *_ in rows(path)], claimed(path)) == []


def test_each_release_has_one_file():
    assert sorted((version for path in FILES for version in claimed(path)), key=order) == list(RELEASES)


@each_file
def test_the_header_and_the_manual_give_the_releases_that_were_checked(path):
    checked = re.search(r"(?s)Its names were checked(.*?)# Use it with", path.read_text())[1]
    versions = claimed(path)
    assert re.findall(r"\d+\.\d+\.\d+", checked) == versions
    span = " to ".join(dict.fromkeys([versions[0], versions[-1]]))
    guide = (ROOT / "docs/guides/exporters.md").read_text()
    assert f"| {span} | [{path.name}](../../{path.relative_to(ROOT)}) |" in guide


@each_file
def test_the_exporters_csv_reader_takes_every_line(path):
    """A comma or a quote in the help text stops the exporter too."""
    lines = [", ".join(row) for row in rows(path)]
    assert [line for line in lines if not re.fullmatch(r'\w+, (gauge|counter|label), [^,"]+', line)] == []
    assert len({name for name, *_ in rows(path)}) == len(lines)


@each_file
def test_examples_has_the_file_itself(path):
    assert (ROOT / "examples" / path.name).samefile(path)


@pytest.mark.parametrize("reading", [name for name, remedy in DCGM.enable.items() if NAME.search(remedy)])
def test_a_remedy_names_the_releases_that_it_works_on(reading):
    """`X (4.9, Y)` advises Y for 4.9 and X for the rest. `from` and `before dcgm-exporter V` narrow the releases."""
    remedy = DCGM.enable[reading]
    bounds = dict(re.findall(r"(from|before) dcgm-exporter ([\d.]*\d)", remedy))
    versions = [each for each in between(bounds.get("from", "0")) if order(each) < order(bounds.get("before", "99"))]
    others = dict(re.findall(r"\((\d\.)x, (\w+)\)", remedy) + re.findall(r"\((\d\.\d+), (\w+)\)", remedy))
    usual = [name for name in NAME.findall(remedy) if name not in others.values()]
    assert versions
    for version in versions:
        special = [name for prefix, name in others.items() if version.startswith(prefix)]
        assert failures(special or usual, [version]) == []


def test_any_other_text_names_fields_that_every_release_knows_or_gives_a_version():
    found = []
    for path, line in advice():
        if path.suffix != ".csv" and path.parent.name != "dialects":
            first = re.search(r"From version ([\d.]*\d)", line)
            names = NAME.findall(line)
            unknown = [(n, v) for n in names for v in between(first[1] if first else "0") if n not in RELEASES[v].names]
            found += [f"{path.relative_to(ROOT)}: {name} on {version}" for name, version in unknown]
    assert found == []
