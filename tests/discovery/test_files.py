import asyncio
import errno
import json
import os
import shutil

import pytest
import watchfiles

from federator.discovery import feed, files
from federator.system import watching
from tests.support.service import becomes, eventually, one_job, running

A, B, C = (f"127.0.0.1:{port}" for port in (1, 2, 3))
EVENTS_ONLY = one_job(file_sd_configs="[{files: [sd/*.json, sd/*.yml], refresh_interval: 1h}]")
POLLING = one_job(file_sd_configs="[{files: [sd/*.json], refresh_interval: 100ms}]")


def listing(*addresses):
    return json.dumps([{"targets": addresses}])


@pytest.fixture
def sd(tmp_path):
    (tmp_path / "sd").mkdir()
    (tmp_path / "sd/t.json").write_text(listing(A))
    return tmp_path / "sd"


async def sources(service):
    return (await service.json("/api/v1/targets"))["data"]["sources"]


async def test_json_and_yaml_files_add_up_and_name_themselves(federator, sd):
    (sd / "t.yml").write_text(f"- targets: ['{A}', '{B}']\n")
    (sd / "notes.txt").write_text(listing(C))
    service = await federator(EVENTS_ONLY)
    assert await service.listed() == [A, B]
    assert (await service.targets())[1]["discoveredLabels"]["__meta_filepath"] == str(sd / "t.yml")


@pytest.mark.parametrize("broken", ["", listing(B)[:-5], "[null]", listing("n2:abc"), '[{"target": ["n1:1"]}]'])
async def test_d1_d3_a_file_with_nothing_usable_keeps_its_last_good_list(federator, sd, broken):
    service = await federator(EVENTS_ONLY)
    (sd / "t.json").write_text(broken)
    (sd / "other.json").write_text(listing(C))
    await becomes(service.listed, [A, C])
    assert await service.metric("federator_discovery_source_up", source=f"file:{sd}/*.json") == 0
    assert str(sd / "t.json") in (await sources(service))[0]["errors"][0]
    (sd / "t.json").write_text(listing(B))
    await becomes(service.listed, [B, C])
    assert await service.metric("federator_discovery_source_up", source=f"file:{sd}/*.json") == 1


async def test_d1_half_a_yaml_list_is_not_believed_at_once(federator, sd, monkeypatch):
    monkeypatch.setattr(files, "SETTLE_SECONDS", 1.0)
    (sd / "t.yml").write_text(f"- targets:\n  - {B}\n  - {C}\n")
    service, seen = await federator(EVENTS_ONLY), []
    discovery = service.service.state.discovery
    discovery.on_change(lambda: seen.append(len(discovery.targets())))
    with (sd / "t.yml").open("w") as file:
        print(f"- targets:\n  - {B}", file=file, flush=True)
        await asyncio.sleep(0.4)
        print(f"  - {C}\n  - 127.0.0.1:4", file=file)
    await eventually(lambda: 4 in seen)
    assert min(seen) >= 3


@pytest.mark.parametrize("clear", [lambda path: path.write_text("[]"), lambda path: path.unlink()])
async def test_d2_an_empty_list_or_a_deleted_file_takes_its_targets_away(federator, sd, clear):
    service = await federator(EVENTS_ONLY)
    assert await service.series() == {"up{}": "0"}
    clear(sd / "t.json")
    await becomes(service.federate, "")
    assert await service.listed() == []


async def test_d3_bad_entries_are_named_and_good_ones_kept(federator, sd, caplog):
    (sd / "t.json").write_text('[null,{"targets":["127.0.0.1:1/metrics","[::1]:2","n2:abc"]},{"target":["n3:1"]}]')
    service = await federator(POLLING)
    assert await service.listed() == ["127.0.0.1:1", "[::1]:2"]
    (source,) = await sources(service)
    assert source["health"] == "up"
    for part, message in zip(
        ["entry 1: null", "entry 3: unknown key", "'n2:abc'"], source["skippedEntries"], strict=True
    ):
        assert part in message
        assert part in caplog.text
    assert await service.metric("federator_discovery_skipped_entries") == 3


async def test_d4_every_rename_over_the_file_is_seen(federator, sd):
    service = await federator(EVENTS_ONLY)
    for address in (B, C, A):
        (sd / "new.tmp").write_text(listing(address))
        (sd / "new.tmp").replace(sd / "t.json")
        await becomes(service.listed, [address])


async def test_d4_every_configmap_swap_is_seen(federator, sd):
    def swap(version, address):
        (sd / version).mkdir()
        (sd / version / "t.json").write_text(listing(address))
        (sd / "..data_tmp").symlink_to(version)
        (sd / "..data_tmp").replace(sd / "..data")

    swap("..0", A)
    (sd / "t.json").unlink()
    (sd / "t.json").symlink_to("..data/t.json")
    service = await federator(EVENTS_ONLY)
    for version, address in (("..1", B), ("..2", C)):
        swap(version, address)
        await becomes(service.listed, [address])


