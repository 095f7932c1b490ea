"""Each exporter's own ways of naming and counting devices."""

import pytest

from tests.profiles.bound import Bound, case
from tests.support.pipeline import Source
from tests.support.shared import shared

MIB = 2**20


@pytest.mark.parametrize("name", ["amd-partitions.1.prom", "amd-partitions.2.prom"])
def test_amds_partitions_are_one_card_with_its_true_memory(name):
    page = Bound(case(name))
    assert [(each.index_label, each.serial) for each in page.devices] == [("0", "SERIAL-A"), ("1", "SERIAL-B")]
    assert page["memory_total"] == {"0": 196592 * MIB, "1": 196592 * MIB}


@pytest.mark.parametrize("serials", [("A1", "B1"), ("", ""), ("0", "0"), ("same", "same")])
def test_partitions_find_their_card_whatever_its_serial(serials):
    page = Bound(
        "".join(
            f'gpu_used_vram{{gpu_id="{n}",gpu_partition_id="{n % 8}",serial_number="{serials[n // 8]}",gpu_uuid="u{n}",'
            f'job_id="{7 if n == 11 else ""}",job_user="ada"}} {100 - n}\n'
            for n in range(16)
        )
    )
    assert page["memory_used"] == {"0": 100 * MIB, "8": 92 * MIB}
    assert [(each.uuid, [(w.hpc_job, w.slice, w.user) for w in each.workloads]) for each in page.devices] == [
        ("", []),
        ("", [("7", "3", "ada")]),
    ]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (case("amd-matrix-bound.1.prom"), {"0": 0.85}),
        ('gpu_gfx_activity{gpu_id="0"} 99\ngpu_prof_sm_active{gpu_id="0"} 0\n', {}),
        (
            "".join(
                f'npu_chip_info_{x}utilization{{id="0"}} {n}\n' for x, n in (("", 99), ("vector_", 5), ("cube_", 50))
            ),
            {"0": 0.5},
        ),
        ('npu_chip_info_utilization{id="0"} 99\nnpu_chip_info_vector_utilization{id="0"} 5\n', {}),
    ],
    ids=range(4),
)
def test_busy_matrix_units_count_as_activity_and_vector_units_alone_say_nothing(page, expected):
    assert Bound(page)["sm_active"] == expected


def test_a_radeon_has_only_its_average_power():
    assert Bound(case("amd-average-power.prom"))["power"] == {"0": 30}


def test_tpu_chips_stay_and_are_free_when_the_job_ends(site):
    fleet = site().scrape(case("tpu-job-ends.1.prom")).keep(120, case("tpu-job-ends.2.prom"))
    assert (fleet.totals()["free"], fleet.findings()) == (4, [])


def test_two_numberings_of_tpu_chips_are_paired_or_the_reason_is_given():
    page = Bound(case("tpu-other-ids.prom"))
    assert (page["utilization"], page["tensor_active"]) == ({"1000-0": 1, "1000-1": 1}, {"1000-0": 0.3, "1000-1": 0.4})
    uneven = Bound(case("tpu-other-ids.prom").replace("1000-17", "1000-16"))
    assert (uneven["utilization"], len(uneven.devices)) == ({}, 2)
    assert "cannot be paired" in uneven.warnings[0]


def test_a_two_chip_cards_power_counts_once():
    assert Bound(case("ascend-duo-power.prom"))["power"] == {"0": 30, "1": 30}
    apart = case("ascend-duo-power.prom").replace("0000:01", "0000:02", 1)
    assert Bound(apart)["power"] == {"0": 60, "1": 60}


@pytest.mark.parametrize("spelling", ["link_status_0_4{", 'link_status{udie="0",port="4",'])
def test_ascend_950_links(spelling):
    assert Bound(case("ascend-950-link.2.prom").replace("link_status_0_4{", spelling))["link_up"] == {"0 ub0_4": 0}


