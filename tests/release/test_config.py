"""Released config keys are still taken, and the settings of findings still act."""

import shutil

import pytest

from tests.release.harness import HERE, command, outputs


@pytest.fixture
def configs(tmp_path):
    return shutil.copytree(HERE / "configs", tmp_path / "configs")


def test_configs_with_every_released_key_are_valid(configs):
    checks = [["check", "every-key.yml"], ["check", "remote-write.yml", "--enable-remote-write"]]
    assert all(outputs(checks, configs))


def test_a_misspelt_key_is_refused_with_its_file_and_line(configs):
    (configs / "included-jobs.yml").write_text("scrape_configs:\n  - job_name: a\n    scrape_timout: 1s\n")
    result = command("check", "every-key.yml", cwd=configs)
    assert result.returncode == 2
    assert "included-jobs.yml:3" in result.stderr


def test_a_job_that_only_jobs_leaves_out_is_not_checked(configs):
    (configs / "included-jobs.yml").write_text("scrape_configs:\n  - job_name: a\n    ec2_sd_configs: [{}]\n")
    assert command("check", "every-key.yml", "--only-jobs", "plain|token", cwd=configs).returncode == 0


@pytest.mark.parametrize(("host", "kind"), [("hot", "overheating"), ("spike", "power_over_limit")])
def test_an_override_acts_on_the_device_that_it_matches(mixed, host, kind):
    """Both cards of the host read the same, and one has a threshold of its own."""
    assert [each["device"] for each in mixed.findings(host, finding=kind)] == ["0"]
