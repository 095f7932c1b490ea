"""A page that repeats a series: one row is served, and the checks see the worst."""

import pytest

from federator.inputs import pages
from tests.profiles.bound import Bound
from tests.support.pipeline import Source
from tests.support.site import gpus

SXID = "DCGM_FI_DEV_NVSWITCH_FATAL_ERRORS"
FATAL, HARMLESS, BLANK = 12020, 22013, 2147483634


def board(*codes):
    """From 4.6.0, dcgm-exporter gives every switch the same label."""
    return gpus("a") + "".join(f'{SXID}{{nvswitch="nvswitch0"}} {code}\n' for code in codes)


def served(fleet, name):
    return [line.split()[1] for line in fleet.federate(name).splitlines() if line.startswith(name)]


@pytest.mark.parametrize(
    "codes", [(FATAL, 0, 0, 0), (0, FATAL, 0, 0), (0, 0, 0, FATAL), (HARMLESS, 0, FATAL, 0), (BLANK, FATAL, 0, 0)]
)
@pytest.mark.parametrize("warm", [False, True], ids=["first page", "same layout"])
def test_a_fatal_error_is_found_on_any_of_four_switches(site, codes, warm):
    fleet = site()
    if warm:
        assert fleet.scrape(board(0, 0, 0, 0)).wait(10).open() == []
    assert f"SXID {FATAL}" in fleet.scrape(board(*codes)).finding()["evidence"]
    assert served(fleet, SXID) == [str(codes[0])]


def test_a_harmless_code_on_a_duplicate_row_is_no_finding(site):
    assert site().scrape(board(0, HARMLESS, BLANK, 0)).open() == []


@pytest.mark.parametrize(
    ("row", "good", "bad", "reading", "expected"),
    [
        ('gpu_health{gpu_id="0"}', 1, 0, "disabled", {"0": 1}),
        ('DCGM_FI_DEV_ECC_DBE_VOL_TOTAL{gpu="0"}', 0, 2, "ecc_uncorrectable", {"0": 2}),
        ('DCGM_FI_DEV_PCIE_LINK_WIDTH{gpu="0"}', 16, 8, "pcie_width", {"0": 8}),
        ('DCGM_FI_DEV_NVLINK_GET_STATE{gpu="0",nvlink="3"}', 1, 0, "link_up", {"0 nvlink3": 0}),
        ('node_infiniband_state_id{device="mlx5_0",port="1"}', 4, 1, "link_up", {"mlx5_0/1": 0}),
    ],
)
def test_the_worst_row_counts_wherever_it_stands(row, good, bad, reading, expected):
    rest = {"gpu": 'gpu_edge_temperature{gpu_id="0"} 40\n', "nod": "node_boot_time_seconds 1700000000\n"}
    for values in [(good, bad), (bad, good), (good, bad, good)]:
        page = rest.get(row[:3], "") + "".join(f"{row} {value}\n" for value in values)
        assert Bound(page + gpus("a") * row.startswith("DCGM"))[reading] == expected


def test_a_duplicate_does_not_shift_other_readings_or_add_to_a_sum():
    used = 'DCGM_FI_DEV_FB_USED_BYTES{{gpu="0",GPU_I_ID="{}"}} {}\n'.format
    heat = 'DCGM_FI_DEV_GPU_TEMP{{gpu="{}"}} {}\n'.format
    page = Bound(heat(0, 40) + used(1, 100) + heat(0, 41) + used(1, 100) + heat(1, 50) + used(2, 30))
    assert (page["temperature"], page["memory_used"]) == ({"0": 41, "1": 50}, {"0": 130})


def test_a_duplicate_that_joins_a_large_page_is_read():
    filler = "".join(f'filler{{n="{n}",pad="{"x" * 40}"}} 1\n' for n in range(5000))
    source = Source().read(filler + board(0)).read(filler + board(0, FATAL))
    [bound] = source.result.cache.hosts
    assert source.parsed_in_part
    assert bound.read(source.result.snapshot.all_values)["switch_fatal_error"] == [FATAL]


@pytest.mark.parametrize(("page", "kept"), [(board(0, 0), True), (board(0), False), ("a 1\na 2\n", False)])
def test_values_are_cut_out_twice_only_where_a_profile_reads_duplicates(page, kept):
    snapshot = Source().read(page).read(page).result.snapshot
    assert (snapshot.all_values is not snapshot.values) == kept


def pushed(stamp, *codes):
    """As Telegraf's prometheus input passes the page on."""
    switches = "".join(f"{SXID},nvswitch=nvswitch0 gauge={code} {stamp}\n" for code in codes)
    return f"DCGM_FI_DEV_GPU_TEMP,gpu=0 gauge=40 {stamp}\n{switches}"


