"""The engine that turns any dialect into `accel_*`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from federator.formats.selectors import parse_selector
from federator.lab.dcgm import DcgmNode
from federator.lab.gaudi import GaudiHost
from federator.lab.vipu import Agent
from federator.profiles.binder import bind_profile
from federator.steps import finish
from tests.support.exposition import labels_of, samples
from tests.support.pipeline import Source
from tests.support.site import gpus

ACCEL = '{__name__=~"accel_.+"}'


def sliced(field, *values, extra=""):
    profiles = (("3g.40gb", 1), ("1g.10gb", 2))
    return "".join(
        f'DCGM_FI_{field}{{gpu="0",UUID="GPU-1",GPU_I_PROFILE="{profile}",GPU_I_ID="{n}",pod="p{n}"{extra}}} {value}\n'
        for (profile, n), value in zip(profiles, values, strict=True)
    )


def test_v1_slices_are_one_device_whose_memory_adds_up(site):
    page = sliced("DEV_POWER_USAGE", 200, 200) + sliced("DEV_FB_USED", 30, 5)
    fleet = site().scrape(page + sliced("DEV_FB_USED", 30, 5, extra=',hpc_job="9"'))
    assert (fleet.values("power_watts"), fleet.values("memory_used_bytes")) == ({"0": 200}, {"0": 35 * 2**20})
    assert {"0,pod=p1,slice=1", "0,pod=p2,slice=2"} <= fleet.values("workload_info").keys()
    assert fleet.values("host_devices") == {"": 1}


def test_a_sum_with_a_blank_slice_is_absent_not_short(site):
    assert site().scrape(sliced("DEV_FB_USED", 30, 9223372036854775794)).values("memory_used_bytes") == {}


@pytest.mark.parametrize(
    "false_zero", ["", sliced("DEV_GPU_UTIL", 0, 0), 'DCGM_FI_DEV_GPU_UTIL{gpu="0",UUID="GPU-1"} 0\n']
)
def test_v2_under_mig_utilisation_is_the_engines_activity_by_slice_size(site, false_zero):
    fleet = site().scrape(false_zero + sliced("PROF_GR_ENGINE_ACTIVE", 1, 0.2))
    assert fleet.values("utilization_ratio") == {"0": 0.8}
    assert fleet.scrape(false_zero + sliced("DEV_GPU_TEMP", 50, 50)).values("utilization_ratio") == {}


def test_v3_blank_and_impossible_readings_are_left_out_counted_and_kept_raw(site):
    temperatures = {"a": 9223372036854775794, "b": 2147483634, "c": "NaN", "d": 120}
    page = gpus(*"abcd", TEMP=temperatures, UTIL={"a": 8896, "b": 50}, ECC={"a": 2147483632, "b": 2147483700})
    fleet = site().scrape(page + gpus("a", TEMP=None, DEV_TOTAL_ENERGY_CONSUMPTION=2147483632))
    assert (fleet.values("temperature_celsius"), fleet.values("utilization_ratio")) == ({"3": 120}, {"1": 0.5})
    assert fleet.values("ecc_errors_total") == {"1,kind=uncorrectable": 2147483700}
    (target,) = fleet.targets.values()
    assert target.impossible() == {"temperature": 3, "utilization": 1, "ecc_uncorrectable": 1}
    raw = set(fleet.series('{__name__=~"DCGM.+"}', without=()).values())
    assert {"9223372036854775794", "8896", "2147483632"} <= raw


def test_v10_chassis_power_is_the_total_or_nothing(site):
    supplies = 'ipu_attached{device_id="0"} 0\nchassis_power{power_direction="input",psu_id="ps0"} 122\n'
    assert site().scrape(supplies + "chassis_power 310\n").values("chassis_power_watts") == {"": 310}
    assert site().scrape(supplies).values("chassis_power_watts") == {}


def test_v11_two_jobs_on_one_exporter_count_each_device_once_and_fail_over(site):
    fleet = site().scrape(gpus("a", "b")).scrape(gpus("a", "b"), job="k")

    def jobs():
        return [each["job"] for each in labels_of(fleet.federate(ACCEL), "accel_temperature_celsius")]

    first, second = jobs()
    assert first == second
    fleet.scrape(gpus("a", "b"), job="k").scrape(gpus("a", "b"))
    assert jobs() == [first] * 2
    fleet.scrape(None, job=first)
    assert jobs() == [{"j": "k", "k": "j"}[first]] * 2
    assert fleet.values("host_devices") == {"": 2}


@pytest.mark.parametrize("order", ["-s -m habana", "habana -s -m", "-s habana -m"])
def test_v11_habanas_exporter_and_gaudi_mon_count_each_device_once(site, order):
    host, fleet = GaudiHost("n1", 0, all_counters=False), site()
    # The two number the cards differently.
    serials = [line.split('serial="')[1][:10] for line in host.collect("-m", 0)][::-1]
    habana = "".join(
        f'habanalabs_power_mW{{id="{n}",UUID="u{n}",Serial="{each}"}} 1000\n' for n, each in enumerate(serials)
    )
    for step in order.split():
        _ = fleet.scrape(habana) if step == "habana" else fleet.push("\n".join(host.collect(step, 0)))
        assert len(labels_of(fleet.federate(), "accel_power_watts")) == 8
    fleet.keep(60, habana)
    info = labels_of(fleet.federate(), "accel_device_info")
    assert sorted(each["serial"] for each in info) == sorted(serials)
    assert {(each["device"], each["serial"]) for each in info} == {(str(7 - n), each) for n, each in enumerate(serials)}
    assert (len({each["bus_id"] for each in info}), fleet.findings()) == (8, [])


def test_the_same_gpu_gives_the_same_series_under_4_8_and_4_9(site):
    old, new = (site().scrape(DcgmNode("n1", version, 6, 0, 0).page(0)).series(ACCEL) for version in ("4.8", "4.9"))
    assert len(old) > 100
    assert old == {key: value for key, value in new.items() if "power_limit" not in key}


def test_throttling_and_nvlink_errors_under_both_names(site):
    old = gpus(
        "a",
        DEV_POWER_VIOLATION=2_500_000_000,
        DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL=3,
        DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL=4,
    )
    new = gpus("a", DEV_GPU_POWER_THROTTLE_SECONDS_TOTAL=2.5, DEV_NVLINK_CRC_ERROR_TOTAL=3, DEV_NVLINK_REPLAY_TOTAL=4)
    for page in (old, new):
        fleet = site().scrape(page)
        assert fleet.values("throttle_seconds_total") == {"0,reason=power": 2.5}
        assert fleet.values("link_errors_total") == {"0,link=nvlink": 7}
    each_link = 'DCGM_FI_DEV_NVLINK_REPLAY_TOTAL{nvlink="2",gpu="0",gpu_uuid="GPU-1a"} 4\n'
    assert site().scrape(new + each_link).values("link_errors_total") == {"0,link=nvlink2": 4}


def test_the_oldest_dcgm_spellings(site):
    fleet = site().scrape(
        'dcgm_gpu_temp{gpu="0",uuid="GPU-1a",pod_name="p"} 40\ndcgm_gpu_utilization{gpu="0",uuid="GPU-1a"} 7\n'
    )
    assert (fleet.values("utilization_ratio"), fleet.values("workload_info"), fleet.states()) == (
        {"0": 0.07},
        {"0,pod=p": 1},
        {"a": "ok"},
    )


def test_amd_partitions_and_ascend_links(site):
    rows = (("power_usage", 310, 0), ("used_vram", 100, 50), ("gfx_activity", 90, 0), ("health", 1, 1))
    amd = "".join(
        f'amd_gpu_{name}{{gpu_id="0",gpu_partition_id="{n}"}} {values[n]}\n' for name, *values in rows for n in (0, 1)
    )
    fleet = site().scrape(amd)
    assert [fleet.values(name)["0"] for name in ("power_watts", "memory_used_bytes", "utilization_ratio")] == [
        310,
        100 * 2**20,
        0.9,
    ]
    ascend = 'npu_chip_info_health_status{id="0"} -1\nnpu_chip_info_hccs_statistic_info_crc_err_cnt_3{id="0"} 5 1000\n'
    fleet = site().scrape(ascend)
    assert (fleet.values("link_errors_total"), fleet.states()) == ({"0,link=hccs3": 5}, {"0": "ok"})


def test_a_failed_read_of_habanas_is_no_reading(site):
    assert site().scrape('habanalabs_temperature_onchip{id="0"} 0\n').values("temperature_celsius") == {}


def test_a_page_of_no_known_dialect_gets_no_accel_series(site):
    assert site().scrape('node_load1{gpu="0"} 1\ntemperature 5\n').federate(ACCEL) == ""


def test_profiles_read_what_the_rules_leave_and_accel_series_bypass_them(site):
    rule = "{source_labels: [__name__], regex: '.*UTIL|accel.*', action: drop}"
    fleet = site(f"scrape_configs: [{{job_name: j, sample_limit: 1, metric_relabel_configs: [{rule}]}}]")
    fleet.scrape(gpus("a", UTIL=50))
    assert (fleet.values("temperature_celsius"), fleet.values("utilization_ratio")) == ({"0": 50}, {})


def test_accel_series_carry_the_targets_labels_and_never_its_pod(site):
    fleet = site("global: {external_labels: {site: dub}}").scrape(gpus("a"), rack="r7", pod="exporter", device="mine")
    (labels,) = labels_of(
        fleet.federate('accel_temperature_celsius{rack="r7",device="0"}'), "accel_temperature_celsius"
    )
    expected = {
        "host": "n1",
        "instance": "n1:9400",
        "job": "j",
        "rack": "r7",
        "site": "dub",
        "exporter_pod": "exporter",
    }
    assert labels == expected | {"vendor": "nvidia", "device": "0", "uuid": "GPU-1a", "exported_device": "mine"}
    assert fleet.federate('accel_temperature_celsius{rack="r8"}') == ""


def test_a_page_that_holds_several_hosts_keeps_their_devices_apart(site):
    page = "".join(f'DCGM_FI_DEV_GPU_TEMP{{gpu="0",host="{host}"}} {heat}\n' for host, heat in (("a", 40), ("b", 60)))
    found = site().scrape(page).series("accel_temperature_celsius", without=("job", "instance", "vendor", "device"))
    assert found == {"accel_temperature_celsius{host=a}": "40", "accel_temperature_celsius{host=b}": "60"}


def test_an_exporters_own_accel_series_cannot_displace_or_double_ours(site):
    page = gpus("a") + 'accel_temperature_celsius{device="0",uuid="GPU-1a",vendor="nvidia"} 1\n'
    assert site().scrape(page).values("temperature_celsius") == {"0": 50}


@pytest.mark.parametrize(
    "match", ['{host="n2"}', '{device="1"}', '{vendor!="nvidia"}', 'accel_allocated{job="k"}', '{rack=""}']
)
def test_leaving_out_hosts_early_changes_no_answer(site, match):
    fleet = site().scrape(gpus("a", "b"), rack="r7").scrape(Agent("n2", "ag", 0).page(0), "n2:1", "k")
    selector = parse_selector(match)
    expected = [
        each
        for each in samples(fleet.federate())
        if selector.matches_name(each[0]) and selector.matches_labels(each[1])
    ]
    assert sorted(map(repr, samples(fleet.federate(match)))) == sorted(map(repr, expected)) != []


ROWS = [
    'gpu="0"',
    'gpu="1"',
    'gpu="0",pod="p"',
    'gpu="1",nvlink="2"',
    *(f'gpu="0",GPU_I_ID="{n}",GPU_I_PROFILE="{size}g"' for n in "12" for size in "13"),
]


@given(st.lists(st.lists(st.sampled_from(ROWS), min_size=2, max_size=2, unique=True), min_size=3, max_size=3))
def test_reusing_another_layouts_columns_changes_nothing(families):
    fields = ("DEV_GPU_UTIL", "PROF_GR_ENGINE_ACTIVE", "DEV_NVLINK_REPLAY_TOTAL")
    page = "".join(
        f"DCGM_FI_{field}{{{row}}} 1\n" for field, rows in zip(fields, families, strict=True) for row in rows
    )
    known = Source().read(page).result.cache
    (afresh,) = finish(bind_profile(known.profile, known.binding.layout, "n1", names_workloads=False, reuse=False))
    assert known.hosts[0].columns == afresh.columns
