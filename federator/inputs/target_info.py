"""What the fleet is told about a target."""

from functools import lru_cache
from sys import intern

from xxhash import xxh32_hexdigest

from federator.config.jobs import Job
from federator.config.profile_files import builtin_profiles
from federator.formats.labels import classic_labels
from federator.model.identity import ConfigDigest
from federator.model.inputs import TargetInfo
from federator.relabel.targets import Target, as_exporter_labels


@lru_cache(maxsize=64)
def _digest(job: Job, params: str) -> ConfigDigest:
    rules = [
        (
            each.action,
            each.source_labels,
            each.separator,
            each.regex.pattern,
            each.modulus,
            each.target_label,
            each.replacement,
        )
        for each in job.series.rules.written
    ]
    own = [each.device for each in job.profiles if each.device and each not in builtin_profiles()]
    rosters = [[selector.text for selector in device.found_in] for device in own]
    parts = (rules, (job.config.honor_labels, job.config.profile, rosters, params))
    return ConfigDigest(*(xxh32_hexdigest(ascii(part).encode()) for part in parts))


def target_info(job: Job, target: Target) -> TargetInfo:
    port = target.address.rpartition("]")[2].partition(":")[2]
    return TargetInfo(
        target.key,
        classic_labels(as_exporter_labels(target.labels)),
        job.name,
        intern(port + target.path),
        _digest(job, ascii(target.params)),
        target.expected_devices or job.config.expected_devices,
        target.ended,
    )