def test_a_failed_read_of_a_counter_is_not_a_zero():
    reads = [Bound(case(f"habana-failed-read.{n}.prom"))["link_corrected_errors"] for n in (1, 2, 3)]
    assert reads == [{"0 pcie": 7}, {}, {"0 pcie": 7}]


def test_dcgms_newer_name_for_the_serial():
    assert Bound(case("dcgm-board-serial.prom")).devices[0].serial == "1650123456789"


def test_a_utilisation_ratio_is_served_only_where_its_unit_can_be_told():
    page = case("dcgm-util-ratio-as-percent.prom")
    assert Bound(page)["utilization"] == {"1": 0.87}
    assert Bound(page.replace(" 87", " 0.5"))["utilization"] == {"1": 0.5}
    assert Bound(page + 'DCGM_FI_DEV_SM_CLOCK_HERTZ{gpu="0",UUID="GPU-a1"} 1e9\n')["utilization"]["0"] == 1


@pytest.mark.parametrize("name", ["dcgm-via-telegraf.lp", "dcgm-via-telegraf-v2.lp"])
def test_dcgm_through_telegraf(name):
    page = Bound(case(name))
    assert (page.devices[0].model, page["temperature"], page["power"]) == ("NVIDIA L4", {"0": 45}, {"0": 30})
    assert page["remap_failed"] == ({} if "v2" in name else {"0": 1})


def test_a_pushed_xid_replaces_the_last_one(site):
    line = "DCGM_FI_DEV_XID_ERRORS,gpu=0,host=n1,err_code={0} gauge={0}"
    assert site().push(line.format(79)).push(line.format(13)).values("error_code") == {"0": 13}


def test_nvidia_gpu_exporter_joins_its_rows_by_uuid():
    page = Bound(case("nvidia-smi-exporter.prom"))
    assert page.devices[0][:2] == ("0", "GPU-00000000-aaaa")
    assert (page["temperature"], page["power"], page["recovery_action"]) == ({"0": 45}, {"0": 80}, {"0": 1})
    assert Bound(case("nvidia-smi-exporter.prom").replace('index="0",', ""))["power"] == {"00000000-aaaa": 80}


def test_a_real_page_of_nvidia_gpu_exporter():
    page = Bound(shared("corpus/more-exporters/nvidia-gpu-exporter-h100.prom").read_bytes())
    expected = {"power": 631.95, "power_limit": 700, "memory_temperature": 54, "pcie_speed": 32, "clock_events": 0}
    assert {name: page[name]["0"] for name in expected} == expected
    assert [(each.serial, each.firmware) for each in page.devices] == [("", "96.00.A5.00.01")]


def test_nvidia_smi_through_telegraf(site):
    line = (
        'nvidia_smi,host=n1,index=0,uuid=GPU-a1,pstate={} temperature_gpu={}i,remapped_rows_pending="Yes",serial="77"\n'
    )
    slice_of_another = "nvidia_smi_mig,host=n1,index=0,uuid=GPU-b1,name=Other memory_fb_used=5i\n"
    page = Bound(slice_of_another + line.format("P0", 80))
    assert ([each[:5] for each in page.devices], page["remap_pending"]) == ([("0", "GPU-a1", "77", "", "")], {"0": 1})
    assert site().push(line.format("P0", 80)).push(line.format("P8", 35)).values("temperature_celsius") == {"0": 35}


def test_telegrafs_own_example_of_nvidia_smi():
    page = Bound(shared("corpus/more-exporters/telegraf-nvidia-smi.lp").read_bytes())
    assert (page["temperature"], page["memory_used"]["0"]) == ({"0": 53, "1": 50, "2": 58}, 549 * MIB)