def no_events(*_, stop_event, **__):
    stop_event.wait()
    return ()


def exhausted(*_, **__):
    raise OSError(errno.EMFILE, "Too many open files")


@pytest.mark.parametrize(("watch", "config"), [(no_events, POLLING), (exhausted, POLLING.replace("100ms", "0"))])
async def test_d5_polling_by_content_is_the_truth(federator, sd, monkeypatch, watch, config):
    monkeypatch.setattr(watchfiles, "watch", watch)
    monkeypatch.setattr(files, "POLL_SECONDS", 0.1)
    service = await federator(config)
    shutil.copy2(sd / "t.json", sd / "before")
    (sd / "t.json").write_text(listing(B))
    shutil.copystat(sd / "before", sd / "t.json")  # the same size and time
    await becomes(service.listed, [B])


async def test_d5_the_directory_may_be_made_later_and_made_again(federator, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "_RETRY_SECONDS", 0.1)
    service = await federator(EVENTS_ONLY)
    assert "create or mount it" in (await sources(service))[0]["errors"][0]
    for address in (A, B):
        shutil.rmtree(tmp_path / "sd", ignore_errors=True)
        (tmp_path / "sd").mkdir()
        (tmp_path / "sd/t.json").write_text(listing(address))
        await becomes(service.listed, [address])


async def test_a_change_leaves_the_other_targets_alone(exporter, federator, sd):
    node = await exporter("a 1\n")
    (sd / "t.json").write_text(listing(node.address))
    service = await federator(EVENTS_ONLY)
    (sd / "t.json").write_text(listing(B, node.address))
    await becomes(lambda: service.metric("federator_targets", health="down"), 1)
    assert (await service.series("a"), len(node.requests)) == ({"a{}": "1"}, 1)


async def stored(tmp_path):
    return (await eventually(lambda: list(tmp_path.glob("data/discovery/*.json"))))[0]


def hang(sd, monkeypatch):
    monkeypatch.setattr(feed, "GRACE_SECONDS", 0.1)
    monkeypatch.setattr(files.FileSource, "run", lambda *_: asyncio.sleep(3600))


@pytest.mark.parametrize("fail", [lambda sd, _: shutil.rmtree(sd), lambda sd, _: (sd / "t.json").write_text(""), hang])
async def test_d7_the_last_good_list_outlives_a_restart(exporter, tmp_path, sd, monkeypatch, fail):
    node, config = await exporter("a 1\n"), POLLING + "file_sd_outputs: [{path: out.json}]"
    (sd / "t.json").write_text(listing(node.address))
    async with running(tmp_path, config):
        assert json.loads((await stored(tmp_path)).read_text())["version"] == 1
    fail(sd, monkeypatch)
    (tmp_path / "out.json").unlink(missing_ok=True)
    async with running(tmp_path, config) as service:
        assert await service.series() == {"up{}": "1", "a{}": "1"}
        assert await service.metric("federator_discovery_source_up") == 0
        await eventually((tmp_path / "out.json").exists)
        assert node.address in (tmp_path / "out.json").read_text()


async def test_d7_a_file_deleted_while_stopped_stays_gone(tmp_path, sd):
    async with running(tmp_path, POLLING):
        await stored(tmp_path)
    (sd / "t.json").unlink()
    async with running(tmp_path, POLLING) as service:
        assert await service.listed() == []


@pytest.mark.parametrize(("text", "kept"), [('{"version": 2}', True), ('{"version": 1, "lists": {"a": [3]}}', False)])
async def test_a_stored_list_that_is_newer_is_kept_and_a_damaged_one_replaced(tmp_path, sd, caplog, text, kept):
    async with running(tmp_path, POLLING):
        path = await stored(tmp_path)
    path.write_text(text)
    async with running(tmp_path, POLLING) as service:
        assert await service.listed() == [A]
        await service.service.state.discovery.saved()
    assert (path.read_text() == text, str(path) in caplog.text) == (kept, True)


async def test_a_data_directory_that_cannot_be_written_stops_nothing(federator, tmp_path, sd, caplog):
    (tmp_path / "data").write_text("a file in its place")
    assert await (await federator(POLLING)).listed() == [A]
    await eventually(lambda: "change --data-dir" in caplog.text)


async def test_a_file_whose_name_is_not_utf8_is_read_like_any_other(federator, sd):
    (sd / os.fsdecode(b"caf\xe9.json")).write_text(listing(B))
    service = await federator(POLLING)
    assert (await service.targets())[1]["discoveredLabels"]["__meta_filepath"] == rf"{sd}/caf\xe9.json"
