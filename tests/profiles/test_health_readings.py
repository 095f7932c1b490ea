"""The readings that only the health checks use."""

import pytest

from federator.config.profile_files import builtin_profiles
from tests.profiles.bound import Bound, case
from tests.support.shared import ROOT, corpus_page


def dcgm(*rows):
    """Each row is a name without its prefix, more labels, and a value."""
    prefixed = ((("DCGM_" if name.startswith("EXP") else "DCGM_FI_DEV_") + name, *rest) for name, *rest in rows)
    return Bound(
        "".join(
            f'{name}{{gpu="0",{more}}} {value}\n' for name, more, value in [*prefixed, ("DCGM_FI_DEV_GPU_TEMP", "", 40)]
        )
    )


@pytest.mark.parametrize(
    ("reading", "fields", "raw", "expected"),
    [
        ("temperature_limit", "GPU_MAX_OP_TEMP GPU_MAX_OP_TEMP_CELSIUS SLOWDOWN_TEMP", 87, 87),
        ("temperature_limit", "GPU_TEMP_LIMIT GPU_TEMP_MARGIN_CELSIUS", 47, None),
        ("memory_temperature", "MEMORY_TEMP MEMORY_TEMP_CELSIUS", 0, None),
        ("remap_pending", "ROW_REMAP_PENDING RETIRED_PENDING PAGE_RETIRED_PENDING", 1, 1),
        ("disabled", "ROW_REMAP_FAILURE ROW_REMAP_FAILED", 1, None),
        ("ecc_uncorrectable_volatile", "ECC_DBE_AGG_TOTAL", 3, None),
        ("clock_events", "CLOCKS_EVENT_REASONS CLOCK_THROTTLE_REASONS", 0x88, 0x88),
        ("clock_events", "CLOCKS_EVENT_REASONS", 9223372036854775794, None),
        ("slowdown_seconds", "THERMAL_VIOLATION CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN_NS", 2e9, 2),
        ("slowdown_seconds", "THERMAL_VIOLATION", 9223372036854775794, None),
        ("pcie_speed", "PCIE_LINK_GEN", 4, 16),
        ("energy", "TOTAL_ENERGY_CONSUMPTION", 5000, 5),
        ("fabric_failed", "FABRIC_MANAGER_STATUS", 4, 1),
        ("fabric_failed", "FABRIC_MANAGER_STATUS FABRIC_HEALTH_SUMMARY", 3, 0),
        ("fabric_failed", "FABRIC_HEALTH_SUMMARY", 2, 1),
        ("fabric_failed", "FABRIC_HEALTH_SUMMARY", 1, 0),
    ],
)
def test_dcgms_fields_under_each_name(reading, fields, raw, expected):
    assert {dcgm((field, "", raw))[reading].get("0") for field in fields.split()} == {expected}


def test_the_drivers_requests_and_every_code_of_a_burst():
    assert Bound(case("needs-reset.2.prom"))["recovery_action"] == {"0": 0, "1": 1}
    assert Bound(case("remap-pending.2.prom"))["remap_pending"]["1"] == 1
    assert Bound(case("xid-masked.2.prom"))["error_recent"] == {"0 0": 0, "1 45": 6, "1 62": 1}


def test_each_of_ascends_active_codes():
    expected = {"0 error_code": 0x80E21007, "0 error_code_1": 0x80E3A201}
    assert Bound(case("ascend-second-code.2.prom"))["error_active"] == expected


def test_clock_events_that_are_not_listed_are_off_and_the_mask_is_preferred():
    brake = ("EXP_CLOCK_EVENTS_COUNT", 'clock_event="hw_power_brake"', 3)
    assert [dcgm(brake)[name] for name in ("power_brake", "thermal_slowdown")] == [{"0": 3}, {"0": 0}]
    assert dcgm(brake, ("CLOCKS_EVENT_REASONS", "", 0))["power_brake"] == {}


