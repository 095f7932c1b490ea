"""What an operator types in a hurry."""

import json
import logging

from federator.outputs.event_log import EventLog
from tests.support.commands import run
from tests.support.site import gpus


async def test_a_slip_in_forget_erases_nothing(on_call):
    service = await on_call()
    assert (await service.ask("forget", "--host", "gpu-01", "--device", ""))[0] == 2
    status, _, errors = await service.ask("forget", "--match", '{rak!="r7"}')
    assert (status, "no host has the label 'rak'; did you mean 'rack'?" in errors) == (2, True)
    assert (await service.ask("forget", "--host", "gpu-1"))[::2] == (
        1,
        "nothing matches: gpu-1 is not known; did you mean gpu-01?\n",
    )
    assert "with the open critical device_lost" in (await service.ask("forget", "--host", "GPU-01", "--dry-run"))[1]
    assert (await service.ask("status"))[1].startswith("4 of 5 devices on 3 hosts")


async def test_a_card_is_found_by_its_bus_address_as_the_kernel_and_lspci_write_it(on_call):
    service = await on_call()
    for address in ("0000:5d:00.0", "5d:00.0", "00000000:5D:00.0"):
        output = (await service.ask("forget", "--host", "gpu-01", "--device", address, "--dry-run"))[1]
        assert output.startswith("would forget gpu-01: device 1 ")
    assert "gpu-01 has no device 5e:00.0" in (await service.ask("clear", "--host", "gpu-01", "--device", "5e:00.0"))[2]
    assert "did you mean gpu-01?" in (await service.ask("clear", "--host", "gpu01"))[2]


async def test_status_resolves_names_and_names_the_unknown_one(on_call):
    service = await on_call()
    status, output, _ = await service.ask("status", "--host", "gpu-03", "--host", "GPU-02", "--host", "gpu-02")
    assert (status, output[:25]) == (0, "3 of 3 devices on 2 hosts")
    status, output, errors = await service.ask("status", "--host", "gpu-03", "--host", "gpu-2")
    assert (status, "gpu-03.dc.example" in output, errors) == (1, True, "gpu-2 is not known; did you mean gpu-02?\n")
    assert (await service.ask("status", "--host", "gpu-02", "--host", "gpu-03", "--match", '{rack="r8"}'))[::2] == (
        1,
        "gpu-02 does not match the selector\n",
    )


async def test_a_selector_sees_external_labels_and_the_model(on_call):
    service = await on_call()
    for selector, count in (('{site="east"}', 3), ('{model="H100"}', 1), ('{vendor="nvidia"}', 3)):
        assert len(json.loads((await service.ask("status", "--json", "--match", selector))[1])["hosts"]) == count
    assert (await service.ask("status", "--match", '{model="H10"}'))[::2] == (
        1,
        "no host matches {model=\"H10\"}; did you mean model='H100'?\n",
    )


async def test_status_says_that_a_host_cannot_be_seen_and_why(on_call):
    service = await on_call()
    service.nodes["gpu-02"].page = lambda _: 1 / 0
    await service.scrape_again()
    output = (await service.ask("status", "--host", "gpu-02"))[1]
    assert ("No findings" in output, "the host cannot be seen: " in output, "500" in output) == (False, True, True)


async def test_status_fits_sixty_columns_and_loses_no_word_of_a_finding(on_call):
    service = await on_call()
    service.nodes["gpu-01"].page = service.nodes["gpu-01"].page.replace("{", '{pod="' + "train-" * 12 + '",')
    await service.scrape_again()
    for arguments in (["--host", "gpu-01"], ["--blind"]):
        narrow = (await service.ask("status", *arguments, COLUMNS="60"))[1]
        assert max(map(len, narrow.splitlines())) <= 60
    wide = (await service.ask("status", "--blind"))[1]
    assert max(map(len, wide.splitlines())) > 100
    assert "".join(narrow.partition("device 1")[2].split()) == "".join(wide.partition("device 1")[2].split())


def test_the_log_line_of_a_finding_stands_alone(site, caplog):
    def page(xid):
        return gpus("a", XID=xid).replace("{", '{pod="train-1",namespace="ml",')

    site = site().scrape(page(0))
    site.on_changes = EventLog()
    with caplog.at_level(logging.INFO, "federator"):
        site.scrape(page(79)).wait(90).clear()
    opened, ended = caplog.messages
    for line in (opened, ended):
        assert all(word in line for word in ("n1 device 0", "GPU-1a", "critical error_code", "79", "ml/train-1"))
    assert "ended after 1m30s" in ended


def test_check_warns_of_a_misspelt_file_and_of_a_job_with_no_source(tmp_path):
    (tmp_path / "targets.json").write_text("[]")
    jobs = [{"job_name": n, "file_sd_configs": [{"files": [f]}]} for n, f in (("a", "tragets.json"), ("b", "t*.json"))]
    (tmp_path / "f.yml").write_text(json.dumps({"scrape_configs": [*jobs, {"job_name": "c"}]}))
    status, _, errors = run("check", tmp_path / "f.yml")
    assert (status, [line for line in errors.splitlines() if line.startswith("warning")]) == (
        0,
        [
            f"warning: job a: no file matches {tmp_path}/tragets.json; did you mean 'targets.json'?",
            "warning: job c: it has no source of targets; add static_configs, file_sd_configs or another",
        ],
    )
