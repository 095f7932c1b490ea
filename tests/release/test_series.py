"""Released series keep their names, labels, types and values. Each may gain labels, and new ones may appear."""

import pytest

from tests.release.answers import NUMBER, missing, recorded
from tests.release.harness import HERE, eventually, fits, only, samples, types
from tests.release.mixed_fleet import STEADY

SERIES = samples((HERE / "recorded/series.prom").read_text())
VARYING = ("scrape_duration_seconds", "scrape_series_added")


@pytest.mark.parametrize("host", sorted({each["host"] for each in SERIES}))
def test_a_host_has_its_series(mixed, host):
    old = [each | {"__value__": NUMBER} if each["__name__"] in VARYING else each for each in SERIES]

    def check():
        served = mixed.series(f'{{host="{host}"}}')
        assert not missing([each for each in old if each["host"] == host], served)

    eventually(check)


def test_a_device_has_one_state_and_one_value_for_a_reading(mixed):
    """A new label must not split a series, or every sum over it would change."""
    single = ("accel_device_state", "accel_device_info", "accel_temperature_celsius", "accel_power_watts")
    single += ("accel_utilization_ratio", "accel_memory_used_bytes", "accel_allocated", "accel_host_devices")

    def check():
        served = mixed.series(*STEADY)
        for old in SERIES:
            if old["__name__"] in single:
                only(served, __name__=old["__name__"], host=old["host"], device=old.get("device"))

    eventually(check)


@pytest.mark.parametrize(
    "selector",
    [
        'accel_utilization_ratio{host="dcgm-3",device="1"}',  # 8896% is impossible
        'accel_temperature_celsius{host="ipum"}',  # an IPU has no sensor
        'accel_allocated{host="habana"}',  # it has never named a workload
        'accel_temperature_celsius{host="lost",device="1"}',
        'accel_temperature_celsius{host="down"}',
        'accel_finding{rack="healthy",severity=~"warning|critical"}',
    ],
)
def test_what_is_not_known_is_absent(mixed, selector):
    assert mixed.series(selector) == []


def test_families_keep_their_types(mixed):
    def check():
        assert not missing(recorded("metrics")["types"], types(mixed.text("/federate") + mixed.text("/metrics")))

    eventually(check)


def test_federators_own_metrics_keep_their_labels(mixed):
    def check():
        served = samples(mixed.text("/metrics"))
        for name, labels in recorded("metrics")["labels"].items():
            assert any(each["__name__"] == name and each.keys() >= set(labels) for each in served), name

    eventually(check)


@pytest.mark.parametrize(
    ("name", "labels", "value"),
    [
        ("federator_ready", {}, 1),
        ("federator_config_up", {}, 1),
        ("federator_inventory_up", {}, 1),
        ("federator_file_sd_up", {}, 1),
        ("federator_discovery_source_up", {"scrape_job": "accelerators"}, 1),
        ("federator_targets", {"scrape_job": "accelerators", "health": "down"}, 1),
        ("federator_targets", {"scrape_job": "accelerators", "health": "up"}, 31),
        ("federator_impossible_readings", {"scrape_job": "accelerators", "reading": "utilization"}, 1),
        ("federator_blind_devices", {"check": "overheating", "vendor": "graphcore"}, 1),
    ],
)
def test_federators_own_metrics_keep_their_meaning(mixed, name, labels, value):
    def check():
        served = [each for each in samples(mixed.text("/metrics")) if fits(each, __name__=name, **labels)]
        assert [each["__value__"] for each in served] == [value]

    eventually(check)