def test_nvlink_errors_are_told_apart_and_each_kind_of_link_has_its_coverage():
    page = Bound(case("nvlink5-errors.2.prom"))
    assert page["link_corrected_errors"] == {"0 nvlink": 0, "1 nvlink": 40}
    assert page["link_uncorrected_errors"] == {"0 nvlink": 0, "1 nvlink": 80}
    assert page.unit.unseen_links("link_corrected_errors") == {"pcie": {0, 1}}
    hopper = dcgm(("NVLINK_ERROR_DL_CRC", "", 3), ("NVLINK_ERROR_DL_RECOVERY", "", 1), ("PCIE_REPLAY_COUNTER", "", 9))
    assert hopper["link_corrected_errors"] == {"0 nvlink": 3, "0 pcie": 9}
    assert hopper["link_uncorrected_errors"] == {"0 nvlink": 1}


@pytest.mark.parametrize(
    ("labels", "cause", "severity"),
    [
        ('health_error_code="DCGM_FR_ROW_REMAP_FAILURE"', "DCGM_FR_ROW_REMAP_FAILURE", "critical"),
        ('health_error_code="DCGM_FR_NVLINK_DOWN",modelName="NVIDIA H100 80GB HBM3"', "DCGM_FR_NVLINK_DOWN", "warning"),
        ('health_error_code="DCGM_FR_NVLINK_DOWN",modelName="NVIDIA A100 80GB PCIe"', "NVLINK_UNUSED", "info"),
        ('health_error_code="DCGM_FR_NVLINK_DOWN",modelName="NVIDIA A40"', "NVLINK_UNUSED", "info"),
        ("", "MEM", None),
    ],
)
def test_a_health_watch_is_named_for_its_cause(labels, cause, severity):
    page = dcgm(("EXP_GPU_HEALTH_STATUS", f'health_watch="MEM",{labels}', 20))
    assert page["health_watch"] == {f"0 {cause}": 2}
    assert getattr(page.profile.health_causes.get(cause), "severity", None) == severity


def test_a_switch_error_that_is_not_fatal_reads_as_none():
    page = "".join(f'DCGM_FI_DEV_NVSWITCH_FATAL_ERRORS{{nvswitch="s{n}"}} {n}\n' for n in (0, 22013, 23001))
    assert Bound(page)["switch_fatal_error"] == {"s0": 0, "s22013": 0, "s23001": 23001}


def test_a_switchs_own_row_is_no_port():
    status = "DCGM_FI_DEV_NVSWITCH_LINK_STATUS"
    page = Bound(f'{status}{{nvswitch="nvswitch0"}} 0\n{status}{{nvswitch="nvswitch0",nvlink="4"}} 2\n')
    assert page["link_up"] == {"nvswitch0/4": 1}


def test_cambricons_health_readings():
    page = Bound(corpus_page("cambricon-mlu-exporter-2.0.22.reconstructed.prom"))
    expected = {"retired_pages": 200, "remap_pending": 2, "pcie_speed": 16, "pcie_width": 4, "pcie_width_max": 16}
    assert {name: page[name]["0"] for name in expected} == expected
    assert (page["error_count"]["0 3155969"], page["link_speed"]["0 0"]) == (5, 12e9)


@pytest.mark.parametrize(
    ("name", "lacking"), [("dcgm-counters.csv", {"error_count"}), ("dcgm-counters-4.9.csv", set())]
)
def test_the_example_counters_files_turn_on_every_reading_but_the_switches(name, lacking):
    rows = [line.split(", ") for line in (ROOT / "examples" / name).read_text().splitlines() if line.startswith("DCGM")]
    more = {
        "GET_STATE": ',nvlink="0"',
        "EXP": ',xid="13",health_watch="MEM"',
    }
    labels = {
        field: next((text for word, text in more.items() if word in field), "")
        for field, kind, _ in rows
        if kind != "label"
    }
    page = Bound("".join(f'{field}{{gpu="0"{own}}} 1\n' for field, own in labels.items()))
    in_the_mask = {"hardware_slowdown", "thermal_slowdown", "power_brake"}
    others = {"switch_fatal_error", "link_optional"}
    assert page.profile.readings.keys() - page.unit.columns.keys() == lacking | in_the_mask | others


def test_no_built_in_profile_has_a_remedy_for_a_reading_that_it_lacks():
    assert [each.name for each in builtin_profiles() if each.enable.keys() - each.readings.keys()] == []
