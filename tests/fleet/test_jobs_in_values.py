"""An exporter that gives a job's id as a value can change jobs with no change to its labels."""

from tests.support.exposition import labels_of
from tests.support.site import case


def test_the_next_job_is_seen_when_only_a_value_changes(site):
    fleet = site()
    for job in ("4711", "4712"):
        fleet.keep(20, case("jobstats-exporter.prom").replace("4711", job))
        assert [each["hpc_job"] for each in labels_of(fleet.federate(), "accel_workload_info")] == [job, job]
