"""The manual's commands parse, and its YAML loads. Nothing is run, and no address is contacted."""

import re
import shlex
from itertools import takewhile

import click
import pytest
from ruamel.yaml import YAML

from federator.cli import main
from federator.config.load import load_config
from federator.config.problems import ConfigFile
from federator.config.web import WebFile
from tests.support.manual import PAGES, blocks, name_of, prose


def commands_in_blocks(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        if found := re.search(r"(?:^| -- |^docker run .* )federator (.*)", line):
            yield list(takewhile(lambda word: word[0] not in ">|&", shlex.split(found[1], comments=True)))


def commands_in_prose(page):
    return [shlex.split(each) for each in re.findall(r"`federator ([^`]+)`", prose(page))]


def parse(words, *, whole):
    """A sentence may leave out what is required, and give a placeholder as a value."""
    context = click.Context(main)
    while isinstance(context.command, click.Group) and words and not words[0].startswith("-"):
        _, command, words = context.command.resolve_command(context, words)
        context = click.Context(command, context)
    if whole:
        context.command.make_context("command", words, context.parent)
    else:
        context.command.make_parser(context).parse_args(words)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_pages_commands_parse(page):
    for words in commands_in_blocks(page):
        parse(words, whole=True)
    for words in commands_in_prose(page):
        parse(words, whole=False)


@pytest.mark.parametrize("line", ["stats", "status --hots a", "maintenance start --host a", "report cards"])
def test_a_wrong_command_is_noticed(line):
    with pytest.raises(click.UsageError):
        parse(line.split(), whole=True)


def test_commands_are_found_in_the_manual():
    assert {words[0] for page in PAGES for words in commands_in_blocks(page)} == set(main.list_commands(None))


@pytest.mark.parametrize("page", [each for each in PAGES if blocks(each, "yaml")], ids=name_of)
def test_a_pages_yaml_loads(page, tmp_path):
    """A check or a profile stays in the config for the blocks after it."""
    included = {}
    for number, text in enumerate(blocks(page, "yaml")):
        keys, path = YAML(typ="safe").load(text).keys(), tmp_path / f"{number}.yaml"
        path.write_text(text)
        if keys <= WebFile.known_keys():
            file = ConfigFile.read(path)
            assert file.section(WebFile, file.document.data, ()), file.problems
            continue
        if "version" in keys:
            included["check_files" if "checks" in keys else "profile_files"] = path.name
        config = tmp_path / "federator.yml"
        names = "".join(f"{key}: [{name}]\n" for key, name in included.items())
        config.write_text(names if "version" in keys else text + names)
        load_config(config, remote_write="remote_write" in keys)
