"""Target lists and configs."""

import json

import pytest
from aiohttp import web

from tests.support.service import becomes

MB = 1024 * 1024
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
YAML = {
    "size": (lambda: "#" * (64 * MB + 1), "larger than the limit of 64MB"),
    "values": (lambda: "- a\n" * 15 * MB, "past the limit of 500000 YAML values"),
    "aliases": (lambda: ALIASES, "past the limit of 500000 YAML values, with aliases expanded"),
    "nesting": (lambda: "[" * 10 * MB, "nested deeper than the limit of 64 levels"),
}
JSON = {
    "size": (lambda: " " * (64 * MB + 1), "larger than the limit of 64MB"),
    "values": (lambda: "[" + "[]," * 20 * MB + "[]]", "past the limit of 4000000 JSON values"),
    "nesting": (lambda: "[" * 70 + "]" * 70, "nested deeper than the limit of 64 levels"),
    "endless nesting": (lambda: "[" * MB, "nested deeper than the limit of 64 levels"),
    "targets": (lambda: json.dumps([{"targets": ["127.0.0.1:1"] * MB}]), "past the limit of 200000 targets"),
    "bad entries": (lambda: json.dumps([0] * 3 * MB), "past the limit of 200000 targets"),
    "labels": (
        lambda: json.dumps([{"targets": ["127.0.0.1:1"] * 100_000, "labels": {f"l{n}": "x" for n in range(10_000)}}]),
        "past the limit of 4000000 labels",
    ),
}
GOOD = '[{"targets": ["127.0.0.1:1"]}]'


def replace(path, text):
    (new := path.with_suffix(".new")).write_text(text)
    new.replace(path)


@pytest.mark.parametrize(
    ("file", "name"), [*(("t.yml", name) for name in YAML), *(("t.json", name) for name in JSON)], ids=str
)
async def test_a_target_file_past_a_limit_keeps_its_last_list(capped, tmp_path, file, name):
    text, message = (YAML if file == "t.yml" else JSON)[name]
    (tmp_path / file).write_text(GOOD)
    async with capped(f"  - {{job_name: listed, file_sd_configs: [{{files: [{file}]}}]}}", megabytes=500) as running:
        replace(tmp_path / file, text())
        await becomes(lambda: message in running.log.read_text(), True, 90)
        assert "127.0.0.1:1" in await running.listed()


@pytest.mark.parametrize("name", YAML)
async def test_a_config_past_a_limit_leaves_the_old_one_running(capped, tmp_path, name):
    text, message = YAML[name]
    async with capped(megabytes=600) as running:
        replace(tmp_path / "c.yml", text())
        async with running.request("/-/reload", "POST") as reply:
            assert (reply.status, message in await reply.text()) == (500, True)


async def test_an_endless_reply_to_discovery(capped, exporter):
    async def endless(request):
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        await response.prepare(request)
        while True:
            await response.write(b" " * MB)

    url = f"http://{(await exporter(endless)).address}/"
    async with capped(f"  - {{job_name: listed, http_sd_configs: [{{url: '{url}'}}]}}") as running:
        assert "larger than the limit of 64MB" in running.log.read_text()


async def test_a_command_that_prints_for_ever(capped):
    async with capped("  - {job_name: listed, vipu_sd_configs: [{command: ['yes']}]}") as running:
        assert "printed more than the limit of 4MB" in running.log.read_text()


async def test_a_job_with_too_many_targets(capped, tmp_path):
    (tmp_path / "t.json").write_text(json.dumps([{"targets": [f"127.0.0.1:1/{n}" for n in range(50_001)]}]))
    job = "  - {job_name: listed, scrape_interval: 1h, file_sd_configs: [{files: [t.json]}]}"
    async with capped(job, megabytes=600, seconds=90) as running:
        assert running.log.read_text().count("50001 targets, past target_limit of 50000") == 1
