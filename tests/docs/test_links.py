"""Every link into the checkout leads to a file, and to a heading that it has."""

import re
from functools import cache

import pytest

from tests.support.manual import PAGES, name_of, prose
from tests.support.shared import ROOT

SOURCES = ("Dockerfile", "*.yml", "*.toml", "Makefile", "federator/**/*", "examples/**/*", "deploy/**/*", "tools/**/*")


@cache
def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def links(page):
    found = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [each for each in found if not each.startswith(("http://", "https://"))]


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = (page.parent / path).resolve() if path else page
    return target.is_relative_to(ROOT) and target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [ROOT / "CHANGELOG.md", *PAGES], ids=name_of)
def test_a_pages_links_lead_somewhere(page):
    assert [each for each in links(page) if not leads_somewhere(each, page)] == []


def test_a_missing_file_or_heading_is_noticed():
    readme = ROOT / "README.md"
    given = ("#limits", "docs/README.md#guides", "#limit", "docs/README.md#limits", "docs/nothing.md")
    assert [leads_somewhere(each, readme) for each in given] == [True, True, False, False, False]


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {(index.parent / each.partition("#")[0]).resolve() for each in links(index)}
    assert set(PAGES) - listed == {ROOT / "README.md", index}


def test_the_pages_that_source_and_examples_name_are_there():
    files = (each for pattern in SOURCES for each in ROOT.glob(pattern) if each.is_file())
    named = {
        (name_of(path), link.decode())
        for path in files
        if path.suffix not in (".pyc", ".so")
        for link in re.findall(rb"(?<![\w/])docs/[\w/-]+\.(?:md|png|svg)(?:#[\w-]+)?", path.read_bytes())
    }
    assert ("Dockerfile", "docs/guides/operations.md") in named
    assert [each for each in named if not leads_somewhere(each[1], ROOT / "README.md")] == []