def test_neuron_cores_count_towards_their_device_only_where_that_is_known():
    page = "".join(
        f'hardware_ecc_events_total{{neuron_device_index="{n}",event_type="mem_ecc_corrected"}} 0\n' for n in "01"
    )
    page += "".join(f'neuroncore_utilization_ratio{{neuroncore="{n}"}} 0.{n + 1}\n' for n in range(4))
    assert Bound(page)["utilization"] == {}
    assert Bound(page + 'neuron_hardware_info{neuroncore_per_device_count="2"} 1\n')["utilization"] == {
        "0": 0.2,
        "1": 0.4,
    }


@pytest.mark.parametrize("nothing", ["GPU-00000000-0000-0000-0000-000000000000", "0000:00:00.0", "[N/A]", "<<<NULL>>>"])
@pytest.mark.parametrize(
    "row",
    [
        'DCGM_FI_DEV_GPU_TEMP{gpu="#",UUID="@",DCGM_FI_DEV_SERIAL="@",pci_bus_id="@"} 40\n',
        'npu_chip_info_temperature{id="#",vdie_id="@",serial_number="@",pcie_bus_info="@"} 40\n',
        'nvidia_smi_gpu_info{index="#",uuid="@",serial="@",pci_bus_id="@"} 1\n',
    ],
    ids=range(3),
)
def test_a_placeholder_is_no_identity(row, nothing):
    page = Bound("".join(row.replace("#", n).replace("@", nothing) for n in "01"))
    assert [each[:4] for each in page.devices] == [("0", "", "", ""), ("1", "", "", "")]


NODE = "node_boot_time_seconds 1700000000\n" + "".join(
    f'node_infiniband_{name}{{device="mlx5_0",port="1"}} {value}\n'
    for name, value in {
        "state_id": 1,
        "rate_bytes_per_second": 5e10,
        "link_downed_total": 2,
        "symbol_error_total": 30,
        "link_error_recovery_total": 4,
        "local_link_integrity_errors_total": 5,
    }.items()
)


def test_node_exporter_gives_ports_and_the_boot_time_and_no_device():
    page = Bound(NODE)
    assert (page.profile.accompanies, page.devices, page["boot_time"]) == (True, (), {"": 1700000000})
    names = ("link_up", "link_speed", "link_downs", "link_corrected_errors", "link_uncorrected_errors")
    assert [page[name]["mlx5_0/1"] for name in names] == [0, 5e10, 2, 34, 5]


def test_node_exporters_raw_series_keep_their_labels():
    assert (
        'node_boot_time_seconds{host="n1",instance="n1:9400",job="j",pod="p"}'
        in Source(labels={"pod": "p"}).read(NODE).text()
    )


def test_a_page_with_node_exporters_metrics_too_is_still_the_accelerators():
    assert Bound(NODE + case("dcgm-board-serial.prom")).profile.name == "nvidia-dcgm"


@pytest.mark.parametrize(
    ("codes", "disabled"),
    [
        pytest.param([0x80E01809], 0, id="harmless"),
        pytest.param([0x80E01809, 0x80C98000, 0], 0, id="harmless and a warning"),
        pytest.param([0x80E01809, 0x80DE1801], 1, id="harmless and critical"),
        pytest.param([0x80E01809, 0x12345678], 1, id="harmless and unlisted"),
        pytest.param([0x8F180220], 1, id="a warning that bars new jobs"),
        pytest.param([0], 1, id="no code"),
        pytest.param([-1], 1, id="unreadable"),
        pytest.param([], 1, id="no row"),
    ],
)
def test_an_unhealthy_ascend_chip_is_disabled_unless_mild_codes_explain_it(codes, disabled):
    rows = ['npu_chip_info_health_status{id="0"} 0', 'npu_chip_info_health_status{id="1"} 0']
    rows += [f'npu_chip_info_error_code{f"_{n}" if n else ""}{{id="0"}} {code}' for n, code in enumerate(codes)]
    assert Bound("\n".join(rows) + "\n")["disabled"] == {"0": disabled, "1": 1}


