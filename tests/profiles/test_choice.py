"""Which profiles a page gets, and what they leave out when a job's rules take their labels."""

import pytest

from tests.profiles.bound import Bound, case
from tests.support.commands import run
from tests.support.shared import ROOT, shared

MIG = case("renamed-labels-mig.prom") + 'DCGM_FI_DEV_GPU_TEMP{gpu="0",GPU_I_ID="1",pod="p"} 50\n'


def under(rule, page=MIG):
    return Bound(page, f"metric_relabel_configs: [{{target_label: site, replacement: a}}, {rule}]")


def test_moneo_is_told_from_the_oldest_dcgm_exporter_by_its_labels():
    page = Bound(case("moneo-labels.prom"))
    assert (page.profile.name, page["power"], page.devices[0].workloads) == ("moneo", {"0": 70, "1": 71}, ())
    assert Bound(case("moneo-labels.prom").replace("None", "4711")).devices[0].workloads[0].hpc_job == "4711"
    assert Bound('dcgm_gpu_temp{gpu="0"} 40\n').profile.name == "nvidia-dcgm"


def test_moneos_own_example():
    assert Bound(shared("corpus/more-exporters/moneo.prom").read_bytes())["clock"]["0"] == 210e6


def test_one_page_can_give_both_the_devices_and_the_boot_time():
    page = Bound(MIG + "node_boot_time_seconds 1700000000\n")
    assert [unit.profile.name for unit in page.hosts] == ["nvidia-dcgm", "node-exporter"]
    assert page.hosts[1].read(page.values) == {"boot_time": [1700000000]}


@pytest.mark.parametrize(
    "rule",
    [
        "{action: labeldrop, regex: GPU_I_ID}",
        "{action: labelkeep, regex: '__name__|gpu|host|pod|GPU_I_PROFILE'}",
        "{target_label: GPU_I_ID, replacement: any}",
        "{source_labels: [__name__], regex: '.*(USED|ACTIVE)', target_label: GPU_I_ID, replacement: ''}",
    ],
)
def test_without_the_slices_label_only_the_cards_own_sensors_are_read(rule):
    page = under(rule)
    assert (page["memory_used"], page["utilization"], page["temperature"]) == ({}, {}, {"0": 50})
    assert ["metric_relabel_configs[1]" in each and "GPU_I_ID" in each for each in page.warnings] == [True]


@pytest.mark.parametrize(
    "rule",
    [
        "{source_labels: [GPU_I_ID], target_label: part}",
        "{source_labels: [GPU_I_ID], regex: '(.+)', target_label: GPU_I_ID, replacement: s$1}",
        "{action: labeldrop, regex: UUID|modelName}",
    ],
)
def test_rules_that_lose_nothing_change_no_reading(rule):
    page = under(rule, MIG.replace("{", '{modelName="A100",'))
    assert (page["memory_used"], page["utilization"], page.warnings) == ({"0": 3000 * 2**20}, {"0": 0.5}, ())


@pytest.mark.parametrize("label", ["gpu_id", "gpu_partition_id"])
def test_devices_that_cannot_be_told_apart_are_not_guessed(label):
    page = under(f"{{action: labeldrop, regex: {label}}}", case("amd-partitions.1.prom"))
    assert (page.devices, page.unit.columns, label in page.warnings[0]) == ((), {}, True)


def test_a_device_whose_pod_label_was_dropped_is_not_called_unallocated():
    assert (Bound(MIG).unit.tells_allocation, under("{action: labeldrop, regex: pod}").unit.tells_allocation) == (
        True,
        False,
    )


def test_scrape_names_the_rule():
    _, page, errors = run(
        "scrape", "renamed-labels-mig.prom", "--config", "renamed-labels.yml", cwd=ROOT / "tests/cases"
    )
    assert "accel_memory_used_bytes" not in page
    assert "warning: metric_relabel_configs[2] takes away the label GPU_I_ID" in errors
    assert "not found: memory_used: see the warning" in errors
