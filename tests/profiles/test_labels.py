"""`host`, `agent_id` and `pod` with no rules written."""

import pytest

from tests.support.exposition import labels_of, series
from tests.support.pipeline import Source, merged, served
from tests.support.shared import corpus_page, shared_files

EXPORTER_POD = {"pod": "exporter-1", "namespace": "monitoring", "container": "exporter"}
BY_FILE_NAME = {
    "dcgm-": "nvidia-dcgm",
    "graphcore-agent": "graphcore-exporter",
    "graphcore-controller": "graphcore-controller",
    "cambricon-openi": "cambricon-openi",
    "cambricon-mlu": "cambricon-mlu-exporter",
    "habana-": "intel-habana-exporter",
    "amd-": "amd",
    "ascend-": "huawei-ascend",
    "tpu-": "google-tpu",
    "neuron-": "aws-neuron",
}


def profile_of(page, config=""):
    profile = Source(config).read(page).result.cache.profile
    return profile and profile.name


@pytest.mark.parametrize("path", shared_files("corpus/exporters/*.prom"))
def test_each_real_page_is_recognised_as_its_own_dialect_only(path):
    expected = next((name for start, name in BY_FILE_NAME.items() if path.name.startswith(start)), None)
    assert profile_of(path.read_bytes()) == expected


def test_mlu_exporter_is_recognised_with_no_prefix_but_common_words_are_not_enough():
    assert profile_of(corpus_page("cambricon-mlu-exporter-2.0.22.reconstructed.prom").replace(b"\nmlu_", b"\n"))
    assert profile_of("temperature 1\nutilization 1\npower_usage 1\nmemory_used 1\n") == "cambricon-mlu-exporter"
    assert profile_of("temperature 1\nutilization 1\n") is None


def test_a_profile_can_be_named():
    assert series(served('custom{pod_name="p"} 1\n', "profile: nvidia-dcgm")) == {"custom{pod=p,pod_name=p}": "1"}


@pytest.mark.parametrize("name", ["cnmon_mlu_temp", "DCGM_FI_DEV_GPU_TEMP", "dcgm_gpu_temp"])
def test_the_vendors_spelling_is_copied_and_kept(name):
    (labels,) = labels_of(served(f'{name}{{pod_name="p",pod_namespace="n",container_name="c"}} 1\n'), name)
    assert labels.items() >= {"pod": "p", "namespace": "n", "container": "c", "pod_name": "p"}.items()


@pytest.mark.parametrize("honor", [False, True])
def test_the_exporters_own_pod_never_lands_on_a_device(honor):
    page = 'DCGM_FI_DEV_GPU_TEMP{gpu="0",pod="train",namespace="ml"} 1\nDCGM_FI_DEV_GPU_TEMP{gpu="1"} 2\n'
    source = Source(f"honor_labels: {honor}", labels=EXPORTER_POD).read(page)
    moved = "exporter_container=exporter,exporter_namespace=monitoring,exporter_pod=exporter-1"
    assert list(series(source.text())) == [
        f"DCGM_FI_DEV_GPU_TEMP{{{moved},gpu=0,namespace=ml,pod=train}}",
        f"DCGM_FI_DEV_GPU_TEMP{{{moved},gpu=1}}",
    ]
    assert labels_of(merged(source, match=["up"]), "up")[0]["pod"] == "exporter-1"


def test_other_exporters_keep_their_pod():
    assert labels_of(served("node_load1 1\n", labels=EXPORTER_POD), "node_load1")[0]["pod"] == "exporter-1"


def test_profile_none_adds_nothing():
    page = served('cnmon_mlu_temp{pod_name="p"} 1\n', "profile: none", labels={"pod": "e"})
    assert series(page, without=()) == {"cnmon_mlu_temp{instance=n1:9400,job=j,pod=e,pod_name=p}": "1"}


def test_an_inferred_host_yields_to_the_samples_own_but_not_to_hostname():
    page = 'DCGM_FI_A{Hostname="3f9c"} 1\nDCGM_FI_B{host="real"} 1\n'
    assert list(series(served(page), without=("job", "instance"))) == [
        "DCGM_FI_A{Hostname=3f9c,host=n1}",
        "DCGM_FI_B{host=real}",
    ]
    (labels,) = labels_of(served(page, labels={"host": "set"}), "DCGM_FI_B")
    assert (labels["host"], labels["exported_host"]) == ("set", "real")


def test_agent_id_comes_from_discovery_or_from_the_controllers_agent():
    assert list(series(served("ipu_attached 1\n", labels={"agent_id": "ag1"}))) == ["ipu_attached{agent_id=ag1}"]
    page = 'vipu_num_agents 1\ngrpc_agent_latency_hist_sum{agent="ag2"} 1\n'
    assert list(series(served(page))) == ["grpc_agent_latency_hist_sum{agent=ag2,agent_id=ag2}", "vipu_num_agents{}"]


def test_sample_rules_see_the_added_labels():
    rule = "metric_relabel_configs: [{source_labels: [host, pod], regex: 'n1;p', action: keep}]"
    assert list(series(served('cnmon_a{pod_name="p"} 1\ncnmon_a 2\n', rule)).values()) == ["1"]


def test_mlu_exporter_series_get_the_pod_that_alone_holds_their_card():
    page = """\
mlu_container{uuid="u0",vf="",pod="solo",namespace="ml",container="c"} 1
mlu_container{uuid="u1",vf="",pod="one"} 1
mlu_container{uuid="u1",vf="",pod="two"} 1
mlu_container{uuid="u2",vf="1",pod="sliced"} 1
mlu_utilization{uuid="u0"} 1
mlu_utilization{uuid="u1"} 1
mlu_utilization{uuid="u2",vf=""} 1
mlu_utilization{uuid="u2",vf="1"} 1
mlu_utilization{uuid="u3"} 1
"""
    found = labels_of(served(page), "mlu_utilization")
    assert [labels.get("pod") for labels in found] == ["solo", None, None, "sliced", None]
    assert (found[0]["namespace"], found[0]["container"]) == ("ml", "c")


@pytest.mark.parametrize(("page", "config"), [("accel_device_state 1\n", ""), ("", "profile: federator")])
def test_another_federators_page_gets_no_inferred_labels(page, config):
    text = served(page + 'cnmon_mlu_temp{pod_name="p"} 1\n', config)
    assert labels_of(text, "cnmon_mlu_temp") == [{"instance": "n1:9400", "job": "j", "pod_name": "p"}]
