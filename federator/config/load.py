"""Load a config file and check it as a whole."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from federator.config.actions import actions_section
from federator.config.check_files import read_checks
from federator.config.fields import Section
from federator.config.fleet import read_fleet
from federator.config.jobs import DEFAULT_INTERVAL, Config, Job, make_job, push_job
from federator.config.model import FileSdOutput, GlobalConfig, IncludedFile, InfluxConfig, MainFile, ScrapeConfig
from federator.config.problems import ConfigError, ConfigFile, Problem
from federator.config.profile import Profile
from federator.config.profile_files import all_readings, in_order, read_profiles
from federator.config.schedulers import KINDS, SchedulerTraits, with_scheduler_keys
from federator.formats.document import Key, format_key
from federator.formats.regex import Regex
from federator.formats.target_lists import discovered
from federator.formats.text import first_few, suggestion
from federator.formats.units import format_duration
from federator.relabel.targets import Refused, make_target
from federator.system.config_watch import digest_files
from federator.system.files import expand, near_misses

if TYPE_CHECKING:
    from federator.config.remote_write import RemoteWriteConfig

_FOR_EVER = 1e9


class _Entry(NamedTuple):
    """One item of `scrape_configs`, not yet checked."""

    data: object
    file: ConfigFile
    at: Key

    @property
    def name(self) -> str:
        name = self.data.get("job_name") if isinstance(self.data, dict) else None
        return name if isinstance(name, str) else ""

    def holds(self, problem: Problem) -> bool:
        return problem.key.startswith(format_key(self.at))


class _Placed(NamedTuple):
    job: Job
    file: ConfigFile
    at: Key


class RefusedJobsError(ConfigError):
    """Some of the faults are in jobs, so the config may still serve for its other jobs."""

    def __init__(self, problems: Iterable[Problem], files: Mapping[Path, int], sound: Sequence[str]) -> None:
        super().__init__(problems, files)
        self.sound = sound  # the names of the jobs with no fault


def load_config(path: Path, *, only_jobs: Regex | None = None, remote_write: bool = False) -> Config:
    """Raises ConfigError for the faults found. Jobs that `only_jobs` does not match are not checked."""
    digests = {path: digest_files(path)}  # taken first, so that a change during the load is seen later
    file = ConfigFile.read(path)
    readable = file.document.data is not None or not file.problems  # or all would seem to be missing too
    keys = with_scheduler_keys(MainFile, dict.fromkeys(KINDS, object))
    main = file.section(keys, file.document.data, ()) or keys()
    shared = file.section(GlobalConfig, main.global_, ("global",)) or GlobalConfig()
    if ("global", "scrape_interval") in file.failed:  # no timeout can be blamed for exceeding it
        shared = shared.model_copy(update={"scrape_interval": _FOR_EVER})
    files = [file, *_named_files(file, "profile_files", main.profile_files, digests)]
    profiles = in_order(read_profiles(files[1:]))
    named = (name for name in KINDS if getattr(main, name) is not None)
    sections = {name: file.section(KINDS[name].settings, getattr(main, name) or None, (name,)) for name in named}
    schedulers = {name: own for name, own in sections.items() if own}
    actions = None if main.actions is None else file.section(actions_section(), main.actions or None, ("actions",))
    entries = list(_entries(file, main))
    for other in _named_files(file, "scrape_config_files", main.scrape_config_files, digests):
        files.append(other)
        data = other.document.data
        entries += _entries(other, other.section(IncludedFile, data, ()) or IncludedFile())
    chosen = _choose(entries, only_jobs)
    placed = list(_jobs(chosen, shared, profiles, schedulers.get("slurm")))

    _check_timeout(file, ("global",), shared.scrape_timeout, shared.scrape_interval or DEFAULT_INTERVAL)
    for job, where, at in placed:
        if (*at, "scrape_interval") not in where.failed:
            _check_timeout(where, at, job.targets.timeout, job.targets.interval)
    influx = None if main.influx is None else file.section(InfluxConfig, main.influx or None, ("influx",))
    pushes = push_job(influx, shared.external_labels, profiles) if influx else None
    _check_names([*placed, *([_Placed(pushes, file, ("influx",))] if pushes else [])], profiles)
    check_files = _named_files(file, "check_files", main.check_files, digests)
    files += check_files
    checks = read_checks(check_files, all_readings(profiles))
    fleet = read_fleet(file, main.fleet, checks, profiles, shared.external_labels)
    for each in placed:
        _check_static_targets(each)
    jobs = tuple(each.job for each in placed)
    outputs = tuple(_outputs(file, main, jobs))
    if readable and only_jobs and not chosen and not (pushes and only_jobs.match(pushes.name)):
        file.problems.append(_no_job_matches(file, only_jobs, entries))
    receivers: tuple[RemoteWriteConfig, ...] = ()
    if readable and remote_write:
        from federator.config.remote_write import read_remote_write

        receivers = tuple(read_remote_write(file))
        file.ignored.discard("remote_write")

    if problems := [problem for each in files for problem in each.problems]:
        sound = [entry.name for entry in chosen if not any(map(entry.holds, entry.file.problems))]
        raise RefusedJobsError(problems, digests, sound) if len(sound) < len(chosen) else ConfigError(problems, digests)
    notices = list(_notices(main, files))
    if left_out := len(entries) - len(chosen):
        notices.append(f"--only-jobs leaves out {left_out} of {len(entries)} jobs")
    if not jobs and not pushes:
        notices.append("there is nothing to scrape; add a job under scrape_configs")
    traits = {n: SchedulerTraits(KINDS[n], getattr(own, "refresh_interval", 0)) for n, own in schedulers.items()}
    fleet = replace(fleet, schedulers=traits, acted_in=frozenset(actions.schedulers if actions else ()))
    return Config(
        jobs,
        outputs,
        tuple(notices),
        shared.external_labels,
        profiles,
        pushes,
        fleet,
        digests,
        schedulers,
        receivers,
        actions,
        {each.path: each.size for each in files},
    )


def refuse_emptied_files(old: Config, new: Config) -> None:
    """Raise ConfigError if a file has become empty, as one is while it is saved in place or a template is rendered."""
    message = "it is empty, perhaps half written; write a comment in it if it should hold nothing"
    if emptied := [path for path, size in new.sizes.items() if not size and old.sizes.get(path)]:
        raise ConfigError([Problem(str(path), 0, "", message) for path in emptied], new.files)


def _notices(main: MainFile, files: Sequence[ConfigFile]) -> Iterator[str]:
    if ignored := sorted({key for each in files for key in each.ignored}):
        flag = " (run --enable-remote-write obeys remote_write)" if "remote_write" in ignored else ""
        yield f"ignored, as they cannot change what federator serves{flag}: {', '.join(ignored)}"
    for patterns in (main.scrape_config_files, main.profile_files, main.check_files):
        for pattern in patterns:
            near = near_misses(pattern, patterns, (each.name for each in expand(pattern.parent / "*")))
            yield from (f"{missed} is not read: {why}" for missed, why in near.items())


def _entries(file: ConfigFile, top: IncludedFile) -> Iterator[_Entry]:
    return (_Entry(data, file, ("scrape_configs", index)) for index, data in enumerate(top.scrape_configs))


def _choose(entries: Sequence[_Entry], only_jobs: Regex | None) -> list[_Entry]:
    chosen = []
    for entry in entries:
        if only_jobs is None or only_jobs.match(entry.name):
            chosen.append(entry)
        else:  # repeated keys were noted as the file was read
            entry.file.problems = [each for each in entry.file.problems if not entry.holds(each)]
    return chosen


def _no_job_matches(file: ConfigFile, only_jobs: Regex, entries: Sequence[_Entry]) -> Problem:
    names = first_few([entry.name for entry in entries if entry.name])
    remedy = f"it must match a whole name among {names}" if names else "there is none under scrape_configs"
    return Problem(str(file.path), 0, "", f"--only-jobs {only_jobs.pattern!r} matches no job; {remedy}")


def _jobs(
    entries: Iterable[_Entry], shared: GlobalConfig, profiles: Sequence[Profile], slurm: Section | None
) -> Iterator[_Placed]:
    for data, file, at in entries:
        if own := file.section(ScrapeConfig, data, at, stand_ins={"job_name": f"{file.path} {at[-1]}"}):
            yield _Placed(make_job(own.with_slurm(slurm), shared, profiles), file, at)


def _named_files(file: ConfigFile, key: str, patterns: Sequence[Path], digests: dict[Path, int]) -> list[ConfigFile]:
    paths: list[Path] = []
    for index, pattern in enumerate(patterns):
        if "*" in str(pattern.parent):
            file.report((key, index), "'*' works in the file name only; list each directory")
        digests[pattern] = digest_files(pattern)
        paths += expand(pattern)
    return [ConfigFile.read(path) for path in dict.fromkeys(paths)]


def _check_timeout(file: ConfigFile, at: Key, timeout: float, interval: float) -> None:
    if timeout > interval:
        times = f"{format_duration(timeout)} is longer than the interval of {format_duration(interval)}"
        file.report((*at, "scrape_timeout"), f"{times}; shorten it, or lengthen scrape_interval")
        file.failed.add((*at, "scrape_timeout"))


def _check_names(placed: Sequence[_Placed], profiles: Sequence[Profile]) -> None:
    first: dict[str, _Placed] = {}
    known = {"auto", "none", *(profile.name for profile in profiles)}
    for each in placed:
        if (name := each.job.config.profile) not in known:
            each.file.report((*each.at, "profile"), f"there is no profile {name!r}; {suggestion(name, known)}")
        if (earlier := first.setdefault(each.job.name, each)) is not each:
            place = f"{earlier.file.path}:{earlier.file.document.line(earlier.at)}"
            each.file.report((*each.at, "job_name"), f"{each.job.name!r} is also the job at {place}; rename one")


def _check_static_targets(placed: _Placed) -> None:
    """Rules may turn any text into an address. With none, a target that would be refused is a typo."""
    job, file, at = placed
    if job.targets.rules or not file.failed.isdisjoint({(*at, "relabel_configs"), (*at, "scrape_timeout")}):
        return
    for number, group in enumerate(job.config.static_configs):
        for index, address in enumerate(group.targets):
            if isinstance(outcome := make_target(discovered(address, group.labels), job.targets), Refused):
                file.report((*at, "static_configs", number, "targets", index), outcome.reason)


def _outputs(file: ConfigFile, main: MainFile, jobs: Sequence[Job]) -> Iterator[FileSdOutput]:
    taken: set[str] = set()
    for index, data in enumerate(main.file_sd_outputs):
        at = ("file_sd_outputs", index)
        if output := file.section(FileSdOutput, data, at):
            real = os.path.realpath(output.path)
            if conflict := output_conflict(output.path, jobs):
                file.report((*at, "path"), conflict)
            elif real in taken or real == os.path.realpath(file.path):
                file.report((*at, "path"), "another output or the config has this path; give each its own")
            taken.add(real)
            yield output


def output_conflict(path: Path, jobs: Sequence[Job]) -> str | None:
    """Why federator must not write to this path: it would read its own output back."""
    written = Path(os.path.realpath(path))
    for job in jobs:
        for pattern in (each for source in job.config.file_sd_configs for each in source.files):
            directory = os.path.realpath(pattern.parent)
            matches = any(
                os.path.realpath(each.parent) == directory and fnmatchcase(each.name, pattern.name)
                for each in (path, written)
            )
            if matches or Path(os.path.realpath(pattern)) == written:
                return (
                    f"job {job.name!r} reads {pattern}, so federator would discover its own output; "
                    "write it to another directory"
                )
    return None