@pytest.mark.parametrize("large", [1, 1000])
def test_a_fatal_error_is_found_behind_telegraf(site, monkeypatch, large):
    monkeypatch.setattr(pages, "_LARGE_PUSH", large)
    fleet = site().push(pushed(100, 0, 0, 0, 0)).wait(10)
    assert fleet.open() == []
    assert f"SXID {FATAL}" in fleet.push(pushed(110, 0, FATAL, 0, 0)).finding()["evidence"]
    assert served(fleet, SXID + "_gauge") == ["0"]


def test_a_pushed_duplicate_lasts_until_the_field_has_a_newer_value(site):
    def heat(*points):
        fleet.push("".join(f"DCGM_FI_DEV_GPU_TEMP,gpu=0 gauge={each}\n" for each in points))
        return served(fleet, "DCGM_FI_DEV_GPU_TEMP_gauge") + served(fleet, "accel_temperature_celsius")

    fleet = site()
    assert heat("70 100", "40 100") == ["40", "70"]
    assert heat("90 99") == ["40", "70"]
    assert heat("45 110") == ["45", "45"]
    assert heat("80", "50") == ["50", "50"]  # with no timestamps, the second is simply the later one


ROWS = {
    "duplicates": ("", ""),
    "slices": (',GPU_I_ID="1"', ',GPU_I_ID="2"'),
    "card and slice": ("", ',GPU_I_ID="1"'),
    "card and pod": ("", ',pod="p"'),
}


def two_rows(field, labels, values):
    name, _, own = field.partition(" ")
    rows = zip(labels, values, strict=True)
    return gpus("a") + "".join(f'DCGM_{name}{{gpu="0",UUID="GPU-1a"{own}{more}}} {value}\n' for more, value in rows)


@pytest.mark.parametrize("labels", ROWS.values(), ids=ROWS)
@pytest.mark.parametrize(
    ("field", "values", "reading", "expected"),
    [
        ("FI_DEV_XID_ERRORS", (79, 94), "error_code", 79),
        ("FI_DEV_XID_ERRORS", (121, 0), "error_code", 121),
        ("FI_DEV_XID_ERRORS", (48, 171), "error_code", 48),  # 171 only follows
        ("FI_DEV_XID_ERRORS", (94, 96), "error_code", 94),  # the card's fault, beside the job's
        ("FI_DEV_XID_ERRORS", (79, 999), "error_code", 79),
        ("FI_DEV_XID_ERRORS", (79, BLANK), "error_code", 79),
        ("FI_DEV_XID_ERRORS", (BLANK, BLANK), "error_code", None),
        ("FI_DEV_GPU_RECOVERY_ACTION", (2, 4), "recovery_action", 2),
        ("FI_DEV_CLOCKS_EVENT_REASONS", (0x40, 0x100), "clock_events", 0x140),
        ("FI_DEV_FABRIC_MANAGER_STATUS", (1, 3), "fabric_status", 1),
        ("FI_DEV_ROW_REMAP_FAILED", (0, 1), "remap_failed", 1),
        ('FI_DEV_NVLINK_GET_STATE ,nvlink="3"', (0, 2), "link_up", 0),
        ('EXP_GPU_HEALTH_STATUS ,health_watch="MEM"', (10, 20), "health_watch", 2),
    ],
)
def test_a_code_state_or_mask_is_judged_by_its_meaning(field, values, reading, expected, labels):
    if reading == "link_up" and "GPU_I_ID" in "".join(labels):
        expected = None  # MIG turns the links off
    for order in (values, values[::-1]):
        assert list(Bound(two_rows(field, labels, order))[reading].values()) == [expected] * (expected is not None)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("way", ["scraped", "pushed", "pushed slices", "pushed with an identity"])
@pytest.mark.parametrize("codes", [(79, 94), (79, 121), (48, 63), (79, 0)])
def test_the_gravest_code_is_a_critical_finding(site, codes, way, step):
    fleet, card = site(), "gpu=0,UUID=GPU-1a"
    for second, values in enumerate([(0, 0), codes[::step], codes[::step]], 1):
        if way == "scraped":
            fleet.scrape(two_rows("FI_DEV_XID_ERRORS", ("", ""), values))
        elif way == "pushed":
            fields = ["DCGM_FI_DEV_GPU_TEMP=50", *(f"DCGM_FI_DEV_XID_ERRORS={each}" for each in values)]
            fleet.push("".join(f"prometheus,{card} {each} {second}\n" for each in fields))
        else:
            tags = (",GPU_I_ID=1", ",GPU_I_ID=2") if way == "pushed slices" else ("", "")
            rows = (f"DCGM_FI_DEV_XID_ERRORS,{card}{tag} gauge={each}" for tag, each in zip(tags, values, strict=True))
            fleet.push("".join(f"{row} {second}\n" for row in (f"DCGM_FI_DEV_GPU_TEMP,{card} gauge=50", *rows)))
        fleet.wait(10)
    assert [each["code"] for each in fleet.open() if each["severity"] == "critical"] == [str(codes[0])]
