"""Plays the story of story_0_2.py to the release, and keeps what it stored. record.py says how to run it."""

import json
import shutil
import time

from tests.release import story_0_1, story_0_2
from tests.release.clock import Clock
from tests.release.harness import eventually, only
from tests.release.receiver import receiving
from tests.release.story_0_2 import FAULTY, HEALTHY, JOBS, MENDED, REPORTS, SETTLED, STORED, UPGRADED, pages, updates

_STEP_SECONDS = 50  # after a longer skip, the release would count the time as unseen
_SENT_BEFORE_THE_STOP = 3  # requests


def _number(value):
    return {"set": value is not None, "infinite": False, "number": value or 0}


class _Play:
    def __init__(self, directory):
        self.directory, self.clock = directory, Clock(directory, time.time())
        self.stage, self.minute, self.served, self.jobs = HEALTHY, 0, pages(HEALTHY), {}
        self.list_jobs()
        (directory / "slurm-drains.json").write_text("{}")
        (directory / "slurm-updates.log").touch()

    def go_on(self, steps, stage=None):
        self.stage = self.stage if stage is None else stage
        for _ in range(steps):
            self.minute += 1
            self.served.update(pages(self.stage, self.minute))
            time.sleep(1.2)  # for one scrape
            self.clock.skip(_STEP_SECONDS)

    def list_jobs(self):
        (self.directory / "slurm-jobs.new").write_text(json.dumps(list(self.jobs.values()), indent=1) + "\n")
        (self.directory / "slurm-jobs.new").replace(self.directory / "slurm-jobs.json")

    def start_job(self, number, node, user, account):
        self.jobs[number] = {
            "job_id": number,
            "name": f"train-{user}",
            "user_name": user,
            "account": account,
            "partition": "train",
            "nodes": node,
            "gres_detail": ["gpu:4(IDX:0-3)"],
            "job_state": ["RUNNING"],
            "restart_cnt": 0,
            "array_job_id": _number(0),
            "array_task_id": _number(None),
            "start_time": _number(int(self.clock.now())),
            "end_time": _number(0),
        }
        self.list_jobs()

    def end_job(self, number, state):
        self.jobs[number] |= {"job_state": [state], "end_time": _number(int(self.clock.now()))}
        self.list_jobs()

    def await_update(self, line):
        """A skip looks like an overload to the release, which then waits for 30 calm seconds before it acts."""
        eventually(lambda: only([{"line": each} for each in updates(self.directory)], line=line))


def _tell(play, service):
    def ask(*arguments):
        result = service.command(*arguments)
        assert result.returncode == 0, result

    service.push(story_0_1.gaudi("gaudi-01", story_0_1.HEALTHY))
    play.go_on(2)
    play.start_job(101, "gpu-01", "ada", "physics")
    play.start_job(102, "gpu-02", "grace", "biology")
    play.go_on(6)
    play.end_job(102, "COMPLETED")
    ask("maintenance", "start", "--host", "gpu-03", "--for", "100y", "--reason", "new PDUs", "--author", "edsger")
    play.go_on(3)

    service.push(story_0_1.gaudi("gaudi-01", story_0_1.FAULTY))
    play.go_on(1, FAULTY)
    service.finding("gpu-01", "error_code")
    play.end_job(101, "FAILED")
    play.await_update("gpu-01 DRAIN")
    play.await_update("gpu-02 DRAIN")
    play.go_on(3)

    play.go_on(2, MENDED)
    ask("clear", "--host", "gpu-02", "--device", "1", "--note", "reseated")
    play.await_update("gpu-02 UNDRAIN")
    # By then gpu-04 has departed, and the first two jobs have become history. The later jobs have not.
    play.go_on(24)
    play.start_job(103, "gpu-05", "ada", "physics")
    play.go_on(4)
    play.go_on(1, SETTLED)
    service.finding("gpu-05", "error_code")
    play.end_job(103, "FAILED")
    play.go_on(2)
    play.start_job(104, "gpu-05", "grace", "biology")
    play.go_on(3)
    time.sleep(2)


def _answers(service):
    events = service.events()
    opened = [each for each in events if each["event"] == "opened" and each.get("card")]
    charts = {each["id"]: story_0_2.chart(service, each["card"], each["time"]) for each in opened}
    return {
        "hosts": service.json("/api/v1/fleet", links="true")["hosts"],
        "events": events,
        "jobs": {job: only(service.json("/api/v1/jobs", job=job)["jobs"]) for job in JOBS},
        "maintenance": service.json("/api/v1/maintenance")["maintenance"],
        "reports": {name: service.json(f"/api/v1/report/{name}") for name in REPORTS},
        "charts": {event: chart for event, chart in charts.items() if chart},
    }


def _await_taken(receiver):
    def check():
        assert not receiver.allowance

    eventually(check)
    time.sleep(1)  # for the release to mark them as sent


def record(directory):
    """Copies the data to stored/0.2.0, and returns what the release said of it."""
    (first := directory / "first").mkdir()
    play = _Play(first)
    with receiving(0) as receiver, story_0_2.watching(first, play.served, receiver, play.clock) as service:
        _tell(play, service)
        receiver.allowance = _SENT_BEFORE_THE_STOP
        _await_taken(receiver)
        said = _answers(service)
    stopped = play.clock.now()
    play.jobs = {104: play.jobs[104]}  # Slurm soon forgets a job that has ended
    play.list_jobs()
    shutil.copytree(first / "data", STORED / "data")
    for name in ("slurm-jobs.json", "slurm-drains.json"):
        shutil.copy(first / name, STORED)

    # What the queue holds is what the release itself delivers from a copy of it.
    second = story_0_2.restore(directory / "second")
    with receiving() as later, story_0_2.watching(second, pages(UPGRADED), later, Clock(second, stopped + 3600)):
        later.await_newer_than(stopped * 1000)
    queue = {"sent": receiver.until(stopped * 1000), "unsent": later.until(stopped * 1000)}
    return {"stopped": stopped, **said, "queue": queue}