@pytest.mark.parametrize("field", ["COUNT_EFFECTIVE_BER", "EFFECTIVE_BER_RAW", "COUNT_SYMBOL_BER", "SYMBOL_BER_RAW"])
@pytest.mark.parametrize(
    ("raw", "ratios"),
    [(0x108, [1e-8]), (0xA0D, [1e-12]), (0xFFF, [0]), (0, [0]), (-1, []), (0x1008, []), (9223372036854775794, [])],
)
def test_the_packed_bit_error_ratio_beats_the_rounded_one(field, raw, ratios):
    rounded = 'DCGM_FI_DEV_NVLINK_COUNT_EFFECTIVE_BER_FLOAT{gpu="0"} 0.000000\n'
    page = Bound(rounded + f'DCGM_FI_DEV_NVLINK_{field}{{gpu="0"}} {raw}\n')
    assert list(page["link_bit_error_ratio"].values()) == ratios


def jobs_on(page):
    return [[(each.hpc_job, each.slice) for each in device.workloads] for device in page.devices]


def test_jobstats_exporter_gives_devices_with_their_jobs():
    page = Bound(case("jobstats-exporter.prom"))
    assert ([each.uuid for each in page.devices], jobs_on(page)) == (["GPU-j-0", "GPU-j-1"], [[("4711", "")]] * 2)
    assert (page["power"]["0"], page["utilization"]["0"], page["memory_used"]["0"]) == (300, 0.95, 4e10)


@pytest.mark.parametrize(("value", "jobs"), [("1.2345678e+07", [("12345678", "")]), ("0", []), ("NaN", [])])
def test_a_job_id_in_a_value_is_a_whole_number(value, jobs):
    assert jobs_on(Bound(case("jobstats-exporter.prom").replace("4711", value)))[0] == jobs


@pytest.mark.parametrize(
    ("labels", "part"), [('ordinal="0",GPU_I_ID="3",jobid="7"', "3"), ('ordinal=""', "")], ids=["newer", "older"]
)
def test_a_jobstats_slice_belongs_to_its_card(labels, part):
    card, mig = 'minor_number="2",ordinal="0",name="A100",uuid="GPU-a"', 'minor_number="2",name="A100 MIG",uuid="MIG-b"'
    page = Bound(
        f"nvidia_gpu_num_devices 1\nnvidia_gpu_memory_total_bytes{{{card}}} 8e10\n"
        f"nvidia_gpu_memory_total_bytes{{{mig},{labels}}} 1e10\nnvidia_gpu_jobId{{{mig},{labels}}} 7\n"
    )
    assert ([each.uuid for each in page.devices], page["memory_total"]) == (["GPU-a"], {"0": 8e10})
    assert jobs_on(page) == [[("7", part)]]


@pytest.mark.parametrize(
    ("row", "own"),
    [
        ('gpu_gfx_activity{gpu_id="0"', "default-metrics-exporter-x7k2p"),
        ('DCGM_FI_DEV_GPU_UTIL{gpu="0"', "nvidia-dcgm-exporter-x7k2p"),
        ('npu_chip_info_utilization{id="0"', "npu-exporter-x7k2p"),
        ('habanalabs_utilization{id="0"', "metric-exporter-ds-x7k2p"),
    ],
)
def test_an_exporters_own_pod_is_no_workload(row, own):
    def workloads(labels):
        return [str(each) for each in Bound(f'{row},namespace="ops",container="c",{labels}}} 0\n').devices[0].workloads]

    assert workloads(f'pod="{own}"') == []
    assert workloads(f'pod="{own}",exported_pod="train-0",exported_namespace="ml"') == ["ml/train-0"]
    assert workloads('pod="model-exporter-x7k2p"') == ["ops/model-exporter-x7k2p"]


def test_a_workload_under_the_exporters_own_label_is_kept_beside_its_pod():
    page = Bound('npu_chip_info_utilization{id="0",pod="npu-exporter-x7k2p",pod_name="train-0"} 0\n')
    assert [each.pod for each in page.devices[0].workloads] == ["train-0"]
