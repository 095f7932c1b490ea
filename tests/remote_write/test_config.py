"""The `remote_write` section and its flag."""

import pytest

from federator.config.load import load_config
from federator.config.problems import ConfigError
from federator.formats.regex import Regex
from tests.support.commands import run
from tests.support.remote_write import section
from tests.support.service import one_job

URL = "url: 'http://127.0.0.1:1/write'"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "remote_write: --enable-remote-write needs this section"),
        ("remote_write: []", "needs this section"),
        (f"remote_write: {{{URL}}}", "remote_write: expected a list"),
        ("remote_write: [{name: a}]", "remote_write[0].url: it is required"),
        ("remote_write: [{url: 'store:9090'}]", "expected a URL"),
        (f"remote_write: [{{{URL}}}, {{{URL}}}]", "remote_write[1].url: an earlier entry has the same url"),
        *(
            (f"remote_write: [{{{URL}, {keys}}}]", expected)
            for keys, expected in {
                "sigv4: {region: a}": "sigv4: federator does not support it",
                "oauth2: {}": "oauth2: federator does not support it",
                "protobuf_message: io.prometheus.write.v2.Request": "protocol 1.0 only",
                "send_exemplars: true": "send_exemplars: federator keeps no exemplars",
                "headers: {Authorization: a}": "headers.Authorization: federator sets Authorization itself",
                "headers: {'a b': a}": "is not a header name",
                "headers: {X-Prometheus-Remote-Write-Version: 2}": "federator sets",
                "queue_config: {max_shard: 1}": "did you mean 'max_shards'",
                "queue_config: {max_disk_size: 0}": "give 64KB or more",
                "queue_config: {min_backoff: 1m}": "max_backoff: it is below min_backoff",
                "write_relabel_configs: [{action: hashmod}]": "the hashmod action needs it",
            }.items()
        ),
    ],
)
def test_a_fault_is_named_only_under_the_flag(tmp_path, text, expected):
    (path := tmp_path / "p.yml").write_text(text)
    assert load_config(path).remote_write == ()
    with pytest.raises(ConfigError) as error:
        load_config(path, remote_write=True)
    (problem,) = error.value.problems
    assert expected in str(problem)


def test_keys_with_no_effect_get_a_notice_and_a_missing_token_a_warning(tmp_path):
    entry = f"{URL}, send_exemplars: false, bearer_token_file: gone, queue_config: {{capacity: 9, min_shards: 2}}"
    (tmp_path / "p.yml").write_text(one_job("127.0.0.1:1") + section(entry))
    status, _, errors = run("check", "p.yml", "--enable-remote-write", cwd=tmp_path)
    notice, warning = errors.splitlines()
    assert (status, notice.rpartition(": ")[2]) == (0, "capacity, min_shards")
    assert "remote write to http://127.0.0.1:1/write: cannot read" in warning


def test_the_flag_needs_a_config():
    status, _, errors = run("run", "127.0.0.1:1", "--enable-remote-write")
    assert (status, "--enable-remote-write applies to a config" in errors) == (2, True)


def test_without_the_flag_the_notice_names_it(tmp_path):
    (path := tmp_path / "p.yml").write_text(one_job() + section(URL))
    assert "--enable-remote-write" in load_config(path).notices[0]


def test_a_file_that_is_not_yaml_is_not_also_blamed_for_what_it_lacks(tmp_path):
    (path := tmp_path / "p.yml").write_text("a:\n\tb: 1")
    with pytest.raises(ConfigError) as error:
        load_config(path, only_jobs=Regex("a"), remote_write=True)
    (problem,) = error.value.problems
    assert "not valid YAML" in problem.message
