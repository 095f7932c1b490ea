"""Device hours by who held them."""

from dataclasses import replace

from federator.model.findings import Finding
from federator.model.identity import HostKey
from federator.model.jobs import JobRecord, Usage
from federator.reports.period import Period
from federator.reports.usage import JOBS_LISTED, usage
from federator.steps import finish

HOUR = 3600


def job(name, start, end, allocated, busy, idle, **owners):
    use = Usage(allocated * HOUR, busy * HOUR, idle * HOUR, 0.9 * busy * HOUR, energy_joules=busy * 1.8e6)
    return JobRecord(
        name, name, name, name, "slurm", start * HOUR, end and end * HOUR, usage=use, counted_until=10 * HOUR, **owners
    )


JOBS = [
    job("a", 1, 5, 32, 24, 4, user="u1", account="research"),
    job("b", 6, None, 8, 0, 8, user="u2", account="research"),
    job("c", 8, 9, 1, 1, 0, namespace="ml"),
]


def report(jobs, since=0, until=10):
    return finish(usage(jobs, Period(since * HOUR, until * HOUR)))


def test_each_table_adds_up_to_all_that_was_held():
    tables = report(JOBS)
    assert [(row["user"], row["allocated_hours"]) for row in tables["user"]] == [("u1", 32), ("u2", 8), ("", 1)]
    assert [(row["namespace"], row["jobs"]) for row in tables["namespace"]] == [("", 2), ("ml", 1)]
    assert list(tables["account"][0].values()) == ["research", 2, 40, 24, 12, 4, 0.6, 12, 0, 0]


def test_a_job_that_began_before_the_period_counts_by_its_share():
    assert [(row["user"], row["allocated_hours"]) for row in report(JOBS, 4)["user"]] == [("u1", 8), ("u2", 8), ("", 1)]
    assert [(row["user"], row["idle_hours"]) for row in report(JOBS, 9)["user"]] == [("u2", 2)]


def test_the_most_wasteful_jobs_come_first():
    assert [(row["job"], row["idle_hours"]) for row in report(JOBS)["job"]] == [("b", 8), ("a", 4)]
    many = report([job(str(idle), 1, 2, 50, 0, idle) for idle in range(50)])["job"]
    assert (len(many), many[0]["job"]) == (JOBS_LISTED, "49")


def test_a_job_that_ends_after_the_period_counts_by_its_share():
    assert [(row["user"], row["allocated_hours"]) for row in report(JOBS, 0, 2)["user"]] == [("u1", 8)]


def test_a_job_that_hardware_killed_counts_in_the_period_of_its_end():
    fault = Finding(
        "f", "device_lost", "critical", "reboot_host", "is lost", "", "", HostKey("n1", "x"), 5 * HOUR, 5 * HOUR
    )
    killed = [
        replace(JOBS[0], state="FAILED", findings=(fault,)),
        replace(JOBS[0], state="COMPLETED", findings=(fault,)),
    ]
    rows = [report(killed, 0, until)["user"][0] for until in (10, 4)]
    assert [(row["killed_by_hardware"], row["killed_hours"]) for row in rows] == [(1, 32), (0, 0)]
